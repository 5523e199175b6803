"""Chooses a shape for each generated input."""

import re
from collections.abc import Mapping, Sequence

from ort_parity.core.values.data import Shape
from ort_parity.core.values.value_types import ContainerType, Dimension, TensorType, ValueType
from ort_parity.errors import InputError, choices_remedy

# More than one element, so that order and stride matter.
_FREE_SIZE = 4
_CHANNELS = 3
_IMAGE_SIDE = 224


def tensor_inside(type: ValueType) -> TensorType | None:
    """The type itself, or that of the tensors in a container. None for a type that holds none."""
    while isinstance(type, ContainerType):
        type = type.item
    return type if isinstance(type, TensorType) else None


def choose_shapes(inputs: Mapping[str, ValueType], given: Mapping[str, Sequence[int]]) -> dict[str, Shape]:
    """The shape of each input that holds tensors: the given one, or one that suits. One name means one size."""
    tensors = {}
    for name, type in inputs.items():
        tensor = tensor_inside(type)
        if tensor:
            tensors[name] = tensor
    shapes = {name or _only_input(tensors): tuple(shape) for name, shape in given.items()}
    # Beside an input of high rank, a leading dimension is a batch, and many such models take only one item.
    sizes = _Sizes(is_batched=any(len(tensor.shape or ()) > 2 for tensor in tensors.values()))
    for name, shape in shapes.items():
        if name not in tensors:
            raise InputError(f"The model has no input {name!r} to give a shape to", choices_remedy(name, tensors))
        require_fit(name, tensors[name], shape, sizes.by_name)
    for name, tensor in tensors.items():
        declared = (None,) if tensor.shape is None else tensor.shape
        shapes.setdefault(name, sizes.shape_for(declared))
    return shapes


def require_fit(name: str, declared: TensorType, shape: Sequence[int], sizes: dict[str, int] | None = None) -> None:
    """Raises InputError unless the input can have this shape.

    With `sizes`, dimensions of one name must have one size, which it records there.
    """
    if declared.shape is None:
        return
    problem = f"The shape {list(shape)} does not fit the input {name!r}, which is {declared}"
    if len(shape) != len(declared.shape):
        raise InputError(problem, f"Give {len(declared.shape)} sizes.")
    for axis, (dimension, size) in enumerate(zip(declared.shape, shape, strict=True)):
        if isinstance(dimension, int) and dimension != size:
            raise InputError(problem, f"Axis {axis} must be {dimension}.")
        if isinstance(dimension, str) and sizes is not None and sizes.setdefault(dimension, size) != size:
            raise InputError(problem, f"Give {dimension!r} one size everywhere: it is already {sizes[dimension]}.")


class _Sizes:
    """Chooses the sizes that a model leaves open, and remembers those that have a name."""

    def __init__(self, *, is_batched: bool) -> None:
        self.by_name: dict[str, int] = {}
        self._is_batched = is_batched

    def shape_for(self, declared: Sequence[Dimension]) -> Shape:
        return tuple(self._size_of(dimension, axis, declared) for axis, dimension in enumerate(declared))

    def _size_of(self, dimension: Dimension, axis: int, declared: Sequence[Dimension]) -> int:
        if isinstance(dimension, int):
            return dimension
        if not dimension:
            return self._usual_size("", axis, declared)
        if dimension in self.by_name:
            return self.by_name[dimension]
        # Exporters of language models name a dimension such as `past + 1`.
        terms = re.split(r"\s*\+\s*", dimension)
        if len(terms) > 1:
            return sum(int(term) if term.isdecimal() else self._size_of(term, axis, declared) for term in terms)
        self.by_name[dimension] = self._usual_size(dimension.lower(), axis, declared)
        return self.by_name[dimension]

    def _usual_size(self, name: str, axis: int, declared: Sequence[Dimension]) -> int:
        if "batch" in name or (axis == 0 and self._is_batched):
            return 1
        if "channel" in name:
            return _CHANNELS
        if _is_image_side(name, axis, declared):
            return _IMAGE_SIDE
        return _FREE_SIZE


def _only_input(tensors: Mapping[str, TensorType]) -> str:
    if len(tensors) != 1:
        raise InputError("A shape was given with no input's name", "Write it as NAME:[8,128].")
    return next(iter(tensors))


def _is_image_side(name: str, axis: int, declared: Sequence[Dimension]) -> bool:
    if len(declared) != 4 or axis == 0:
        return False
    has_channels_first = declared[1] in (1, _CHANNELS)
    has_channels_last = declared[3] in (1, _CHANNELS)
    return "height" in name or "width" in name or (has_channels_first and axis > 1) or (has_channels_last and axis < 3)

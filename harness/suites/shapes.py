"""Chooses a shape for each generated input."""

import re
from collections.abc import Mapping, Sequence

from ort_parity.core.values.data import Shape
from ort_parity.core.values.value_types import ContainerType, Dimension, TensorType, ValueType
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.limits import HIGHEST_RANK

# More than one element, so that order and stride matter.
_FREE_SIZE = 4
_IMAGE_SIDE = 224


def tensor_inside(type: ValueType) -> TensorType | None:
    while isinstance(type, ContainerType):
        type = type.item
    return type if isinstance(type, TensorType) else None


def choose_shapes(inputs: Mapping[str, ValueType], given: Mapping[str, Sequence[int]]) -> dict[str, Shape]:
    """Dimensions with one name get one size."""
    tensors = {name: tensor for name, type in inputs.items() if (tensor := tensor_inside(type))}
    given = {name or _only_input(tensors): shape for name, shape in given.items()}
    sizes: dict[str, int] = {}
    for name, shape in given.items():
        if name not in tensors:
            raise InputError(f"The model has no input {name!r} to give a shape to", choices_remedy(name, tensors))
        require_fit(name, tensors[name], shape, sizes)
    # Beside an input of high rank, a leading dimension is a batch, and many such models take only one item.
    batched = any(tensor.shape and len(tensor.shape) > 2 for tensor in tensors.values())

    def size_of(dimension: Dimension, axis: int, shape: Sequence[Dimension]) -> int:
        if isinstance(dimension, int):
            return dimension
        if dimension and dimension not in sizes and len(terms := re.split(r"\s*\+\s*", dimension)) > 1:
            return sum(int(term) if term.isdecimal() else size_of(term, axis, shape) for term in terms)
        if "batch" in (dimension or "").lower() or (axis == 0 and batched):
            size = 1
        elif "channel" in (dimension or "").lower():
            size = 3
        else:
            size = _IMAGE_SIDE if _is_image_side(dimension, axis, shape) else _FREE_SIZE
        return sizes.setdefault(dimension, size) if dimension else size

    shapes = {name: tuple(shape) for name, shape in given.items()}
    for name, tensor in tensors.items():
        declared = (None,) if tensor.shape is None else tensor.shape
        shapes.setdefault(name, tuple(size_of(each, axis, declared) for axis, each in enumerate(declared)))
    return shapes


def _only_input(tensors: Mapping[str, TensorType]) -> str:
    if len(tensors) != 1:
        raise InputError("A shape was given with no input's name", "Write it as NAME:[8,128].")
    return next(iter(tensors))


def require_fit(name: str, declared: TensorType, shape: Sequence[int], sizes: dict[str, int] | None = None) -> None:
    """With `sizes`, dimensions of one name must have one size, which it records."""
    problem = f"The shape {list(shape)} does not fit the input {name!r}, which is {declared}"
    if any(size < 0 for size in shape) or len(shape) > HIGHEST_RANK:
        raise InputError(problem, f"Give at most {HIGHEST_RANK} sizes, each 0 or more.")
    if declared.shape is None:
        return
    if len(shape) != len(declared.shape):
        raise InputError(problem, f"Give {len(declared.shape)} sizes.")
    for axis, (dimension, size) in enumerate(zip(declared.shape, shape, strict=True)):
        if isinstance(dimension, int) and dimension != size:
            raise InputError(problem, f"Axis {axis} must be {dimension}.")
        if isinstance(dimension, str) and sizes is not None and sizes.setdefault(dimension, size) != size:
            raise InputError(problem, f"Give {dimension!r} one size everywhere: it is already {sizes[dimension]}.")


def _is_image_side(dimension: Dimension, axis: int, shape: Sequence[Dimension]) -> bool:
    if len(shape) != 4 or axis == 0:
        return False
    named_so = bool(re.search("height|width", str(dimension), re.IGNORECASE))
    return named_so or (shape[1] in (1, 3) and axis > 1) or (shape[3] in (1, 3) and axis < 3)

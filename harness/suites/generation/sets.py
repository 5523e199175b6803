"""Makes up inputs for a model. The same seed gives the same bytes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of, from_bits, from_numpy, strings
from ort_parity.core.values.data import Array, Data, Shape, map_of, sequence_of, sparse_of
from ort_parity.core.values.digests import digest_of_text
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.generation.shapes import choose_shapes, tensor_inside
from ort_parity.suites.limits import require_room
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.spec import ModelSpec
from ort_parity.suites.tensor_files.rounding import round_floats

# What one string costs on its way through Python.
_STRING_BYTES = 200
_CONTAINER_ITEMS = 3
_REAL_PARTS = {"complex64": "float32", "complex128": "float64"}
_DEFAULT_RANGE: tuple[float, float] = (0, 1)
# The emoji leads, so that a single string has one.
_WORDS = strings("parity \U0001f600", "the quick brown fox", "café", "привет", "你好", "", "Hello, World!", "42")


@dataclass(frozen=True)
class InputSet:
    """The inputs for one run of a model."""

    # What a report calls it, such as `wide values`.
    purpose: str
    values: dict[str, Data]


def generate_sets(model: ModelFile, spec: ModelSpec, loaded: Sequence[Mapping[str, Data]] = ()) -> list[InputSet]:
    """The inputs of each iteration. An input of a type that no binding can make is left out.

    With `loaded`, each set holds one of those, and only what that lacks is generated.
    """
    feeds = generate_feeds(model.inputs, spec)
    if loaded:
        feeds = [feeds[0] | dict(values) for values in loaded]
    return [InputSet("typical values", feed) for feed in feeds]


def generate_feeds(inputs: Mapping[str, ValueType], spec: ModelSpec) -> list[dict[str, Data]]:
    """The inputs of each iteration."""
    unknown = sorted(spec.val_range.keys() - {"", *inputs})
    if unknown:
        raise InputError(
            f"The model has no input {unknown[0]!r} to give a range to", choices_remedy(unknown[0], inputs)
        )
    shapes = choose_shapes(inputs, spec.input_shapes)
    one_iteration = sum(_bytes_needed(inputs[name], shape) for name, shape in shapes.items())
    require_room(one_iteration * spec.iterations, "The inputs", "Give smaller --input-shapes, or fewer --iterations.")
    names = [name for name in inputs if name in shapes]
    feeds = []
    for iteration in range(spec.iterations):
        feeds.append({name: _Generator(name, spec, iteration).value(inputs[name], shapes[name]) for name in names})
    return feeds


def _bytes_needed(type: ValueType, shape: Shape) -> int:
    tensor = tensor_inside(type)
    assert tensor
    element_bytes = _STRING_BYTES if tensor.element == "string" else max(1, TYPES[tensor.element].bits // 8)
    # An empty tensor's other sizes must still be ones that can be indexed.
    elements = math.prod(size or 1 for size in shape)
    tensors = _CONTAINER_ITEMS if isinstance(type, ContainerType) else 1
    return tensors * elements * element_bytes


class _Generator:
    """Makes one input's value for one iteration."""

    def __init__(self, name: str, spec: ModelSpec, iteration: int) -> None:
        self._name = name
        # Seeded by name, so that one input's shape does not change another's values.
        self._random = np.random.default_rng([spec.seed, iteration, int(digest_of_text(name)[:8], 16)])
        self._low, self._high = spec.val_range.get(name, spec.val_range.get("", _DEFAULT_RANGE))

    def value(self, type: ValueType, shape: Shape) -> Data:
        match type:
            case ContainerType(kind="optional"):
                return self.value(type.item, shape)
            case ContainerType(kind="sequence"):
                return sequence_of(self.value(type.item, shape) for _ in range(_CONTAINER_ITEMS))
            case ContainerType(kind="map", item=TensorType(element=element)):
                return self._map(type.key, element)
            case TensorType(sparse=True):
                return self._sparse(type.element, shape)
            case TensorType():
                return self._array(type.element, shape)
            case _:
                raise InputError(
                    f"No binding can make the input {self._name!r}, which is {type}",
                    "Wrap the model in one that takes tensors.",
                )

    def _map(self, key_type: str, value_type: str) -> Data:
        keys = _WORDS[:_CONTAINER_ITEMS] if key_type == "string" else np.arange(_CONTAINER_ITEMS, dtype=key_type)
        return map_of(from_numpy(keys), self._array(value_type, (_CONTAINER_ITEMS,)))

    def _sparse(self, type: str, shape: Shape) -> Data:
        every_other = np.arange(0, math.prod(shape), 2)
        return sparse_of("sparse-coo", shape, self._array(type, every_other.shape), indices=from_numpy(every_other))

    def _array(self, type: str, shape: Shape) -> Array:
        count = math.prod(shape)
        kind = TYPES[type].kind
        if kind == "string":
            order = self._random.integers(len(_WORDS), size=count)
            order[:1] = 0
            return from_numpy(_WORDS[order].reshape(shape))
        numbers = self._floats(type, count) if kind in ("float", "complex") else self._integers(type, count)
        return from_bits(type, numbers.astype(dtype_of(type), copy=False).reshape(shape))

    def _floats(self, type: str, count: int) -> NDArray:
        # Zero is left out, since float8_e8m0fnu has none and must still take the default range.
        bounds = np.array([bound for bound in (self._low, self._high) if bound], float)
        try:
            round_floats(bounds, _REAL_PARTS.get(type, type))
        except ValueError:
            raise self._out_of_range(type) from None
        numbers = self._random.random(count, np.float64 if type == "float64" else np.float32)
        if (self._low, self._high) != _DEFAULT_RANGE:
            # In this form, no step overflows.
            numbers = numbers * self._high + (1 - numbers) * self._low
        return numbers

    def _integers(self, type: str, count: int) -> NDArray:
        element = TYPES[type]
        lowest = -(2 ** (element.bits - 1)) if element.kind == "int" else 0
        highest = 1 if element.kind == "bool" else lowest + 2**element.bits - 1
        # A range meant for all inputs is cut down to what each type can hold.
        low, high = max(math.ceil(self._low), lowest), min(math.floor(self._high), highest)
        if low > high:
            raise self._out_of_range(type)
        storage = np.dtype(f"{'i' if element.kind == 'int' else 'u'}{max(1, element.bits // 8)}")
        return np.asarray(self._random.integers(low, high, count, dtype=storage, endpoint=True))

    def _out_of_range(self, type: str) -> InputError:
        return InputError(
            f"The range [{self._low},{self._high}] does not suit the input {self._name!r}, which is {type}",
            f"Give it a range of its own, as {self._name}:[MIN,MAX].",
        )

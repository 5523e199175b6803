"""Makes up inputs for a model. The same seed gives the same bytes."""

import math
from collections.abc import Mapping

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of, from_bits, from_numpy, strings
from ort_parity.core.values.data import Array, Data, Shape, map_of, sequence_of, sparse_of
from ort_parity.core.values.digests import digest_of_text
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.limits import MOST_ITERATIONS, require_room
from ort_parity.suites.shapes import choose_shapes, tensor_inside
from ort_parity.suites.spec import ModelSpec

# What one string costs on its way through Python.
_STRING_BYTES = 200
_CONTAINER_ITEMS = 3
# The emoji leads, so that a single string has one.
_WORDS = strings("parity \U0001f600", "the quick brown fox", "café", "привет", "你好", "", "Hello, World!", "42")


def generate_feeds(inputs: Mapping[str, ValueType], spec: ModelSpec) -> list[dict[str, Data]]:
    """One feed per iteration. An input of a type that no binding can make is left out."""
    if not 1 <= spec.iterations <= MOST_ITERATIONS:
        raise InputError(f"Cannot run {spec.iterations} iterations", f"Ask for 1 to {MOST_ITERATIONS:,}.")
    if spec.seed < 0:
        raise InputError(f"The seed {spec.seed} is negative", "Give 0 or more.")
    for name in spec.val_range.keys() - {"", *inputs}:
        raise InputError(f"The model has no input {name!r} to give a range to", choices_remedy(name, inputs))
    shapes = choose_shapes(inputs, spec.input_shapes)
    _refuse_too_large(inputs, shapes, spec.iterations)

    def generate(name: str, iteration: int) -> Data:
        # Seeded by name, so that one input's shape does not change another's values.
        random = np.random.default_rng([spec.seed, iteration, int(digest_of_text(name)[:8], 16)])
        return _Generator(name, random, spec.val_range.get(name, spec.val_range.get("", (0, 1)))).value(
            inputs[name], shapes[name]
        )

    return [
        {name: generate(name, iteration) for name in inputs if name in shapes} for iteration in range(spec.iterations)
    ]


def _refuse_too_large(inputs: Mapping[str, ValueType], shapes: Mapping[str, Shape], iterations: int) -> None:
    total = 0
    for name, shape in shapes.items():
        tensor = tensor_inside(inputs[name])
        assert tensor
        each = _STRING_BYTES if tensor.element == "string" else max(1, TYPES[tensor.element].bits // 8)
        # An empty tensor's other sizes must still be ones that can be indexed.
        total += (
            math.prod(size or 1 for size in shape)
            * each
            * iterations
            * (1 if inputs[name] is tensor else _CONTAINER_ITEMS)
        )
    require_room(total, "The inputs", "Give smaller --input-shapes, or fewer --iterations.")


class _Generator:
    def __init__(self, name: str, random: np.random.Generator, bounds: tuple[float, float]) -> None:
        self._name = name
        self._random = random
        self._low, self._high = bounds
        if not -1e308 < self._low <= self._high < 1e308:
            raise InputError(f"{list(bounds)} is not a range for {name!r}", "Give a finite minimum, then the maximum.")

    def value(self, type: ValueType, shape: Shape) -> Data:
        match type:
            case ContainerType(kind="optional"):
                return self.value(type.item, shape)
            case ContainerType(kind="sequence"):
                return sequence_of(self.value(type.item, shape) for _ in range(_CONTAINER_ITEMS))
            case ContainerType(item=TensorType(element=element)):
                keys = (
                    _WORDS[:_CONTAINER_ITEMS] if type.key == "string" else np.arange(_CONTAINER_ITEMS, dtype=type.key)
                )
                return map_of(from_numpy(keys), self._array(element, (_CONTAINER_ITEMS,)))
            case TensorType(sparse=True):
                indices = np.arange(0, math.prod(shape), 2)
                return sparse_of(
                    "sparse-coo", shape, self._array(type.element, indices.shape), indices=from_numpy(indices)
                )
            case TensorType():
                return self._array(type.element, shape)
        raise InputError(
            f"No binding can make the input {self._name!r}, which is {type}",
            "Wrap the model in one that takes tensors.",
        )

    def _array(self, type: str, shape: Shape) -> Array:
        count, kind = math.prod(shape), TYPES[type].kind
        if kind == "string":
            order = self._random.integers(len(_WORDS), size=count)
            order[:1] = 0
            return from_numpy(_WORDS[order].reshape(shape))
        numbers = self._floats(type, count) if kind in ("float", "complex") else self._integers(type, count)
        return from_bits(type, numbers.astype(dtype_of(type), copy=False).reshape(shape))

    def _floats(self, type: str, count: int) -> NDArray:
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(np.array([self._low or 1, self._high or 1], float).astype(dtype_of(type))).all():
                raise self._out_of_range(type)
        numbers = self._random.random(count, np.float64 if type == "float64" else np.float32)
        if (self._low, self._high) != (0, 1):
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

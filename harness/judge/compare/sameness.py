"""Whether an output's values, over several runs, could have shown a difference at all."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from ort_parity.core.values.arrays import NDArray, as_numbers, to_bits
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value
from ort_parity.judge.compare.elements import is_empty_or_nan, numbers_in_pieces

# A value, and the store that holds its tensors.
Held = tuple[Value, TensorStore]


def blankness(held: Sequence[Held]) -> Literal["empty", "NaN"] | None:
    """What the values are, if none of them holds a number or a string."""
    has_elements = False
    for value, store in held:
        if not isinstance(value, Tensor | Compound):
            return None
        for tensor in results_in(value):
            if not is_empty_or_nan(store.array(tensor)):
                return None
            has_elements = has_elements or math.prod(tensor.shape) > 0
    return "NaN" if has_elements else "empty"


def is_constant(held: Sequence[Held]) -> bool:
    """Whether the values are all the same, but for NaNs and for how often they repeat along an axis.

    A batch of four equal rows is as constant as a batch of one such row.
    """
    if all(value == held[0][0] for value, _ in held):
        return True
    tensors = [(tensor, store) for value, store in held for tensor in results_in(value) if math.prod(tensor.shape)]
    if len({(tensor.type, len(tensor.shape)) for tensor, _ in tensors}) != 1:
        return False
    sizes_by_axis = zip(*(tensor.shape for tensor, _ in tensors), strict=True)
    varying_axes = tuple(axis for axis, sizes in enumerate(sizes_by_axis) if len(set(sizes)) > 1)
    lowest = highest = None
    for tensor, store in tensors:
        numbers = _numbers(tensor, store)
        low = np.fmin.reduce(numbers, axis=varying_axes, keepdims=True)
        high = np.fmax.reduce(numbers, axis=varying_axes, keepdims=True)
        lowest = low if lowest is None else np.fmin(lowest, low)
        highest = high if highest is None else np.fmax(highest, high)
        with np.errstate(invalid="ignore"):
            if np.any(lowest < highest):
                return False
    return True


def is_all_zeros(held: Sequence[Held]) -> bool:
    """Whether no element is anything but zero or NaN."""
    for value, store in held:
        for tensor in results_in(value):
            if TYPES[tensor.type].kind == "string":
                return False
            for numbers in numbers_in_pieces(store.array(tensor)):
                if np.any((numbers != 0) & (numbers == numbers)):
                    return False
    return True


def results_in(value: Value) -> Iterator[Tensor]:
    """The value's tensors, less a map's keys and a sparse tensor's indices, which are there whatever was computed."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Compound):
        for name, part in value.parts.items():
            if value.kind == "sequence" or name == "values":
                yield from results_in(part)


def _numbers(tensor: Tensor, store: TensorStore) -> NDArray:
    # NumPy would unwrap an array that has no axis.
    return as_numbers(tensor.type, to_bits(store.array(tensor))).reshape(*tensor.shape, 1)

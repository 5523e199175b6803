"""Holds values to the range that the user gave, and to what their type can hold."""

import math

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of, from_bits
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError
from ort_parity.suites.generation.values.numbers import uniform
from ort_parity.suites.generation.values.request import Request
from ort_parity.suites.tensor_files.rounding import round_floats

_REAL_PARTS = {"complex64": "float32", "complex128": "float64"}
_LARGEST_FLOATS = {"float16": 65504, "float32": 3e38, "bfloat16": 3e38, "complex64": 3e38}
# Every float type of 8 bits or fewer can hold this.
_LARGEST_NARROW_FLOAT = 6
# The largest float64 that an int64 can hold.
_LARGEST_WHOLE = 2**63 - 1024


def draw_between(request: Request, low: float, high: float) -> NDArray:
    """Values spread evenly over the user's range. Raises InputError if the type has none there."""
    if request.is_float:
        # Zero is left out, since float8_e8m0fnu has none and must still take a range that starts there.
        bounds = np.array([bound for bound in (low, high) if bound], float)
        try:
            round_floats(bounds, _REAL_PARTS.get(request.element, request.element))
        except ValueError:
            raise _out_of_range(request, low, high) from None
        return stretched(uniform(request.random, (request.count,), request.element), low, high)
    # A range meant for all inputs is cut down to what each type can hold.
    lowest, highest = _whole_range(request.element)
    first, last = max(math.ceil(low), lowest), min(math.floor(high), highest)
    if first > last:
        raise _out_of_range(request, low, high)
    storage = np.dtype(f"{'i' if lowest else 'u'}{max(1, TYPES[request.element].bits // 8)}")
    return np.asarray(request.random.integers(first, last, request.count, dtype=storage, endpoint=True))


def stretched(fractions: NDArray, low: float, high: float) -> NDArray:
    """Numbers from 0 to 1, moved to another range."""
    if (low, high) == (0, 1):
        return fractions
    # In this form, no step overflows.
    return np.asarray(np.clip(fractions * high + (1 - fractions) * low, low, high))


def in_type(numbers: NDArray, element: str) -> NDArray:
    """The nearest values that the type can hold."""
    kind, bits = TYPES[element].kind, TYPES[element].bits
    if kind in ("float", "complex"):
        largest = _LARGEST_NARROW_FLOAT if bits <= 8 else _LARGEST_FLOATS.get(element)
        if largest and (bits <= 16 or numbers.dtype != np.float32):
            numbers = np.clip(numbers.astype(np.float64), -largest, largest)
        if element == "float8_e8m0fnu":
            numbers = np.maximum(np.abs(numbers), 1 / 1024)
        return numbers.astype(dtype_of(element), copy=False)
    lowest, highest = _whole_range(element)
    if numbers.dtype.kind == "f":
        numbers = np.rint(np.nan_to_num(numbers.astype(np.float64, copy=False) if bits > 16 else numbers))
        numbers = np.clip(numbers, max(lowest, -_LARGEST_WHOLE), min(highest, _LARGEST_WHOLE))
    elif int(numbers.min()) < lowest or int(numbers.max()) > highest:
        numbers = np.clip(numbers.astype(np.int64), lowest, min(highest, _LARGEST_WHOLE))
    return numbers.astype(dtype_of(element), copy=False)


def as_array(numbers: NDArray, request: Request) -> Array:
    """Values that the type can hold, as the tensor that was asked for."""
    return from_bits(request.element, numbers.astype(dtype_of(request.element), copy=False).reshape(request.shape))


def _whole_range(element: str) -> tuple[int, int]:
    kind, bits = TYPES[element].kind, TYPES[element].bits
    if kind == "bool":
        return 0, 1
    lowest = -(2 ** (bits - 1)) if kind == "int" else 0
    return lowest, lowest + 2**bits - 1


def _out_of_range(request: Request, low: float, high: float) -> InputError:
    return InputError(
        f"The range [{low},{high}] does not suit the input {request.name!r}, which is {request.element}",
        f"Give it a range of its own, as {request.name}:[MIN,MAX].",
    )

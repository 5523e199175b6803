"""Values of every element type: ordinary ones, and the ones at the edges."""

import math
from typing import NamedTuple

import numpy as np

from ort_parity.core.values.arrays import NDArray, from_bits, from_numpy, strings
from ort_parity.core.values.data import Array, Shape
from ort_parity.core.values.element_types import TYPES

FLOATS = ("float32", "float64", "float16", "bfloat16")
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
COMMON_TYPES = (*FLOATS, *INTEGERS, "bool", "string")
FLOAT8_TYPES = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")


class _FloatLayout(NamedTuple):
    exponent_bits: int
    mantissa_bits: int
    bias: int


_LAYOUTS = {
    "float64": _FloatLayout(11, 52, 1023),
    "float32": _FloatLayout(8, 23, 127),
    "float16": _FloatLayout(5, 10, 15),
    "bfloat16": _FloatLayout(8, 7, 127),
    "float8_e4m3fn": _FloatLayout(4, 3, 7),
    "float8_e4m3fnuz": _FloatLayout(4, 3, 8),
    "float8_e5m2": _FloatLayout(5, 2, 15),
    "float8_e5m2fnuz": _FloatLayout(5, 2, 16),
}


def typed(type: str, numbers: NDArray) -> Array:
    """The numbers as `type`. Where NumPy lacks that type, each must be one that it holds exactly."""
    if TYPES[type].in_numpy:
        return from_numpy(numbers.astype(type))
    if TYPES[type].kind != "float":
        return from_bits(type, numbers.astype(np.int8))
    return from_bits(type, _float_bits(numbers, _LAYOUTS[type]).astype(f"u{TYPES[type].bits // 8}"))


def _float_bits(numbers: NDArray, layout: _FloatLayout) -> NDArray:
    """The bit patterns of zeros and normal numbers. Worked out here, since ml_dtypes is slow to import."""
    # frexp's fraction lies in [0.5, 1), and a float's significand in [1, 2).
    fraction, power = np.frexp(np.abs(numbers.astype(np.float64)))
    exponent = power - 1 + layout.bias
    mantissa = (2 * fraction - 1) * 2**layout.mantissa_bits
    sign = np.where(numbers < 0, 2 ** (layout.exponent_bits + layout.mantissa_bits), 0)
    bits = np.where(numbers == 0, 0, sign + exponent * 2**layout.mantissa_bits + mantissa)
    assert (bits == np.floor(bits)).all()
    return bits


def ordinary_numbers(type: str, shape: Shape) -> NDArray:
    """Numbers for a tensor of this type: small, exact in every type, and in no symmetrical order."""
    ramp: NDArray = (np.arange(math.prod(shape)) * 3 + 2) % 7
    match TYPES[type].kind:
        case "float":
            ramp = (ramp - 3) * 0.5
        case "int":
            ramp = ramp - 3
        case "bool":
            ramp = ramp % 3 == 2
        case "uint" | "complex" | "string":
            pass
    return ramp.reshape(shape)


def ordinary(type: str, shape: Shape) -> Array:
    """A tensor of unremarkable values."""
    if type == "string":
        return from_numpy(strings(*(f"item {index}" for index in range(math.prod(shape)))).reshape(shape))
    return typed(type, ordinary_numbers(type, shape))


def extremes(type: str) -> Array:
    """A vector of the type's edge values. For a float: zeros, subnormals, the largest, infinities and NaNs."""
    element = TYPES[type]
    storage = f"u{element.bits // 8}"
    top_bit = 1 << (element.bits - 1)
    if element.kind != "float":
        # As bit patterns, these are the least and greatest of the signed and the unsigned type alike.
        return from_bits(type, np.array([0, 1, top_bit - 1, top_bit, top_bit + 1, 2 * top_bit - 1], storage))
    smallest_normal = 1 << _LAYOUTS[type].mantissa_bits
    infinity = top_bit - smallest_normal
    nan = infinity + smallest_normal // 2
    magnitudes = [0, 1, smallest_normal - 1, smallest_normal, infinity - 1, infinity, nan]
    negatives = [top_bit + magnitude for magnitude in magnitudes]
    return from_bits(type, np.array(magnitudes + negatives, storage))

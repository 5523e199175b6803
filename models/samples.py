"""Values of every element type: ordinary ones, and the ones at the edges."""

import math

import numpy as np

from ort_parity.core.values.arrays import NDArray, from_bits, from_numpy, strings
from ort_parity.core.values.data import Array, Shape
from ort_parity.core.values.element_types import TYPES

FLOATS = ("float32", "float64", "float16", "bfloat16")
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
COMMON_TYPES = (*FLOATS, *INTEGERS, "bool", "string")
FLOAT8_TYPES = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")
# Exponent and mantissa bits, and the exponent's bias.
_LAYOUTS = {
    "float64": (11, 52, 1023),
    "float32": (8, 23, 127),
    "float16": (5, 10, 15),
    "bfloat16": (8, 7, 127),
    "float8_e4m3fn": (4, 3, 7),
    "float8_e4m3fnuz": (4, 3, 8),
    "float8_e5m2": (5, 2, 15),
    "float8_e5m2fnuz": (5, 2, 16),
}


def typed(type: str, numbers: NDArray) -> Array:
    """The numbers as `type`. Where NumPy lacks that type, each must be one that it holds exactly."""
    if TYPES[type].in_numpy:
        return from_numpy(numbers.astype(type))
    if TYPES[type].kind != "float":
        return from_bits(type, numbers.astype(np.int8))
    exponent_bits, mantissa_bits, bias = _LAYOUTS[type]
    fraction, exponent = np.frexp(np.abs(numbers.astype(np.float64)))
    magnitude = ((exponent - 1 + bias) + (2 * fraction - 1)) * 2**mantissa_bits
    bits = np.where(numbers == 0, 0, magnitude + (numbers < 0) * 2 ** (exponent_bits + mantissa_bits))
    assert (bits == np.floor(bits)).all()
    return from_bits(type, bits.astype(f"u{TYPES[type].bits // 8}"))


def ordinary_numbers(type: str, shape: Shape) -> NDArray:
    """Small, exact in every type, and in no symmetrical order."""
    ramp: NDArray = (np.arange(math.prod(shape)) * 3 + 2) % 7
    match TYPES[type].kind:
        case "float":
            ramp = (ramp - 3) * 0.5
        case "int":
            ramp = ramp - 3
        case "bool":
            ramp = ramp % 3 == 2
    return ramp.reshape(shape)


def ordinary(type: str, shape: Shape) -> Array:
    if type == "string":
        return from_numpy(strings(*(f"item {index}" for index in range(math.prod(shape)))).reshape(shape))
    return typed(type, ordinary_numbers(type, shape))


def extremes(type: str) -> Array:
    element = TYPES[type]
    storage = f"u{element.bits // 8}"
    top = 1 << (element.bits - 1)
    if element.kind != "float":
        # As bit patterns, these are the least and greatest of the signed and the unsigned type alike.
        return from_bits(type, np.array([0, 1, top - 1, top, top + 1, 2 * top - 1], storage))
    _, mantissa_bits, _ = _LAYOUTS[type]
    smallest_normal = 1 << mantissa_bits
    infinity = top - smallest_normal
    nan = infinity + smallest_normal // 2
    magnitudes = [0, 1, smallest_normal - 1, smallest_normal, infinity - 1, infinity, nan]
    return from_bits(type, np.array([*magnitudes, *(top + each for each in magnitudes)], storage))

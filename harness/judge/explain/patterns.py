"""Names the way in which one tensor is a garbled form of another. A name is given only if every element fits it."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from ort_parity.core.values.arrays import NDArray, decode, dtype_of, to_bits
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.wording import counted
from ort_parity.judge.compare.elements import PIECE_LENGTH
from ort_parity.judge.explain.rearrangements import rearrangement
from ort_parity.judge.explain.text_patterns import text_pattern
from ort_parity.judge.findings import LAST_BIT_NOISE

_NOISE_ULPS = 4
# With fewer distinct values than this, some factor or offset would fit by chance.
_FEWEST_FOR_ONE_CONSTANT, _FEWEST_FOR_TWO = 3, 6
_MANTISSA_BITS = {"float64": 52, "float32": 23, "float16": 10, "bfloat16": 7}

# Says, for each pair of elements, whether it fits.
Fit = Callable[[NDArray, NDArray], Any]


def name_pattern(reference: Array, other: Array, first_difference: int = 0) -> str | None:
    """The name of the pattern, such as "scaled by 255". `first_difference` is a flat index at which they differ."""
    if reference.count != other.count or not reference.count:
        return None
    moved = rearrangement(reference, other) if reference.type == other.type else None
    if moved:
        return moved
    kinds = {TYPES[reference.type].kind, TYPES[other.type].kind}
    if reference.shape != other.shape or "complex" in kinds:
        return None
    if "string" in kinds:
        return text_pattern(reference.elements(), other.elements()) if kinds == {"string"} else None
    with np.errstate(all="ignore"):
        return next(_NumberPatterns(reference, other, first_difference).patterns(), None)


class _NumberPatterns:
    """Tries each pattern on two tensors of numbers. Here `a` is from the reference and `b` from the other."""

    def __init__(self, reference: Array, other: Array, first_difference: int) -> None:
        self._types = reference.type, other.type
        self._bits = to_bits(reference), to_bits(other)
        # Tried first, so that a pattern which does not fit costs no pass over the tensor.
        spread = np.linspace(0, reference.count - 1, min(reference.count, 509)).astype(np.int64)
        self._probe = np.union1d(spread, [first_difference])

    def patterns(self) -> Iterator[str]:
        """Each pattern that fits, the most telling first."""
        ours, theirs = (TYPES[type] for type in self._types)
        left, right = self._bits
        if ours == theirs and ours.bits > 8 and self._fits_bits(lambda a, b: a.byteswap() == b):
            yield "byte-swapped"
        if ours != theirs and self._fits(_equal):
            yield f"cast from {ours.name} to {theirs.name}, with the same values"
        if {ours.kind, theirs.kind} == {"int", "uint"} and ours.bits == theirs.bits and np.array_equal(left, right):
            yield f"sign read wrongly: {ours.name} read as {theirs.name}"
        yield from self._sign_patterns()
        if "float" in (ours.kind, theirs.kind):
            yield from self._rounding_patterns()
        if ours == theirs and ours.kind == "float" and self._fits_bits(self._within_noise):
            yield LAST_BIT_NOISE
        yield from self._linear_patterns()

    def _sign_patterns(self) -> Iterator[str]:
        if self._distinct < _FEWEST_FOR_ONE_CONSTANT:
            return
        for width in (8, 16, 32):
            if self._fits(partial(_read_as_signed, width)):
                yield f"sign read wrongly: unsigned {width}-bit values read as signed"
            if self._fits(partial(_read_as_unsigned, width)):
                yield f"sign read wrongly: signed {width}-bit values read as unsigned"

    def _rounding_patterns(self) -> Iterator[str]:
        # A tensor of one value, all zeros say, is no evidence of rounding.
        if len(np.unique(self._sample[1])) < 2 or self._distinct < _FEWEST_FOR_ONE_CONSTANT:
            return
        roundings: dict[str, Callable[[NDArray], Any]] = {
            "rounded to whole numbers": np.rint,
            "rounded to whole numbers, halves away from zero": lambda a: np.trunc(a + np.copysign(0.5, a)),
            "cast to whole numbers, by dropping the fraction": np.trunc,
            "rounded down to whole numbers": np.floor,
            "rounded to float32": lambda a: a.astype(np.float32),
            "rounded to float16": lambda a: a.astype(np.float16),
            "rounded to bfloat16": _to_bfloat16,
        }
        for digits in range(1, 7):
            roundings[f"rounded to {counted(digits, 'decimal place')}"] = partial(np.round, decimals=digits)
        for name, rounding in roundings.items():
            if self._fits(partial(self._rounds_to, rounding)):
                yield name

    def _linear_patterns(self) -> Iterator[str]:
        a, b = self._sample
        finite = np.isfinite(a) & np.isfinite(b)
        a, b = a[finite], b[finite]
        if len(np.unique(a[a != 0])) < _FEWEST_FOR_ONE_CONSTANT or len(np.unique(b)) < _FEWEST_FOR_ONE_CONSTANT:
            return
        largest, smallest, low, high = np.abs(a).argmax(), np.abs(a).argmin(), a.argmin(), a.argmax()
        factor, offset = b[largest] / a[largest], b[smallest] - a[smallest]
        if self._is_line(factor, 0):
            yield f"scaled by {_factor(factor)}"
        if self._is_line(1, offset):
            yield f"shifted by {offset:.6g}"
        slope = (b[high] - b[low]) / (a[high] - a[low])
        intercept = b[smallest] - slope * a[smallest]
        if self._distinct >= _FEWEST_FOR_TWO and self._is_line(slope, intercept):
            yield f"scaled by {_factor(slope)} and shifted by {intercept:.6g}"

    def _is_line(self, factor: float, offset: float) -> bool:
        slack = 4 * max(2.0 ** -_MANTISSA_BITS.get(type, 52) for type in self._types)

        def error_bound(a: NDArray) -> Any:
            return slack * (np.abs(a * factor) + abs(offset))

        # A line that rounding error alone could explain says nothing.
        a = self._sample[0]
        if not (np.abs(a * factor + offset - a) > 16 * error_bound(a)).any():
            return False
        return self._fits(
            lambda a, b: (np.abs(a * factor + offset - b) <= error_bound(a)) | (_equal(a * factor, b) & ~np.isfinite(a))
        )

    def _rounds_to(self, rounding: Callable[[NDArray], NDArray], a: NDArray, b: NDArray) -> Any:
        rounded = rounding(a)
        if TYPES[self._types[1]].kind == "float":
            rounded = rounded.astype(dtype_of(self._types[1]))
        return _equal(rounded, b)

    def _within_noise(self, a: NDArray, b: NDArray) -> Any:
        # Neighbouring floats of one sign have neighbouring bit patterns.
        near = np.maximum(a, b) - np.minimum(a, b) <= (_NOISE_ULPS if TYPES[self._types[0]].bits > 8 else 0)
        left, right = decode(self._types[0], a), decode(self._types[0], b)
        return (near & np.isfinite(left) & np.isfinite(right)) | (a == b) | ((left != left) & (right != right))

    @cached_property
    def _sample(self) -> tuple[NDArray, NDArray]:
        return self._decoded(self._bits[0][self._probe], self._bits[1][self._probe])

    @cached_property
    def _distinct(self) -> int:
        return len(np.unique(self._sample[0]))

    def _decoded(self, a: NDArray, b: NDArray) -> tuple[NDArray, NDArray]:
        left, right = decode(self._types[0], a), decode(self._types[1], b)
        # float64 cannot tell large 64-bit integers apart.
        wide = np.longdouble if any(type.endswith("int64") for type in self._types) else np.float64
        return _widened(left, wide), _widened(right, wide)

    def _fits(self, fit: Fit) -> bool:
        return self._fits_bits(lambda a, b: fit(*self._decoded(a, b)))

    def _fits_bits(self, fit: Fit) -> bool:
        left, right = self._bits
        if not fit(left[self._probe], right[self._probe]).all():
            return False
        pieces = (slice(start, start + PIECE_LENGTH) for start in range(0, len(left), PIECE_LENGTH))
        return all(fit(left[piece], right[piece]).all() for piece in pieces)


def _widened(numbers: NDArray, wide: type[np.floating[Any]]) -> NDArray:
    # ml_dtypes' types cannot be cast to a long double.
    return numbers.astype(np.float64 if numbers.dtype.kind == "V" else wide)


def _equal(a: NDArray, b: NDArray) -> Any:
    return (a == b) | ((a != a) & (b != b))


def _read_as_unsigned(width: int, signed: NDArray, unsigned: NDArray) -> Any:
    return _read_as_signed(width, unsigned, signed)


def _read_as_signed(width: int, unsigned: NDArray, signed: NDArray) -> Any:
    is_unsigned = (unsigned == np.floor(unsigned)) & (unsigned >= 0) & (unsigned < 2**width)
    return is_unsigned & (signed == unsigned - 2**width * (unsigned >= 2 ** (width - 1)))


def _to_bfloat16(a: NDArray) -> Any:
    fraction, exponent = np.frexp(a)
    return np.ldexp(np.rint(fraction * 256) / 256, exponent)


def _factor(factor: float) -> str:
    inverse = float(f"{1 / factor:.5g}")
    return f"1/{inverse:g}" if abs(inverse) > 2 and (2 * inverse).is_integer() else f"{factor:.6g}"

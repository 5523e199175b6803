"""Compares two tensors of one type and shape, element by element, in pieces that fit the CPU's cache."""

import math
from dataclasses import dataclass

import numpy as np

from ort_parity.core.values.arrays import NDArray, as_numbers, to_bits
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.judge.compare.tolerance import Limit

_PIECE = 1 << 16
_PICTURE_ROWS, _PICTURE_COLUMNS = 24, 48


@dataclass
class ElementErrors:
    """Positions are flat indices. Sizes cover failing elements only, and are infinite beside a NaN or an infinity."""

    picture: NDArray
    # How many elements lie along one row of the picture.
    row_length: int
    bits_differ: bool = False
    failing: int = 0
    first: int = 0
    worst: int = 0
    max_absolute: float = -1
    max_relative: float = 0
    partial: bool = False


def compare_elements(reference: Array, other: Array, limit: Limit | None, *, whole: bool = True) -> ElementErrors:
    """With no limit, floats must have the same bits, except that any NaN equals any other.

    Unless `whole`, it stops at the first piece that fails: enough for a verdict, though not for a description.
    """
    expected, actual = to_bits(reference), to_bits(other)
    width = _row_length(reference)
    rows = -(-len(expected) // width)
    # Each cell is the largest failing error in its block, or -1.
    errors = ElementErrors(np.full((min(rows, _PICTURE_ROWS), min(width, _PICTURE_COLUMNS)), -1.0), width)
    if limit and limit.scaled and limit.atol:
        limit = limit._replace(atol=limit.atol * _scale(reference.type, expected))
    step = max(1, _PIECE // width) * width
    with np.errstate(all="ignore"):
        for start in range(0, len(expected), step):
            left, right = expected[start : start + step], actual[start : start + step]
            if (unequal := left != right).any():
                _compare_piece(errors, reference.type, left, right, unequal, limit, start, rows)
                if errors.failing and not whole and start + step < len(expected):
                    errors.partial = True
                    break
    return errors


def _compare_piece(
    errors: ElementErrors,
    type: str,
    left: NDArray,
    right: NDArray,
    unequal: NDArray,
    limit: Limit | None,
    start: int,
    rows: int,
) -> None:
    absolute, magnitude = _distances(type, left, right, unequal)
    if not unequal.any():
        return
    errors.bits_differ = True
    failing = unequal
    if limit:
        failing = unequal & ((absolute > limit.atol) & (absolute > limit.rtol * magnitude) | np.isinf(absolute))
    if not (count := int(np.count_nonzero(failing))):
        return
    if not errors.failing:
        errors.first = start + int(failing.argmax())
    errors.failing += count
    if count < len(absolute):
        # What passes is finite. Arithmetic is several times quicker here than np.where.
        absolute *= failing
        absolute -= ~failing
    worst = int(absolute.argmax())
    if absolute[worst] > errors.max_absolute:
        errors.worst, errors.max_absolute = start + worst, float(absolute[worst])
    relative = np.divide(absolute, magnitude, out=magnitude)
    errors.max_relative = float(np.fmax.reduce(relative, initial=errors.max_relative))
    _draw(errors, absolute, start // errors.row_length, rows)


def _distances(type: str, left: NDArray, right: NDArray, unequal: NDArray) -> tuple[NDArray, NDArray]:
    """Each element's error and its reference's magnitude. Clears `unequal` where both are NaN."""
    kind = TYPES[type].kind
    if kind in ("string", "bool", "complex"):
        return unequal.astype(np.float64), np.ones(len(left))
    expected, actual = as_numbers(type, left), as_numbers(type, right)
    if kind != "float":
        wide = np.int64 if kind == "int" else np.uint64
        expected, actual = expected.astype(wide), actual.astype(wide)
        # Subtracted as integers, since float64 cannot tell neighbouring 64-bit values apart.
        distance = (np.maximum(expected, actual) - np.minimum(expected, actual)).view(np.uint64)
        return distance.astype(np.float64), np.abs(expected.astype(np.float64))
    expected, absolute = expected.astype(np.float64), actual.astype(np.float64)
    np.abs(np.subtract(expected, absolute, out=absolute), out=absolute)
    if (undefined := np.isnan(absolute)).any():
        unequal &= ~(np.isnan(expected) & (actual != actual))
        absolute[undefined] = 0
        absolute[undefined & unequal] = np.inf
    return absolute, np.abs(expected, out=expected)


def _scale(type: str, bits: NDArray) -> float:
    """The largest finite magnitude, up to 1."""
    largest = 0.0
    for start in range(0, len(bits), _PIECE):
        with np.errstate(invalid="ignore"):
            piece = np.abs(as_numbers(type, bits[start : start + _PIECE]).astype(np.float64))
        largest = float(piece.max(where=np.isfinite(piece), initial=largest))
        if largest >= 1:
            return 1.0
    return largest


def _row_length(array: Array) -> int:
    """The last axis where that makes a useful picture, or else the flat tensor wrapped."""
    if len(array.shape) > 1 and 1 < array.shape[-1] <= _PIECE:
        return array.shape[-1]
    return max(1, array.count if array.count <= _PICTURE_COLUMNS else math.isqrt(2 * array.count))


def _draw(errors: ElementErrors, absolute: NDArray, first_row: int, rows: int) -> None:
    width = errors.row_length
    if padding := -len(absolute) % width:
        absolute = np.concatenate([absolute, np.full(padding, -1.0)])
    block = absolute.reshape(-1, width)
    height, columns = errors.picture.shape
    cells = np.arange(first_row, first_row + len(block)) * height // rows
    column_starts = np.arange(columns) * width // columns
    for cell in range(cells[0], cells[-1] + 1):
        begin, end = np.searchsorted(cells, [cell, cell + 1])
        largest = np.maximum.reduceat(block[begin:end].max(axis=0), column_starts)
        np.maximum(errors.picture[cell], largest, out=errors.picture[cell])

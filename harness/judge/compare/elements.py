"""Compares two tensors of one type and shape, element by element, in pieces that fit the CPU's cache."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ort_parity.core.values.arrays import NDArray, as_numbers, to_bits
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.judge.compare.tolerance import Limit

PIECE_LENGTH = 1 << 16


class Piece(NamedTuple):
    """A stretch of two tensors in which some elements have other bits. Each array has an item for each element.

    The next piece overwrites them, since fresh memory for each would double the time.
    """

    # The flat index of its first element.
    start: int
    failing: NDArray
    # Infinite beside a NaN or an infinity, and 1 between values that are not numbers.
    errors: NDArray
    # What `rtol` is taken of.
    sizes: NDArray
    # Both sides as float64, if they are numbers.
    reference: NDArray
    other: NDArray


def unequal_pieces(
    reference: Array, other: Array, limits: Collection[Limit] | None, symmetric: bool, length: int = PIECE_LENGTH
) -> Iterator[Piece]:
    """Each piece in which the bits differ, in order. Any NaN equals any other. With no limits, all the rest fail."""
    left_bits, right_bits = to_bits(reference), to_bits(other)
    if limits:
        scaling_arrays = (reference, other) if symmetric else (reference,)
        limits = [_scaled(limit, scaling_arrays) for limit in limits]
    buffers = np.empty((4, min(length, len(left_bits))))
    for start in range(0, len(left_bits), length):
        left, right = left_bits[start : start + length], right_bits[start : start + length]
        unequal = left != right
        if not unequal.any():
            continue
        piece = Piece(start, unequal, *buffers[:, : len(left)])
        with np.errstate(all="ignore"):
            _fill(piece, reference.type, left, right, symmetric)
            failing = unequal & _beyond(limits, piece.errors, piece.sizes) if limits else unequal
        if unequal.any():
            yield piece._replace(failing=failing)


def is_empty_or_nan(array: Array) -> bool:
    """Whether the tensor would equal any other like it, whatever had been computed."""
    if TYPES[array.type].kind != "float":
        return array.count == 0
    return all(np.isnan(numbers).all() for numbers in numbers_in_pieces(array))


def _beyond(limits: Collection[Limit], errors: NDArray, sizes: NDArray) -> NDArray:
    beyond: NDArray = np.isinf(errors)
    for limit in limits:
        # Written as "not within", since 0 times an infinite size is a NaN, which no comparison holds for.
        beyond |= ~((errors <= limit.atol) | (errors <= limit.rtol * sizes))
    return beyond


def _fill(piece: Piece, type: str, left_bits: NDArray, right_bits: NDArray, symmetric: bool) -> None:
    """`piece.failing` comes with the unequal elements, and is cleared where both are NaN."""
    kind, errors, sizes = TYPES[type].kind, piece.errors, piece.sizes
    if kind not in ("float", "int", "uint"):
        errors[:], sizes[:] = piece.failing, 1
        return
    left, right = as_numbers(type, left_bits), as_numbers(type, right_bits)
    piece.reference[:], piece.other[:] = left, right
    if kind == "float":
        np.abs(np.subtract(piece.reference, piece.other, out=errors), out=errors)
        undefined = np.isnan(errors)
        if undefined.any():
            piece.failing[np.isnan(piece.reference) & np.isnan(piece.other)] = False
            errors[undefined] = np.inf
    else:
        # Subtracted as integers, since float64 cannot tell neighbouring 64-bit values apart.
        errors[:] = np.maximum(left, right).astype(np.uint64) - np.minimum(left, right).astype(np.uint64)
    if left.dtype == np.float32:
        # As exact, with half the memory to go through.
        sizes[:] = _sizes(left, right, symmetric)
    else:
        sizes[:] = _sizes(piece.reference, piece.other, symmetric)


def _sizes(left: NDArray, right: NDArray, symmetric: bool) -> NDArray:
    sizes: NDArray = np.abs(left)
    if symmetric:
        np.minimum(sizes, np.abs(right), out=sizes)
    return sizes


def _scaled(limit: Limit, arrays: Collection[Array]) -> Limit:
    if not limit.scaled:
        return limit
    return Limit(limit.atol * min(map(_largest_size_up_to_one, arrays)), limit.rtol)


def _largest_size_up_to_one(array: Array) -> float:
    largest = 0.0
    for numbers in numbers_in_pieces(array):
        sizes = np.abs(numbers)
        largest = float(sizes.max(where=np.isfinite(sizes), initial=largest))
        if largest >= 1:
            return 1.0
    return largest


def numbers_in_pieces(array: Array) -> Iterator[NDArray]:
    """The elements, in pieces that fit the CPU's cache."""
    bits = to_bits(array)
    for start in range(0, len(bits), PIECE_LENGTH):
        yield as_numbers(array.type, bits[start : start + PIECE_LENGTH])

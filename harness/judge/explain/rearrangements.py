"""Finds that two tensors hold the same elements in another order."""

from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np

from ort_parity.core.values.arrays import NDArray, to_bits
from ort_parity.core.values.data import Array

_MOST_AXES = 5
_LONGEST_SHIFT = 64
_PROBES = 61


def rearrangement(reference: Array, other: Array) -> str | None:
    """The two have one type and one number of elements."""
    left, right = to_bits(reference).reshape(reference.shape), to_bits(other).reshape(other.shape)
    if left.shape != right.shape and _same_in_order(left, right):
        # With one axis longer than 1, transposing moves nothing.
        return (
            "transposed"
            if sorted(left.shape) == sorted(right.shape) and np.squeeze(left).ndim < 2
            else "reshaped, with the same elements in the same order"
        )
    # In a handful of elements, or of distinct ones, any two that trade places look like one of these.
    if left.size < 4 or (len(set(left.flat[_probes(left.size)].tolist())) < 3 and not _is_varied(left)):
        return None
    return next((name for found in (_transpositions, _channel_swaps, _shifts) for name in found(left, right)), None)


def _is_varied(array: NDArray) -> bool:
    """For masks and other tensors of few values: enough of the elements must differ from the first."""
    return 8 <= int(np.count_nonzero(array != array.flat[0])) <= array.size - 8


def _probes(count: int) -> NDArray:
    return np.linspace(0, count - 1, min(count, _PROBES)).astype(np.int64)


def _same_in_order(view: NDArray, other: NDArray) -> bool:
    at = _probes(view.size)
    return bool(np.array_equal(view.flat[at], other.flat[at]) and np.array_equal(view, other.reshape(view.shape)))


def _transpositions(left: NDArray, right: NDArray) -> Iterator[str]:
    """Also where the bytes were transposed but the shape was left as declared."""
    for source, target, inverse in ((left, right, False), (right, left, True)):
        long_axes = [axis for axis, size in enumerate(source.shape) if size > 1]
        for order in list(permutations(long_axes))[1:] if len(long_axes) <= _MOST_AXES else ():
            axes = np.arange(source.ndim)
            axes[long_axes] = order
            if _same_in_order(source.transpose(axes.tolist()), target):
                yield f"transposed, by the axes {(np.argsort(axes) if inverse else axes).tolist()}"


def _channel_swaps(left: NDArray, right: NDArray) -> Iterator[str]:
    if left.shape != right.shape:
        return
    for axis, size in enumerate(left.shape):
        if size in (3, 4) and left.size >= 4 * size:
            ours, theirs = np.moveaxis(left, axis, 0), np.moveaxis(right, axis, 0)
            order: list[int] = []
            for channel in theirs:
                unused = (index for index in range(size) if index not in order)
                order += [*islice((index for index in unused if _same_in_order(ours[index], channel)), 1)]
            if len(order) == size:
                yield f"channels swapped on axis {axis}, to the order {order}" + " (RGB and BGR)" * (
                    order[:3] == [2, 1, 0]
                )


def _shifts(left: NDArray, right: NDArray) -> Iterator[str]:
    if left.shape != right.shape:
        return
    left, right = left.reshape(-1), right.reshape(-1)
    for distance in range(1, min(_LONGEST_SHIFT, len(left) // 4) + 1):
        for direction, earlier, later in (("later", left, right), ("earlier", right, left)):
            overlap = earlier[:-distance]
            if (
                len(overlap) >= 6
                and _same_in_order(overlap, later[distance:])
                and len(set(overlap[_probes(len(overlap))].tolist())) >= 4
            ):
                yield f"shifted {distance} element{'s' * (distance > 1)} {direction}"

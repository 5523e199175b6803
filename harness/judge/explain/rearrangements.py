"""Finds that two tensors hold the same elements in another order."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from ort_parity.core.values.arrays import NDArray, to_bits
from ort_parity.core.values.data import Array
from ort_parity.core.wording import counted

_MOST_AXES = 5
_LONGEST_SHIFT = 64
_PROBES = 61


def rearrangement(reference: Array, other: Array) -> str | None:
    """The name of the rearrangement, if there is one. The two have one type and one number of elements."""
    left, right = to_bits(reference).reshape(reference.shape), to_bits(other).reshape(other.shape)
    if left.shape != right.shape and _same_in_order(left, right):
        # With one axis longer than 1, transposing moves nothing.
        if sorted(left.shape) == sorted(right.shape) and np.squeeze(left).ndim < 2:
            return "transposed"
        return "reshaped, with the same elements in the same order"
    # In a handful of elements, or of distinct ones, any two that trade places look like one of these.
    if left.size < 4 or (_distinct_probes(left) < 3 and not _is_varied(left)):
        return None
    for names in (_transpositions(left, right), _channel_swaps(left, right), _shifts(left, right)):
        name = next(names, None)
        if name:
            return name
    return None


def _is_varied(array: NDArray) -> bool:
    """For masks and other tensors of few values: enough of the elements must differ from the first."""
    return 8 <= int(np.count_nonzero(array != array.flat[0])) <= array.size - 8


def _probes(count: int) -> NDArray:
    return np.linspace(0, count - 1, min(count, _PROBES)).astype(np.int64)


def _same_in_order(view: NDArray, other: NDArray) -> bool:
    at = _probes(view.size)
    return bool(np.array_equal(view.flat[at], other.flat[at]) and np.array_equal(view, other.reshape(view.shape)))


def _distinct_probes(array: NDArray) -> int:
    return len(set(array.flat[_probes(array.size)].tolist()))


def _transpositions(left: NDArray, right: NDArray) -> Iterator[str]:
    """Also where the bytes were transposed but the shape was left as declared."""
    for axes in _axis_orders(left):
        if _same_in_order(left.transpose(axes), right):
            yield f"transposed, by the axes {axes}"
    for axes in _axis_orders(right):
        if _same_in_order(right.transpose(axes), left):
            yield f"transposed, by the axes {np.argsort(axes).tolist()}"


def _axis_orders(array: NDArray) -> Iterator[list[int]]:
    """Each other order of the axes that are longer than 1."""
    long_axes = [axis for axis, size in enumerate(array.shape) if size > 1]
    if len(long_axes) > _MOST_AXES:
        return
    for order in list(permutations(long_axes))[1:]:
        axes = np.arange(array.ndim)
        axes[long_axes] = order
        yield axes.tolist()


def _channel_swaps(left: NDArray, right: NDArray) -> Iterator[str]:
    if left.shape != right.shape:
        return
    for axis, size in enumerate(left.shape):
        if size not in (3, 4) or left.size < 4 * size:
            continue
        order = _channel_order(np.moveaxis(left, axis, 0), np.moveaxis(right, axis, 0))
        if order:
            name = f"channels swapped on axis {axis}, to the order {order}"
            yield f"{name} (RGB and BGR)" if order[:3] == [2, 1, 0] else name


def _channel_order(ours: NDArray, theirs: NDArray) -> list[int] | None:
    """For each of their channels, which of ours it is."""
    order: list[int] = []
    for channel in theirs:
        unused = [index for index in range(len(ours)) if index not in order]
        same = next((index for index in unused if _same_in_order(ours[index], channel)), None)
        if same is None:
            return None
        order.append(same)
    return order


def _shifts(left: NDArray, right: NDArray) -> Iterator[str]:
    if left.shape != right.shape:
        return
    left, right = left.reshape(-1), right.reshape(-1)
    for distance in range(1, min(_LONGEST_SHIFT, len(left) // 4) + 1):
        for direction, earlier, later in (("later", left, right), ("earlier", right, left)):
            overlap = earlier[:-distance]
            if len(overlap) >= 6 and _same_in_order(overlap, later[distance:]) and _distinct_probes(overlap) >= 4:
                yield f"shifted {counted(distance, 'element')} {direction}"

"""How alike two unequal values are by cosine similarity and top-1 agreement. No verdict rests on either."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ort_parity.core.values.arrays import NDArray, as_numbers, to_bits
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value
from ort_parity.core.wording import counted
from ort_parity.judge.compare.elements import PIECE_LENGTH, Piece

# Narrower integers are quantised scores or pixels.
_LABEL_TYPES = ("int32", "int64", "uint32", "uint64", "string")
# Scores are [classes], [batch, classes] or [batch, tokens, classes]. With more axes, the last is an image's width.
_MOST_AXES = 3
# More than any vocabulary has.
_MOST_CLASSES = 1 << 20
# With more rows than this, they are points or samples, and finding each one's top would double the time.
_MOST_ROWS = 1 << 20
# A sum of squares between these has lost nothing to underflow, and cannot overflow when added to others.
_LEAST_SUM, _MOST_SUM = 1e-200, 1e200
_NEARLY_ONE = 0.999999


class Similarity(NamedTuple):
    """With no rows, top-1 agreement means nothing for the value."""

    cosine: float | None = None
    agreeing: int = 0
    rows: int = 0
    row_noun: Literal["row", "map", "label"] = "row"

    @property
    def text(self) -> str:
        """Both figures in words. Empty if there is neither."""
        phrases = []
        if self.cosine is not None:
            phrases.append(f"cosine similarity {_spell_cosine(self.cosine)}")
        if self.rows:
            share = _spell_share(self.agreeing, self.rows)
            phrases.append(f"top-1 agreement {share}, in {self.agreeing:,} of {counted(self.rows, self.row_noun)}")
        return "; ".join(phrases)


class SimilarityMeter:
    """Takes the unequal pieces of two tensors, in order, from a pass that is made anyway."""

    def __init__(self, reference: Array, other: Array) -> None:
        self._reference, self._other = reference, other
        self._is_labels = reference.type in _LABEL_TYPES
        self._is_numbers = TYPES[reference.type].kind in ("float", "int", "uint")
        self._sums = _Sums()
        self._tops = _TopCounter(reference, other)
        self._unequal_labels = 0
        self._next = 0

    def add(self, piece: Piece) -> None:
        """Leaves the piece as it is."""
        if self._is_labels:
            self._unequal_labels += int(np.count_nonzero(piece.failing))
        elif self._is_numbers:
            self._add_equal_part(piece.start)
            self._sums.add(piece.reference, piece.other)
            self._next = piece.start + len(piece.failing)
            self._tops.count_up_to(self._next)

    def result(self) -> Similarity:
        """Once every piece has been added."""
        count = self._reference.count
        if self._is_labels:
            return Similarity(None, count - self._unequal_labels, count, "label")
        if count < 2 or not self._is_numbers:
            return Similarity()
        self._add_equal_part(count)
        self._tops.count_up_to(count)
        return Similarity(self._sums.cosine(), self._tops.agreeing, self._tops.rows)

    def _add_equal_part(self, end: int) -> None:
        """The pass skips the pieces that are equal, but they count here."""
        if end == self._next:
            return
        bits = to_bits(self._reference)[self._next : end]
        for start in range(0, len(bits), PIECE_LENGTH):
            floats = as_numbers(self._reference.type, bits[start : start + PIECE_LENGTH]).astype(float)
            self._sums.add(floats, floats)


def similarity_of_maps(left: Value, left_store: TensorStore, right: Value, right_store: TensorStore) -> Similarity:
    """Of a map of scores, or of a sequence of them as ZipMap gives. Empty unless all have the same keys."""
    return _similarity_of_maps(_Stored(left, left_store), _Stored(right, right_store))


class _Sums:
    """The three sums of products that a cosine is made of."""

    def __init__(self) -> None:
        # For each piece: what the left and the right were divided by, then left.left, right.right and left.right.
        self._pieces: list[tuple[float, float, float, float, float]] = []

    def add(self, left: NDArray, right: NDArray) -> None:
        if left is right:
            scale, _, square = _scaled(left)
            self._pieces.append((scale, scale, square, square, square))
            return
        left_scale, left, left_square = _scaled(left)
        right_scale, right, right_square = _scaled(right)
        self._pieces.append((left_scale, right_scale, left_square, right_square, _dot(left, right)))

    def cosine(self) -> float | None:
        table = np.array(self._pieces)
        left_scales, right_scales, left_squares, right_squares, products = table.T
        if not np.isfinite(table).all() or not left_squares.any() or not right_squares.any():
            return None
        left_scales, right_scales = left_scales / left_scales.max(), right_scales / right_scales.max()
        left_length = math.sqrt(_dot(left_scales**2, left_squares))
        right_length = math.sqrt(_dot(right_scales**2, right_squares))
        cosine = _dot(left_scales * right_scales, products) / left_length / right_length
        # Rounding must not make 1 of two values that differ.
        below_one = math.nextafter(1, 0)
        return min(max(cosine, -below_one), below_one)


def _scaled(numbers: NDArray) -> tuple[float, NDArray, float]:
    """A divisor, the numbers divided by it, and the sum of their squares. Zeros have the divisor 0."""
    square = _dot(numbers, numbers)
    if _LEAST_SUM < square < _MOST_SUM:
        return 1, numbers, square
    largest = float(np.abs(numbers).max())
    if largest:
        numbers = numbers / largest
    return largest, numbers, _dot(numbers, numbers)


def _dot(left: NDArray, right: NDArray) -> float:
    return float(left @ right)


class _TopCounter:
    """Counts the rows whose tops agree, just behind the pass, while they are still in the CPU's cache."""

    def __init__(self, left: Array, right: Array) -> None:
        self.agreeing = self.rows = 0
        self._arrays = left, right
        self._width = left.shape[-1] if left.shape else 1
        self._has_scores = (
            len(left.shape) <= _MOST_AXES
            and 1 < self._width <= _MOST_CLASSES
            and left.count <= self._width * _MOST_ROWS
        )
        self._next = 0

    @cached_property
    def _bits(self) -> list[NDArray]:
        return [to_bits(array) for array in self._arrays]

    def count_up_to(self, position: int) -> None:
        """A row that goes on past this flat index is left for later."""
        if not self._has_scores:
            return
        type, width = self._arrays[0].type, self._width
        end, length = position // width * width, max(1, PIECE_LENGTH // width) * width
        for start in range(self._next, end, length):
            stop = min(start + length, end)
            left, right = (as_numbers(type, bits[start:stop]).reshape(-1, width) for bits in self._bits)
            agreeing, rows = _top1(left, right)
            self.agreeing += agreeing
            self.rows += rows
        self._next = end


def _top1(left: NDArray, right: NDArray) -> tuple[int, int]:
    """A tie goes to the first, as in ArgMax. A row with a NaN has no top, and is left out if both sides have one."""
    (left_top, left_nan), (right_top, right_nan) = _tops(left), _tops(right)
    agreeing = (left_top == right_top) & ~left_nan & ~right_nan
    return int(np.count_nonzero(agreeing)), len(left) - int(np.count_nonzero(left_nan & right_nan))


def _tops(rows: NDArray) -> tuple[NDArray, NDArray]:
    if rows.dtype.itemsize < 4 and rows.dtype.kind not in "iu":
        # NumPy's search is many times slower in the narrow floats.
        rows = rows.astype(np.float32)
    tops = rows.argmax(axis=1)
    # NumPy takes a NaN for the largest.
    return tops, np.isnan(rows[np.arange(len(rows)), tops])


@dataclass(frozen=True, eq=False)
class _Stored:
    """Equal only for the very same value, since comparing thousands of maps would cost what the cache saves."""

    value: Value
    store: TensorStore

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Stored) and other.value is self.value


# Each map that differs is a difference of its own, and all have the same figures.
@lru_cache(maxsize=8)
def _similarity_of_maps(left: _Stored, right: _Stored) -> Similarity:
    left_maps, right_maps = _maps_in(left.value), _maps_in(right.value)
    layouts = {(keys, scores.type) for keys, scores in (*left_maps, *right_maps)}
    if len(layouts) != 1 or len(left_maps) != len(right_maps):
        return Similarity()
    ((keys, type),) = layouts
    if TYPES[type].kind != "float" or keys.shape[0] < 2:
        return Similarity()
    left_rows, right_rows = _rows_of(left_maps, left.store), _rows_of(right_maps, right.store)
    sums = _Sums()
    with np.errstate(all="ignore"):
        sums.add(left_rows.ravel(), right_rows.ravel())
        return Similarity(sums.cosine(), *_top1(left_rows, right_rows), "map")


def _maps_in(value: Value) -> list[tuple[Tensor, Tensor]]:
    """The keys and values of a map, or of each map in a sequence. Empty for any other value."""
    is_sequence = isinstance(value, Compound) and value.kind == "sequence"
    maps = []
    for item in value.parts.values() if isinstance(value, Compound) and is_sequence else [value]:
        parts = item.parts if isinstance(item, Compound) and item.kind == "map" else {}
        keys, values = parts.get("keys"), parts.get("values")
        if not isinstance(keys, Tensor) or not isinstance(values, Tensor):
            return []
        maps.append((keys, values))
    return maps


def _rows_of(maps: list[tuple[Tensor, Tensor]], store: TensorStore) -> NDArray:
    return np.array([as_numbers(scores.type, to_bits(store.array(scores))) for _, scores in maps], float)


def _spell_cosine(cosine: float) -> str:
    if cosine > _NEARLY_ONE:
        return f"above {_NEARLY_ONE}"
    if cosine < -_NEARLY_ONE:
        return f"below {-_NEARLY_ONE}"
    return f"{cosine:.6g}"


def _spell_share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    tenths = 1000 * part // whole
    return "under 0.1%" if part and not tenths else f"{tenths / 10:g}%"

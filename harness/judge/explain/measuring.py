"""Measures how two tensors differ: how many elements, where, and by how much."""

import math
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.data import Shape
from ort_parity.judge.compare.elements import PIECE_LENGTH, Piece
from ort_parity.judge.compare.values import TensorPair
from ort_parity.judge.explain.similarity import Similarity, SimilarityMeter

_PICTURE_ROWS, _PICTURE_COLUMNS = 24, 48


@dataclass
class Measures:
    """The failing elements of two tensors. Positions are flat indices."""

    # The tensor laid out in rows and shrunk. Each cell is the largest failing error in its block, or -1.
    picture: NDArray
    # How many elements lie along one row of the picture.
    row_length: int
    failing: int = 0
    first: int = 0
    worst: int = 0
    # Infinite beside a NaN or an infinity.
    max_absolute: float = -1
    max_relative: float = 0
    # Of all the elements, failing or not.
    similarity: Similarity = field(default_factory=Similarity)


_measured: WeakKeyDictionary[TensorPair, Measures] = WeakKeyDictionary()


def measure(pair: TensorPair) -> Measures:
    """Costs one pass over the tensors, the first time that it is asked."""
    if pair not in _measured:
        _measured[pair] = _measure(pair)
    return _measured[pair]


def _measure(pair: TensorPair) -> Measures:
    width = _row_length(pair.reference.shape)
    rows = math.ceil(math.prod(pair.reference.shape) / width)
    measures = Measures(np.full((min(rows, _PICTURE_ROWS), min(width, _PICTURE_COLUMNS)), -1.0), width)
    whole_rows = max(1, PIECE_LENGTH // width) * width
    meter = SimilarityMeter(pair.reference_store.array(pair.reference), pair.other_store.array(pair.other))
    with np.errstate(all="ignore"):
        for piece in pair.pieces(whole_rows):
            meter.add(piece)
            _add_piece(measures, piece, rows)
        measures.similarity = meter.result()
    return measures


def _add_piece(measures: Measures, piece: Piece, rows: int) -> None:
    count = int(np.count_nonzero(piece.failing))
    if not count:
        return
    if not measures.failing:
        measures.first = piece.start + int(piece.failing.argmax())
    measures.failing += count
    errors = piece.errors
    if count < len(errors):
        np.putmask(errors, ~piece.failing, -1)
    worst = int(errors.argmax())
    if errors[worst] > measures.max_absolute:
        measures.worst, measures.max_absolute = piece.start + worst, float(errors[worst])
    relative = np.divide(errors, piece.sizes, out=piece.sizes)
    measures.max_relative = float(np.fmax.reduce(relative, initial=measures.max_relative))
    _draw(measures, errors, piece.start // measures.row_length, rows)


def _row_length(shape: Shape) -> int:
    """The last axis where that makes a useful picture, or else the flat tensor wrapped."""
    if len(shape) > 1 and 1 < shape[-1] <= PIECE_LENGTH:
        return shape[-1]
    count = math.prod(shape)
    return count if count <= _PICTURE_COLUMNS else math.isqrt(2 * count)


def _draw(measures: Measures, errors: NDArray, first_row: int, rows: int) -> None:
    width = measures.row_length
    padding = -len(errors) % width
    if padding:
        errors = np.concatenate([errors, np.full(padding, -1.0)])
    block = errors.reshape(-1, width)
    height, columns = measures.picture.shape
    cells = np.arange(first_row, first_row + len(block)) * height // rows
    column_starts = np.arange(columns) * width // columns
    for cell in range(cells[0], cells[-1] + 1):
        begin, end = np.searchsorted(cells, [cell, cell + 1])
        largest = np.maximum.reduceat(block[begin:end].max(axis=0), column_starts)
        np.maximum(measures.picture[cell], largest, out=measures.picture[cell])

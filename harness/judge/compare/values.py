"""Compares two sets of named values: their names, kinds, types and shapes, and then their elements."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value
from ort_parity.judge.compare.elements import PIECE_LENGTH, Piece, unequal_pieces
from ort_parity.judge.compare.tolerance import Limit, Strictness

# A value's name, then the parts that lead into it.
ValuePath = tuple[str, ...]


@dataclass(frozen=True)
class NamedValues:
    """One side of a comparison."""

    # Whose they are: a binding's name, say.
    owner: str
    values: Mapping[str, Value]
    store: TensorStore

    def at(self, path: ValuePath) -> Value | None:
        """The value or the part at this path, if there is one."""
        value = self.values.get(path[0])
        for part in path[1:]:
            value = value.parts.get(part) if isinstance(value, Compound) else None
        return value


@dataclass(frozen=True, eq=False)
class TensorPair:
    """Two tensors of one type and shape, and the limits that they are held to."""

    reference: Tensor
    reference_store: TensorStore
    other: Tensor
    other_store: TensorStore
    limits: frozenset[Limit] | None
    symmetric: bool

    def pieces(self, length: int = PIECE_LENGTH) -> Iterator[Piece]:
        """Each piece in which the two have other bits."""
        reference, other = self.reference_store.array(self.reference), self.other_store.array(self.other)
        return unequal_pieces(reference, other, self.limits, self.symmetric, length)

    @cached_property
    def likeness(self) -> Literal["same-bits", "within-tolerance", "different"]:
        """How alike the two are. Stops at the first piece that fails."""
        bits_differ = False
        for piece in self.pieces():
            if piece.failing.any():
                return "different"
            bits_differ = True
        return "within-tolerance" if bits_differ else "same-bits"

    @cached_property
    def largest_error(self) -> float:
        """Among the elements that fail."""
        return max(float(piece.errors.max(where=piece.failing, initial=0)) for piece in self.pieces())


@dataclass(frozen=True)
class Mismatch:
    """A value, or a part of one, that is not the same on both sides."""

    path: ValuePath
    # None where the two differ in presence, kind, type or shape.
    tensors: TensorPair | None = None

    @property
    def name(self) -> str:
        """The name of the whole value."""
        return self.path[0]


@dataclass
class Comparison:
    """What comparing two sets of values found."""

    mismatches: list[Mismatch] = field(default_factory=list)
    # The tensors that passed only thanks to a tolerance.
    tolerated: list[Mismatch] = field(default_factory=list)

    @property
    def bits_equal(self) -> bool:
        """Whether the two sides are the same with no tolerance at all."""
        return not self.mismatches and not self.tolerated


class Comparator:
    """Compares values. Remembers its work by digest, so that bindings with equal outputs cost one comparison."""

    def __init__(self) -> None:
        self._pairs: dict[object, TensorPair] = {}

    def compare(self, reference: NamedValues, other: NamedValues, strictness: Strictness) -> Comparison:
        """Compares every value that either side has."""
        comparison = Comparison()
        for path, left, right in _unequal_leaves((), reference.values, other.values):
            if not (isinstance(left, Tensor) and isinstance(right, Tensor) and _same_layout(left, right)):
                comparison.mismatches.append(Mismatch(path))
                continue
            limits = strictness.limits(path[0], left.type)
            pair = self._remembered(TensorPair(left, reference.store, right, other.store, limits, strictness.symmetric))
            if pair.likeness == "different":
                comparison.mismatches.append(Mismatch(path, pair))
            elif pair.likeness == "within-tolerance":
                comparison.tolerated.append(Mismatch(path, pair))
        return comparison

    def _remembered(self, pair: TensorPair) -> TensorPair:
        tensors = (pair.reference, pair.other)
        key = (frozenset(tensors) if pair.symmetric else tensors, pair.limits)
        return self._pairs.setdefault(key, pair)


def _unequal_leaves(
    path: ValuePath, lefts: Mapping[str, Value], rights: Mapping[str, Value]
) -> Iterator[tuple[ValuePath, Value | None, Value | None]]:
    for name in {**lefts, **rights}:
        left, right = lefts.get(name), rights.get(name)
        if isinstance(left, Compound) and isinstance(right, Compound) and _same_parts(left, right):
            yield from _unequal_leaves((*path, name), left.parts, right.parts)
        elif left != right:
            yield (*path, name), left, right


def _same_layout(left: Tensor, right: Tensor) -> bool:
    return left.type == right.type and left.shape == right.shape


def _same_parts(left: Compound, right: Compound) -> bool:
    return left.kind == right.kind and left.parts.keys() == right.parts.keys()

"""Compares what two parties recorded."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value
from ort_parity.judge.compare.elements import ElementErrors, compare_elements
from ort_parity.judge.compare.tolerance import Limit, Strictness

_Key = tuple[Tensor, Tensor, Limit | None]


@dataclass(frozen=True)
class Party:
    """A binding, or the oracle, and its values."""

    name: str
    values: Mapping[str, Value]
    store: TensorStore

    def at(self, path: tuple[str, ...]) -> Value | None:
        value = self.values.get(path[0])
        for part in path[1:]:
            value = value.parts.get(part) if isinstance(value, Compound) else None
        return value


@dataclass(frozen=True)
class Mismatch:
    # The value's name, then the parts that lead into it.
    path: tuple[str, ...]
    # None where the two differ in presence, kind, type or shape.
    measure: Callable[[], ElementErrors] | None = None

    @property
    def errors(self) -> ElementErrors | None:
        """Costs a pass over the tensors, which only a mismatch that is described has to pay."""
        return self.measure() if self.measure else None


@dataclass
class Comparison:
    mismatches: list[Mismatch] = field(default_factory=list)
    bits_equal: bool = True


class Comparator:
    """Remembers its work by digest, so that bindings with equal outputs cost one comparison."""

    def __init__(self) -> None:
        self._done: dict[_Key, ElementErrors] = {}
        self._patterns: dict[tuple[Tensor, Tensor], str | None] = {}

    def pattern(self, mismatch: Mismatch, reference: Party, other: Party) -> str | None:
        left, right = reference.at(mismatch.path), other.at(mismatch.path)
        if not isinstance(left, Tensor) or not isinstance(right, Tensor):
            return None
        if (left, right) not in self._patterns:
            from ort_parity.judge.explain.patterns import name_pattern

            first = mismatch.errors.first if mismatch.errors else 0
            self._patterns[left, right] = name_pattern(reference.store.array(left), other.store.array(right), first)
        return self._patterns[left, right]

    def compare(self, reference: Party, other: Party, strictness: Strictness) -> Comparison:
        comparison = Comparison()
        for path, left, right in _unequal_leaves((), reference.values, other.values):
            if (
                isinstance(left, Tensor)
                and isinstance(right, Tensor)
                and (left.type, left.shape) == (right.type, right.shape)
            ):
                key = (left, right, strictness.limit(path[0], left.type))
                measure = partial(self._errors, key, reference.store, other.store)
                errors = measure(whole=False)
                comparison.bits_equal &= not errors.bits_differ
                if errors.failing:
                    comparison.mismatches.append(Mismatch(path, measure))
            else:
                comparison.bits_equal = False
                comparison.mismatches.append(Mismatch(path))
        return comparison

    def _errors(self, key: _Key, lefts: TensorStore, rights: TensorStore, *, whole: bool = True) -> ElementErrors:
        left, right, limit = key
        if key not in self._done or (whole and self._done[key].partial):
            self._done[key] = compare_elements(lefts.array(left), rights.array(right), limit, whole=whole)
        return self._done[key]


def _unequal_leaves(
    path: tuple[str, ...], lefts: Mapping[str, Value], rights: Mapping[str, Value]
) -> Iterator[tuple[tuple[str, ...], Value | None, Value | None]]:
    for name in {**lefts, **rights}:
        left, right = lefts.get(name), rights.get(name)
        if left == right:
            continue
        if isinstance(left, Compound) and isinstance(right, Compound) and _same_layout(left, right):
            yield from _unequal_leaves((*path, name), left.parts, right.parts)
        else:
            yield (*path, name), left, right


def _same_layout(left: Compound, right: Compound) -> bool:
    return left.kind == right.kind and left.parts.keys() == right.parts.keys()

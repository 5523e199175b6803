"""Judges two sets of tensors that users dumped themselves."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ort_parity.core import labels
from ort_parity.core.expectations import Tolerances, require_usable
from ort_parity.core.values.data import Data
from ort_parity.core.values.tensor_store import MemoryStore, tensors_in
from ort_parity.errors import DIFFERENCE_STATUS, InputError
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Comparison, NamedValues


@dataclass(frozen=True)
class DumpDiff:
    """How two dumps differ."""

    old: NamedValues
    new: NamedValues
    comparison: Comparison

    @property
    def exit_status(self) -> int:
        """1 if they differ."""
        return DIFFERENCE_STATUS if self.comparison.mismatches else 0


def diff_dumps(
    old: Mapping[str, Data], new: Mapping[str, Data], titles: tuple[str, str], tolerances: Tolerances
) -> DumpDiff:
    """Compares them bit for bit, or within `tolerances`. Raises InputError if there is nothing to compare."""
    require_usable(tolerances, {labels.parse(name).output for name in (*old, *new)})
    store = MemoryStore()
    left = NamedValues(titles[0], {name: store.put(data) for name, data in old.items()}, store)
    right = NamedValues(titles[1], {name: store.put(data) for name, data in new.items()}, store)
    comparison = Comparator().compare(left, right, Strictness(exact=True, override=tolerances))
    has_elements = any(math.prod(tensor.shape) for value in left.values.values() for tensor in tensors_in(value))
    if not comparison.mismatches and not has_elements:
        raise InputError(
            f"{titles[0]} and {titles[1]} hold no element, so nothing was compared", "Dump tensors that have values."
        )
    return DumpDiff(left, right, comparison)

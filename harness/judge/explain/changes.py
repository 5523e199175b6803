"""Puts into words how a binding's observation changed from one run to another."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ort_parity.core.wording import names
from ort_parity.judge.changes import Change, comparable_values
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Mismatch
from ort_parity.judge.explain import wording
from ort_parity.judge.explain.differences import describe, summarise
from ort_parity.judge.explain.measuring import measure
from ort_parity.judge.explain.tracing import in_graph_order


def describe_changes(changes: Sequence[Change], old: str = "old", new: str = "new") -> list[str]:
    """A phrase for each distinct change, such as `in python and java: y differs in ...: old 1.0, new 2.0`."""
    bindings_by_text: dict[str, list[str]] = {}
    for change in changes:
        bindings = bindings_by_text.setdefault(_describe(change, old, new), [])
        bindings += dict.fromkeys([change.before.binding, change.after.binding])
    return [f"in {names(bindings)}: {text}" for text, bindings in bindings_by_text.items()]


def _describe(change: Change, old: str, new: str) -> str:
    before, after = change.before.observation, change.after.observation
    if change.kind == "placed-otherwise":
        return wording.placement_difference(before, after)
    if not change.mismatches:
        return f"it {wording.short_ending(before)}; now it {wording.ending(after)}"
    old_values, new_values = comparable_values(change.before, change.after)
    sides = [replace(old_values, owner=old), replace(new_values, owner=new)]
    mismatches = change.mismatches
    if change.kind == "drifted":
        # Within tolerance no element fails, so they are measured again with none.
        mismatches = Comparator().compare(sides[0], sides[1], Strictness(exact=True)).mismatches
    mismatches = in_graph_order(mismatches, {})
    difference = describe(max(mismatches, key=_size), sides[0], sides[1:], sides)
    return summarise(difference, len(mismatches) - 1) + wording.thread_hint(change.before, change.after)


def _size(mismatch: Mismatch) -> float:
    return measure(mismatch.tensors).max_absolute if mismatch.tensors else math.inf

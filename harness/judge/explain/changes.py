"""Puts into words how a binding's observation changed from one run to another."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ort_parity.core import labels
from ort_parity.core.observation import Observation
from ort_parity.core.wording import names
from ort_parity.errors import listing
from ort_parity.judge.changes import Change, comparable_values
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Mismatch
from ort_parity.judge.explain import wording
from ort_parity.judge.explain.differences import describe, summarise
from ort_parity.judge.explain.measuring import measure
from ort_parity.judge.explain.overall_similarity import overall_similarity
from ort_parity.judge.explain.tracing import in_graph_order
from ort_parity.judge.joining import model_id
from ort_parity.judge.pairing import Pairing


def describe_changes(changes: Sequence[Change], pairing: Pairing, old: str = "old", new: str = "new") -> list[str]:
    """A phrase for each distinct change, such as `in python and java: y differs in ...: old 1.0, new 2.0`."""
    bindings_by_text: dict[str, list[str]] = {}
    for change in changes:
        bindings = bindings_by_text.setdefault(_describe(change, pairing, old, new), [])
        bindings += dict.fromkeys([change.before.binding, change.after.binding])
    return [f"in {names(bindings)}: {text}" for text, bindings in bindings_by_text.items()]


def iterations(numbers: Sequence[int]) -> str:
    """Such as `iteration 2`, or `iterations 0, 3`."""
    return f"iteration{'' if len(numbers) == 1 else 's'} {listing(map(str, numbers))}"


def _describe(change: Change, pairing: Pairing, old: str, new: str) -> str:
    before, after = change.before.observation, change.after.observation
    if change.kind == "placed-otherwise":
        return wording.placement_difference(before, after)
    phrases = []
    if change.now_rejected:
        rejection = next(iter(change.now_rejected.values()))
        ending = wording.ending(Observation("error", code=rejection.code, message=rejection.message))
        phrases.append(f"it ran the inputs of {iterations(list(change.now_rejected))}; now it {ending}")
    if change.mismatches:
        phrases.append(_describe_values(change, pairing, old, new))
    if phrases:
        return "; ".join(phrases)
    if change.now_accepted and before.outcome == after.outcome:
        return f"it rejected the inputs of {iterations(change.now_accepted)}; now it gives a wrong answer"
    return f"it {wording.short_ending(before)}; now it {wording.ending(after)}"


def _describe_values(change: Change, pairing: Pairing, old: str, new: str) -> str:
    old_values, new_values = comparable_values(change.before, change.after)
    sides = [replace(old_values, owner=old), replace(new_values, owner=new)]
    mismatches = change.mismatches
    if change.kind == "drifted":
        # Within tolerance no element fails, so they are measured again with none.
        mismatches = Comparator().compare(sides[0], sides[1], Strictness(exact=True)).mismatches
    mismatches = in_graph_order(mismatches, {})
    difference = describe(max(mismatches, key=_size), sides[0], sides[1:], sides)
    text = summarise(difference, len(mismatches) - 1) + wording.thread_hint(change.before, change.after)
    if {labels.parse(mismatch.name).iteration for mismatch in mismatches}.issubset(pairing.reordered):
        text += (
            ". A possible cause is that the inputs were fed in another order, "
            "if an op keeps state or draws random numbers"
        )
    overall = overall_similarity(mismatches, sides[0], sides[1]) if model_id(change.after.check) else ""
    return f"{text}. {overall}" if overall else text


def _size(mismatch: Mismatch) -> float:
    return measure(mismatch.tensors).max_absolute if mismatch.tensors else math.inf

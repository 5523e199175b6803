"""Known differences: predictions of what one binding does in some checks, which fail when they go stale."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from msgspec import Struct

from ort_parity.core.steps import Stage

# In place of a binding's name, for a fault of ONNX Runtime itself.
ALL_BINDINGS = "all"
PredictedOutcome: TypeAlias = Literal["ok", "error", "unsupported", "crash", "timeout"]


class Prediction(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Exactly what the binding does in the checks that match any of these glob patterns."""

    checks: tuple[str, ...]
    outcome: PredictedOutcome
    stage: Stage | None = None
    code: str | None = None
    fragment: str = ""
    # The values that differ, spelt as reports spell them. All the others must still be right.
    values: dict[str, str] = {}
    # Narrows the entry's own range.
    versions: str = ""
    # In an entry on all the bindings: the outputs that differ from the expected ones, and by how much at most.
    departs: tuple[str, ...] = ()
    within: float | None = None
    # Narrows `checks` to those with an input, or an expected output, whose type matches one of these globs.
    input_types: tuple[str, ...] = ()
    output_types: tuple[str, ...] = ()


class Symptom(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the same cause shows in another check, where it explains a difference but does not excuse it."""

    outcome: PredictedOutcome
    fragment: str = ""
    trait: Literal[
        "", "emoji-or-nul-input", "emoji-or-nul-output", "empty-optional-output", "other-output-type", "decimal-comma"
    ] = ""


class KnownDifference(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One entry: a cause, and what it makes a binding do."""

    id: str
    # With ALL_BINDINGS, they must agree with each other, but not with the expected outputs.
    binding: str
    reason: str
    expect: tuple[Prediction, ...]
    # Empty for all.
    providers: tuple[str, ...] = ()
    versions: str = ""
    avoid: str = ""
    upstream: str = ""
    symptoms: tuple[Symptom, ...] = ()


class Amendment(Struct, frozen=True, forbid_unknown_fields=True):
    """What one file of known differences holds: entries to add, and the ids of earlier ones to drop."""

    difference: tuple[KnownDifference, ...] = ()
    retire: tuple[str, ...] = ()


def amend(entries: Iterable[KnownDifference], amendments: Iterable[Amendment]) -> list[KnownDifference]:
    """The entries after each amendment in turn. An entry replaces an earlier one with its id."""
    by_id = {entry.id: entry for entry in entries}
    for amendment in amendments:
        for retired in amendment.retire:
            by_id.pop(retired, None)
        by_id |= {entry.id: entry for entry in amendment.difference}
    return list(by_id.values())

"""Finds the known differences whose symptoms a check shows. They explain what happened, and excuse none of it."""

from collections.abc import Iterable

from ort_parity.core.known import KnownDifference
from ort_parity.judge import faults
from ort_parity.judge.evidence import StoredObservation
from ort_parity.judge.predictions import Predictions
from ort_parity.judge.verdicts import JudgedCheck


def known_causes(check: JudgedCheck, predictions: Predictions) -> list[KnownDifference]:
    """The likely causes of all of a check's faults, or of its inputs having been rejected. Each once."""
    causes: dict[str, KnownDifference] = {}
    for stored in _in_need_of_a_cause(check):
        causes |= {entry.id: entry for entry in predictions.likely_causes(check.evidence, stored)}
    return list(causes.values())


def explanation_of(causes: Iterable[KnownDifference]) -> str:
    """Each cause, and how to avoid it."""
    return " ".join(f"{entry.reason} {entry.avoid}".strip() for entry in causes)


def _in_need_of_a_cause(check: JudgedCheck) -> list[StoredObservation]:
    comparer = check.comparer
    involved = []
    for fault in check.faults:
        if isinstance(fault, faults.Disagreement):
            involved += fault.suspects
            # Between two bindings, which of them is the reference says nothing about which is wrong.
            if _stands_alone(check, fault.reference) and not _is_shown_right(check, fault.reference):
                involved.append(fault.reference)
        elif isinstance(fault, faults.UnexpectedValues):
            involved += [stored for stored in fault.suspects if _stands_alone(check, stored)]
    if check.faults or check.inputs_at_fault:
        unpredicted = [stored for stored in check.evidence.observations if not comparer.predicted[stored]]
        involved += [stored for stored in unpredicted if not comparer.ends_as_expected(stored.observation)]
    return involved


def _stands_alone(check: JudgedCheck, stored: StoredObservation) -> bool:
    """Whether no other binding did the same. One binding's fault does not explain values that another gave too."""
    others = [other for other in check.evidence.observations if other.binding != stored.binding]
    return not any(check.comparer.agree(stored, other) for other in others)


def _is_shown_right(check: JudgedCheck, stored: StoredObservation) -> bool:
    """Whether it gave what was expected, or gave something where another binding failed outright."""
    comparer = check.comparer
    if not comparer.is_right(stored):
        return False
    observations = check.evidence.observations
    return not all(comparer.is_right(other) for other in observations)

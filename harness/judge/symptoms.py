"""Recognises a known difference by its symptoms. That explains a difference, and does not excuse it."""

import re
from typing import assert_never

from ort_parity.core.known import KnownDifference, Symptom
from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value, tensors_in
from ort_parity.judge.compare.values import NamedValues
from ort_parity.judge.evidence import Evidence, StoredObservation

# NUL, or the first byte of a character outside the Basic Multilingual Plane.
_EMOJI_OR_NUL = re.compile(b"[\x00\xf0-\xf4]")


def shows_symptoms(entry: KnownDifference, evidence: Evidence, suspect: StoredObservation) -> bool:
    """Whether the observation looks as the entry says that its cause does."""
    return entry.binding == suspect.binding and any(_shows(symptom, evidence, suspect) for symptom in entry.symptoms)


def _shows(symptom: Symptom, evidence: Evidence, suspect: StoredObservation) -> bool:
    if suspect.observation.outcome != symptom.outcome or symptom.fragment not in suspect.observation.message:
        return False
    match symptom.trait:
        case "":
            return True
        case "emoji-or-nul-input":
            return any(_has_emoji_or_nul(value, evidence.run.tensors) for value in evidence.check.inputs)
        case "emoji-or-nul-output":
            return any(_has_emoji_or_nul(value, store) for value, store in _values_it_lacks(evidence, suspect))
        case "empty-optional-output":
            return any(value == Compound("none") for value, _ in _values_it_lacks(evidence, suspect))
        case "other-output-type":
            return _has_other_output_type(evidence, suspect)
        case "decimal-comma":
            return suspect.observation.decimal_point != "."
    assert_never(symptom.trait)


def _other_sides(evidence: Evidence) -> list[NamedValues]:
    """Each observation's values, and the expected ones."""
    sides = [stored.values for stored in evidence.observations]
    return [*sides, evidence.expected] if evidence.expected else sides


def _values_it_lacks(evidence: Evidence, suspect: StoredObservation) -> list[tuple[Value, TensorStore]]:
    """What the other bindings gave, or what was expected, and the suspect did not give."""
    own = list(suspect.observation.values.values())
    lacked = []
    for side in _other_sides(evidence):
        lacked += [(value, side.store) for value in side.values.values() if value not in own]
    return lacked


def _has_other_output_type(evidence: Evidence, suspect: StoredObservation) -> bool:
    for side in _other_sides(evidence):
        for name, value in side.values.items():
            own = suspect.observation.values.get(name)
            if isinstance(own, Tensor) and isinstance(value, Tensor) and own.type != value.type:
                return True
    return False


def _has_emoji_or_nul(value: Value, store: TensorStore) -> bool:
    arrays = [store.array(tensor) for tensor in tensors_in(value) if tensor.type == "string"]
    return any(_EMOJI_OR_NUL.search(text) for array in arrays for text in array.elements())

"""Holds observations to what known differences predict. Each function says how a prediction failed, if it did."""

from collections.abc import Sequence

from ort_parity.core import labels
from ort_parity.core.known import Prediction
from ort_parity.judge.compare.spelling import spell
from ort_parity.judge.evidence import Witness
from ort_parity.judge.scales import Scales, same_ending

_NO_DIFFERENCE = "predicts a difference, but there is none"


def departure(prediction: Prediction, witness: Witness) -> str | None:
    seen = witness.observation
    if seen.outcome != prediction.outcome:
        return f"predicts {prediction.outcome}, but the outcome was {seen.outcome}"
    if prediction.stage and seen.stage != prediction.stage:
        return f"predicts the {prediction.stage} stage, but it happened at {seen.stage}"
    if seen.code != prediction.code:
        return f"predicts status {prediction.code or 'none'}, but it was {seen.code or 'none'}"
    if prediction.fragment not in seen.message:
        return f"predicts a message with {prediction.fragment!r}, but it was {seen.message[:200]!r}"
    for name, predicted in prediction.values.items():
        if (actual := spell(seen.values.get(name), witness.run.tensors)) != predicted:
            return f"predicts {name} = {predicted}, but it was {actual}"
    return None


def beyond_prediction(
    scales: Scales, predictions: Sequence[Prediction], witness: Witness, rest: Sequence[Witness]
) -> str | None:
    """Predictions excuse only what they name, and only if that is a difference at all."""
    seen, expect = witness.observation, scales.check.expect
    mismatches = scales.against_oracle(witness).mismatches
    ends_alike = scales.ends_as_expected(seen)
    if rest and (not expect or expect.partial):
        mismatches = mismatches + scales.between(rest[0], witness).mismatches
        ends_alike = same_ending(rest[0].observation, seen)
    if ends_alike and not mismatches and (rest or (expect and not expect.partial)):
        return _NO_DIFFERENCE
    excused = {name for prediction in predictions for name in prediction.values}
    for name in (mismatch.path[0] for mismatch in mismatches):
        # A second session may repeat what was predicted of the first.
        original = name.removeprefix(labels.parse(name).variant)
        repeated = original in excused and seen.values.get(name) == seen.values.get(original)
        if name not in excused and not repeated and (seen.outcome == "ok" or name in seen.values):
            return f"does not predict that {name} differs too"
    return None


def shared_departure(scales: Scales, prediction: Prediction, witness: Witness) -> str | None:
    """For an entry on all the bindings, which agree with each other but not with the oracle."""
    if not (mismatches := scales.against_oracle(witness).mismatches):
        return _NO_DIFFERENCE
    for mismatch in mismatches:
        if mismatch.path[0] not in prediction.departs:
            return f"does not predict that {mismatch.path[0]} differs too"
        if prediction.within is not None and not (
            mismatch.errors and mismatch.errors.max_absolute <= prediction.within
        ):
            return f"predicts an error within {prediction.within:g}, but {mismatch.path[0]} is further off"
    return None

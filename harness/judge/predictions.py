"""Finds the known differences that predict, or explain, an observation."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ort_parity.core.known import KnownDifference, Prediction, Symptom
from ort_parity.core.values.tensor_store import Compound, TensorStore, Value, tensors_in
from ort_parity.core.versions import release_of
from ort_parity.judge.evidence import Evidence, Witness

# NUL, or the first byte of a character outside the Basic Multilingual Plane.
_EMOJI_OR_NUL = re.compile(b"[\x00\xf0-\xf4]")


class Forecast(NamedTuple):
    difference: KnownDifference
    prediction: Prediction


class Predictions:
    def __init__(self, differences: Sequence[KnownDifference]) -> None:
        self.differences = differences
        self._by_binding: dict[str, list[tuple[_Patterns, Forecast]]] = {}
        for difference in differences:
            for prediction in difference.expect:
                self._by_binding.setdefault(difference.binding, []).append(
                    (_Patterns(prediction.checks), Forecast(difference, prediction))
                )

    def about(self, evidence: Evidence, witness: Witness) -> list[Forecast]:
        seen = witness.observation
        if evidence.check.terms.standard_case and seen.outcome not in ("ok", "not-run"):
            as_seen = Prediction((), seen.outcome, seen.stage, seen.code)
            if forecasts := [Forecast(cause, as_seen) for cause in self.causes(evidence, [witness])]:
                return forecasts
        return self._matching(witness.binding, evidence, witness)

    def about_all(self, evidence: Evidence, witness: Witness) -> list[Forecast]:
        """Entries on ONNX Runtime itself, for the release that this witness ran."""
        return self._matching("all", evidence, witness)

    def _matching(self, binding: str, evidence: Evidence, witness: Witness) -> list[Forecast]:
        return [
            forecast
            for patterns, forecast in self._by_binding.get(binding, ())
            if patterns.match(evidence.check.id)
            and _applies(forecast.difference, evidence, witness)
            and _covers(forecast.prediction.versions, witness.ort_version)
        ]

    def causes(self, evidence: Evidence, suspects: Sequence[Witness]) -> Iterator[KnownDifference]:
        """Entries whose symptoms these bindings show."""
        for difference in self.differences:
            for suspect in suspects:
                if (
                    suspect.binding == difference.binding
                    and any(_shows(symptom, evidence, suspect) for symptom in difference.symptoms)
                    and _applies(difference, evidence, suspect)
                ):
                    yield difference


class _Patterns:
    """Globs. Compiled late, since most runs meet few of them."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._whole = set(patterns)
        self._globs = [(re.split(r"[*?\[]", glob)[0], glob) for glob in patterns if re.search(r"[*?\[]", glob)]

    def match(self, id: str) -> bool:
        return id in self._whole or any(
            id.startswith(start) and fnmatch.fnmatchcase(id, glob) for start, glob in self._globs
        )


def _applies(difference: KnownDifference, evidence: Evidence, witness: Witness) -> bool:
    on_provider = not difference.providers or evidence.check.terms.provider in difference.providers
    return on_provider and _covers(difference.versions, witness.ort_version)


@cache
def _covers(versions: str, version: str) -> bool:
    if not versions:
        return True
    from packaging.specifiers import SpecifierSet

    return ".".join(map(str, release_of(version))) in SpecifierSet(versions)


def _shows(symptom: Symptom, evidence: Evidence, suspect: Witness) -> bool:
    if suspect.observation.outcome != symptom.outcome or symptom.fragment not in suspect.observation.message:
        return False
    others = [first for first, *_ in evidence.witnesses.values() if first is not suspect]
    outputs = [(value, other.run.tensors) for other in others for value in other.observation.values.values()]
    match symptom.trait:
        case "emoji-or-nul-input":
            return any(_has_emoji_or_nul(value, evidence.home.tensors) for value in evidence.check.inputs)
        case "emoji-or-nul-output":
            seen = list(suspect.observation.values.values())
            return any(_has_emoji_or_nul(value, store) for value, store in outputs if value not in seen)
        case "empty-optional-output":
            return any(value == Compound("none") for value, _ in outputs)
    return True


def _has_emoji_or_nul(value: Value, store: TensorStore) -> bool:
    texts = (store.array(tensor) for tensor in tensors_in(value) if tensor.type == "string")
    return any(_EMOJI_OR_NUL.search(array.data[8 * array.count :]) for array in texts)

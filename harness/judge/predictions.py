"""Finds what the known differences predict of an observation, and whether it came true."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain
from typing import Literal, NamedTuple

from ort_parity.core.known import ALL_BINDINGS, Amendment, KnownDifference, Prediction, amend
from ort_parity.core.observation import Observation
from ort_parity.core.values.tensor_store import Value
from ort_parity.core.versions import is_in_range
from ort_parity.judge.compare.spelling import MISSING, spell, type_name
from ort_parity.judge.evidence import Evidence, StoredObservation
from ort_parity.judge.symptoms import shows_symptoms
from ort_parity.store.reader import StoredRun

_UP_TO_A_WILDCARD = re.compile(r"[^*?\[]*")


class EntryPrediction(NamedTuple):
    """A prediction, with the known difference that makes it."""

    entry: KnownDifference
    prediction: Prediction


class Miss(NamedTuple):
    """The first point on which an observation is not as predicted."""

    what: Literal["outcome", "stage", "status", "message", "value"]
    predicted: str | None
    actual: str | None
    # The value's name, if it is a value.
    name: str | None = None


@dataclass(frozen=True)
class _IndexedPrediction:
    made: EntryPrediction
    # Each glob up to its first wildcard. This rules out most predictions without compiling a glob.
    id_prefixes: tuple[str, ...]


class Predictions:
    """The known differences that are in force for the runs of one release."""

    def __init__(self, runs: Sequence[StoredRun], amendments: Sequence[Amendment]) -> None:
        self._entries = {run: amend(_stored_entries(run, runs), amendments) for run in runs}
        self._index: dict[tuple[StoredRun, str], list[_IndexedPrediction]] = {}
        for run, entries in self._entries.items():
            for entry in entries:
                for prediction in entry.expect:
                    prefixes = tuple(_UP_TO_A_WILDCARD.findall(glob)[0] for glob in prediction.checks)
                    indexed = _IndexedPrediction(EntryPrediction(entry, prediction), prefixes)
                    self._index.setdefault((run, entry.binding), []).append(indexed)
        self._all_prefixes = {
            key: tuple(chain.from_iterable(each.id_prefixes for each in predictions))
            for key, predictions in self._index.items()
        }

    def about_binding(self, evidence: Evidence, stored: StoredObservation) -> list[EntryPrediction]:
        """What is predicted of this binding in this check."""
        by_symptom = self._by_symptom_in_format_1(evidence, stored)
        if by_symptom:
            return by_symptom
        found = list(self._matching(stored.binding, stored))
        by_id = [each for each in found if not _is_by_type(each.prediction)]
        by_type = [each for each in found if _is_by_type(each.prediction)]
        # A check can have several awkward types, and a binding stops at the first.
        come_true = [each for each in by_type if not first_miss(each.prediction, stored)]
        if come_true or is_refusal_by_onnx_runtime(stored.observation):
            return by_id + come_true
        return by_id + by_type

    def about_all_bindings(self, stored: StoredObservation) -> list[EntryPrediction]:
        """What is predicted of ONNX Runtime itself, in the release that this binding ran."""
        if stored.observation.outcome != "ok":
            return []
        return list(self._matching(ALL_BINDINGS, stored))

    def likely_causes(self, evidence: Evidence, suspect: StoredObservation) -> list[KnownDifference]:
        """The entries whose symptoms this observation shows."""
        entries = self._entries[suspect.run]
        return [entry for entry in entries if shows_symptoms(entry, evidence, suspect) and _applies(entry, suspect)]

    def _matching(self, binding: str, stored: StoredObservation) -> Iterator[EntryPrediction]:
        # Most checks have no prediction, which this one test shows.
        if not stored.check.id.startswith(self._all_prefixes.get((stored.run, binding), ())):
            return
        for indexed in self._index[stored.run, binding]:
            entry, prediction = indexed.made
            if (
                stored.check.id.startswith(indexed.id_prefixes)
                and _picks(prediction, stored)
                and _applies(entry, stored)
                and is_in_range(stored.ort_version, prediction.versions)
            ):
                yield indexed.made

    def _by_symptom_in_format_1(self, evidence: Evidence, stored: StoredObservation) -> list[EntryPrediction]:
        """Format 1's entries had no types, and their symptoms excused the standard's cases. Those verdicts stand."""
        seen = stored.observation
        if stored.run.header.format != 1 or not stored.check.terms.standard_case or seen.outcome in ("ok", "not-run"):
            return []
        as_seen = Prediction((), seen.outcome, seen.stage, seen.code)
        causes = self.likely_causes(evidence, stored)
        return [EntryPrediction(entry, as_seen) for entry in causes if entry in stored.run.header.known]


def first_miss(prediction: Prediction, stored: StoredObservation) -> Miss | None:
    """How the observation differs from the prediction, if it does."""
    seen = stored.observation
    if seen.outcome != prediction.outcome:
        return Miss("outcome", prediction.outcome, seen.outcome)
    if prediction.stage and seen.stage != prediction.stage:
        return Miss("stage", prediction.stage, seen.stage)
    if seen.code != prediction.code:
        return Miss("status", prediction.code, seen.code)
    if prediction.fragment not in seen.message:
        return Miss("message", prediction.fragment, seen.message)
    for name, predicted in prediction.values.items():
        actual = spell_recorded(stored, name)
        if actual != predicted:
            return Miss("value", predicted, actual, name)
    return None


def spell_recorded(stored: StoredObservation, name: str) -> str:
    """A value, or an option that was read back, as a prediction spells it."""
    seen = stored.observation
    if name in seen.values:
        return spell(seen.values[name], stored.run.tensors)
    return seen.read_back.get(name, MISSING)


def is_refusal_by_onnx_runtime(seen: Observation) -> bool:
    """Whether it is an error with one of ONNX Runtime's status codes, and so not the binding's own."""
    return seen.outcome == "error" and seen.code is not None


def _stored_entries(run: StoredRun, runs: Sequence[StoredRun]) -> list[KnownDifference]:
    """The run's own entries, and those of the runs beside it that it neither replaced nor retired."""
    entries = list(run.header.known)
    settled = {entry.id for entry in entries} | set(run.header.retired)
    for other in runs:
        entries += [entry for entry in other.header.known if entry.id not in settled]
    return entries


def _applies(entry: KnownDifference, stored: StoredObservation) -> bool:
    if entry.providers and stored.check.terms.provider not in entry.providers:
        return False
    return is_in_range(stored.ort_version, entry.versions)


def _is_by_type(prediction: Prediction) -> bool:
    return bool(prediction.input_types or prediction.output_types)


def _picks(prediction: Prediction, stored: StoredObservation) -> bool:
    check = stored.check
    # An id may itself hold a character that a glob gives a meaning to.
    if check.id not in prediction.checks and not _matches(check.id, prediction.checks):
        return False
    if not _is_by_type(prediction):
        return True
    outputs = check.expect.values.values() if check.expect else ()
    return _has_type(check.inputs, prediction.input_types) or _has_type(outputs, prediction.output_types)


def _has_type(values: Iterable[Value], globs: Sequence[str]) -> bool:
    return any(_matches(type_name(value), globs) for value in values)


def _matches(text: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(text, glob) for glob in globs)

"""Gives each check its verdict. `match` is reached only when every other verdict has been ruled out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ort_parity.core.known import KnownDifference
from ort_parity.judge.comparability import require_same_work
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.comparer import CheckComparer
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.evidence import Evidence, StoredObservation, bindings_of, collect_evidence, own_outputs
from ort_parity.judge.exercise import Exercise
from ort_parity.judge.faults import Fault
from ort_parity.judge.findings import Verdict
from ort_parity.judge.merging import Release, group_by_release
from ort_parity.judge.predictions import Predictions
from ort_parity.judge.rules import (
    find_faults,
    lacked_a_locale,
    ran_out_of_memory,
    refused_standard_case,
    rejected_generated_inputs,
)
from ort_parity.store.reader import StoredRun
from ort_parity.suites.spec import is_of_users_model

# Why a check with no fault still shows nothing.
Obstacle: TypeAlias = Literal[
    "lacks-observations",
    "nobody-ran",
    "inputs-rejected",
    "out-of-memory",
    "case-refused",
    "lacks-locale",
    "outputs-still",
    "no-values",
    "declined",
]


@dataclass(frozen=True)
class JudgedCheck:
    """A verdict and its grounds, before any of it is put into words."""

    comparer: CheckComparer
    verdict: Verdict
    faults: list[Fault]
    # For a user's model.
    exercise: Exercise | None
    # Set where the verdict is `not-run`.
    obstacle: Obstacle | None = None

    @property
    def evidence(self) -> Evidence:
        """What was judged."""
        return self.comparer.evidence

    @property
    def purposes(self) -> tuple[str, ...]:
        """What each set of generated inputs is meant to show. Empty if there are none."""
        return self.exercise.facts.purposes if self.exercise else ()

    @property
    def inputs_at_fault(self) -> bool:
        """Whether it proved nothing because of its inputs."""
        return self.obstacle in ("inputs-rejected", "outputs-still")

    @property
    def known(self) -> list[KnownDifference]:
        """The known differences that predict something of it."""
        by_id: dict[str, KnownDifference] = {}
        for predictions in (*self.comparer.predicted.values(), *self.comparer.predicted_of_all.values()):
            by_id |= {predicted.entry.id: predicted.entry for predicted in predictions}
        return list(by_id.values())

    @property
    def departing(self) -> list[str]:
        """The bindings that the verdict is about: those to blame, or those that a known difference covers."""
        if self.faults:
            return bindings_of(self.faults[0].suspects)
        return bindings_of(self.predicted) if self.verdict == "known" else []

    @property
    def predicted(self) -> list[StoredObservation]:
        """The observations of which a known difference predicts something."""
        own, shared = self.comparer.predicted, self.comparer.predicted_of_all
        return [stored for stored in self.evidence.observations if own[stored] or shared[stored]]

    @property
    def passes(self) -> bool:
        """Whether something was compared, with another binding or with what was expected, and nothing failed."""
        return self.verdict == "match" or self.shows_parity or self._passes_alone

    @property
    def shows_parity(self) -> bool:
        """Whether nothing failed, and two bindings were held to the same thing."""
        if self.verdict == "match":
            return len(self.evidence.bindings) > 1
        if self.verdict != "known":
            return False
        return bool(self.comparer.compared_values) or len(bindings_of(self.held_to_expected)) > 1

    @property
    def held_to_expected(self) -> list[StoredObservation]:
        """The observations that met what was expected, in something that no known difference excuses."""
        return [stored for stored in self.evidence.observations if self.comparer.met_an_expectation(stored)]

    @property
    def _passes_alone(self) -> bool:
        """Where known differences leave one binding on its own, the expected outputs must cover all that is left."""
        if self.verdict != "known":
            return False
        uncovered = outputs_not_expected(self.evidence)
        return any(all(self.comparer.is_excused(each, name) for name in uncovered) for each in self.held_to_expected)


@dataclass(frozen=True)
class JudgedRelease:
    """The verdicts on the runs of one release."""

    release: Release
    predictions: Predictions
    # By id.
    checks: dict[str, JudgedCheck]


def judge_releases(runs: Sequence[StoredRun], criteria: Criteria, comparator: Comparator) -> list[JudgedRelease]:
    """Judges every check of every release. Raises InputError for runs that may not be judged together."""
    judged = []
    for release in group_by_release(runs):
        require_same_work(release.runs)
        predictions = Predictions(release.runs, criteria.known)
        checks = {
            evidence.check.id: _judge_check(CheckComparer(evidence, predictions, criteria.tolerances, comparator))
            for evidence in collect_evidence(release)
        }
        judged.append(JudgedRelease(release, predictions, checks))
    return judged


def outputs_not_expected(evidence: Evidence) -> list[str]:
    """The model's outputs that have no expected value."""
    expect = evidence.check.expect
    outputs = dict.fromkeys(name for stored in evidence.observations for name in own_outputs(stored))
    return [name for name in outputs if expect is None or not expect.covers(name)]


def _judge_check(comparer: CheckComparer) -> JudgedCheck:
    evidence = comparer.evidence
    exercise = Exercise(comparer) if is_of_users_model(evidence.check.id) else None
    faults = find_faults(comparer)
    if faults:
        return JudgedCheck(comparer, faults[0].verdict, faults, exercise)
    obstacle = _obstacle(comparer, exercise)
    if obstacle:
        return JudgedCheck(comparer, "not-run", [], exercise, obstacle)
    if any(comparer.predicted.values()) or any(comparer.predicted_of_all.values()):
        return JudgedCheck(comparer, "known", [], exercise)
    if evidence.declined:
        return JudgedCheck(comparer, "not-run", [], exercise, "declined")
    if len(evidence.bindings) == 1 and outputs_not_expected(evidence):
        return JudgedCheck(comparer, "recorded", [], exercise)
    return JudgedCheck(comparer, "match", [], exercise)


def _obstacle(comparer: CheckComparer, exercise: Exercise | None) -> Obstacle | None:
    evidence = comparer.evidence
    if evidence.lacking:
        return "lacks-observations"
    if not evidence.observations:
        return "nobody-ran"
    unpredicted = [stored for stored in evidence.observations if not comparer.predicted[stored]]
    if any(rejected_generated_inputs(evidence, stored) for stored in unpredicted):
        return "inputs-rejected"
    failed = [stored for stored in unpredicted if not comparer.ends_as_expected(stored.observation)]
    if any(ran_out_of_memory(stored) for stored in failed):
        return "out-of-memory"
    if any(refused_standard_case(stored) for stored in unpredicted):
        return "case-refused"
    if any(lacked_a_locale(stored) for stored in failed):
        return "lacks-locale"
    if exercise and exercise.proves_nothing:
        return "outputs-still"
    if evidence.check.expect is None and not all(own_outputs(stored) for stored in unpredicted):
        return "no-values"
    return None

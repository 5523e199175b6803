"""Compares the observations of one check with each other and with what was expected, less what was predicted."""

from collections.abc import Iterable

from ort_parity.core import labels
from ort_parity.core.expectations import ANY_CODE, Tolerances
from ort_parity.core.observation import Observation
from ort_parity.judge.comparability import must_have_same_bits, same_ending
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Comparison, Mismatch, NamedValues
from ort_parity.judge.evidence import Evidence, StoredObservation
from ort_parity.judge.predictions import EntryPrediction, Predictions
from ort_parity.judge.rejections import unlike_rejections


class CheckComparer:
    """Answers every question about one check's observations that needs its tolerances or its known differences."""

    def __init__(
        self, evidence: Evidence, predictions: Predictions, override: Tolerances, comparator: Comparator
    ) -> None:
        self.evidence = evidence
        self.override = override
        self.tolerances = tuple(terms.tolerances for terms in evidence.all_terms)
        # By observation: what is predicted of its binding, and of ONNX Runtime itself.
        self.predicted = {each: predictions.about_binding(evidence, each) for each in evidence.observations}
        self.predicted_of_all = {each: predictions.about_all_bindings(each) for each in evidence.observations}
        self._comparator = comparator

    def between(self, left: StoredObservation, right: StoredObservation) -> Comparison:
        """Compares all the values of two observations."""
        strictness = Strictness(must_have_same_bits(left, right), override=self.override, of_runs=self.tolerances)
        return self._comparator.compare(left.values, right.values, strictness)

    def against_expected(self, stored: StoredObservation) -> Comparison:
        """Compares an observation's values with the expected ones, if there are any."""
        expect, expected = self.evidence.check.expect, self.evidence.expected
        if expect is None or expected is None:
            return Comparison()
        actual = stored.values
        if expect.partial:
            covered = {name: value for name, value in actual.values.items() if _unpoisoned(name) in expect.values}
            actual = NamedValues(actual.owner, covered, actual.store)
            # A poisoned session runs the same model on the same inputs, so the same is expected of it.
            again = {name: expect.values[_unpoisoned(name)] for name in covered}
            expected = NamedValues(expected.owner, {**expect.values, **again}, expected.store)
        strictness = Strictness(expect.exact, False, self.override, self.tolerances, expect.tolerances)
        return self._comparator.compare(expected, actual, strictness)

    def unexcused_between(self, left: StoredObservation, right: StoredObservation) -> list[Mismatch]:
        """The mismatches of two observations that nothing predicts of either."""
        return self._unexcused(self._unexcused(self.between(left, right).mismatches, left), right)

    def unexcused_against_expected(self, stored: StoredObservation) -> list[Mismatch]:
        """The mismatches with the expected values that nothing predicts of this binding or of all."""
        mismatches = self._unexcused(self.against_expected(stored).mismatches, stored)
        shared = self.predicted_of_all[stored]
        return [mismatch for mismatch in mismatches if not any(covers(each, mismatch) for each in shared)]

    def is_excused(self, stored: StoredObservation, name: str) -> bool:
        """Whether a prediction pins this value of the observation, so that it need not agree with any other."""
        seen, predicted = stored.observation, self.predicted[stored]
        if not predicted:
            return False
        if name not in seen.values and seen.outcome != "ok":
            # The predicted failure came first.
            return True
        names = {predicted_name for each in predicted for predicted_name in each.prediction.values}
        # A second session may repeat what was predicted of the first.
        in_first_session = name.removeprefix(labels.parse(name).variant)
        is_repeat = in_first_session in names and seen.values.get(name) == seen.values.get(in_first_session)
        return name in names or is_repeat

    @property
    def compared_values(self) -> set[str]:
        """The names of the values that two or more bindings gave, with no known difference to excuse them."""
        holders: dict[str, set[str]] = {}
        for stored in self.evidence.observations:
            for name in stored.observation.values:
                if not self.is_excused(stored, name):
                    holders.setdefault(name, set()).add(stored.binding)
        return {name for name, bindings in holders.items() if len(bindings) > 1}

    def met_an_expectation(self, stored: StoredObservation) -> bool:
        """Whether an observation with no fault ended as expected, and was held to an expected value if there is any."""
        expect = self.evidence.check.expect
        if expect is None or not self.ends_as_expected(stored.observation):
            return False
        held = expect.values.keys() - self.unbounded(stored)
        return not expect.values or any(not self.is_excused(stored, name) for name in held)

    def unbounded(self, stored: StoredObservation) -> list[str]:
        """The outputs that a prediction about all the bindings lets differ from the expected ones by any amount."""
        predictions = [each.prediction for each in self.predicted_of_all[stored]]
        return [name for prediction in predictions if prediction.within is None for name in prediction.departs]

    def ends_as_expected(self, seen: Observation) -> bool:
        """Whether it succeeded, or else failed just as the check says that it must."""
        expect = self.evidence.check.expect
        if expect is None or expect.failure is None:
            return seen.outcome == "ok"
        failure = expect.failure
        if seen.outcome != "error" or seen.stage != failure.stage or failure.fragment not in seen.message:
            return False
        return seen.code is not None if failure.code == ANY_CODE else seen.code == failure.code

    def end_alike(self, left: StoredObservation, right: StoredObservation) -> bool:
        """Whether two observations ended in the same way, and rejected the same inputs on the way."""
        first, second = left.observation, right.observation
        if unlike_rejections(first, second):
            return False
        # The second half is for an expected fragment that only one of two messages has.
        return same_ending(first, second) and self.ends_as_expected(first) == self.ends_as_expected(second)

    def agree(self, left: StoredObservation, right: StoredObservation) -> bool:
        """Whether two observations are the same in all that is not predicted of either."""
        if self.end_alike(left, right):
            if left.observation.placement != right.observation.placement:
                return False
        elif not self._ending_is_excused(left) and not self._ending_is_excused(right):
            return False
        return not self.unexcused_between(left, right)

    def is_right(self, stored: StoredObservation) -> bool:
        """Whether nothing that was expected speaks against the observation."""
        return self.ends_as_expected(stored.observation) and not self.unexcused_against_expected(stored)

    def _ending_is_excused(self, stored: StoredObservation) -> bool:
        return bool(self.predicted[stored]) and not self.ends_as_expected(stored.observation)

    def _unexcused(self, mismatches: Iterable[Mismatch], stored: StoredObservation) -> list[Mismatch]:
        return [mismatch for mismatch in mismatches if not self.is_excused(stored, mismatch.name)]


def covers(shared: EntryPrediction, mismatch: Mismatch) -> bool:
    """Whether a prediction about all the bindings allows this difference from the expected output."""
    prediction = shared.prediction
    if mismatch.name not in prediction.departs and _unpoisoned(mismatch.name) not in prediction.departs:
        return False
    if prediction.within is None:
        return True
    return mismatch.tensors is not None and mismatch.tensors.largest_error <= prediction.within


def _unpoisoned(name: str) -> str:
    return name.removeprefix(labels.POISONED)

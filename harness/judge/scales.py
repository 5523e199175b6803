"""Weighs the observations of one check against each other, and against its oracle."""

from collections.abc import Sequence

from ort_parity.core.expectations import ANY_CODE, Tolerances
from ort_parity.core.observation import Observation
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Comparison, Party
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.judge.explain.differences import describe
from ort_parity.judge.explain.tracing import in_graph_order, origin
from ort_parity.judge.explain.wording import summarise
from ort_parity.judge.findings import Difference

# Each costs a pass over its tensors, and the first few tell the story.
_MOST_DESCRIBED = 8


def same_ending(left: Observation, right: Observation) -> bool:
    return (left.outcome, left.stage, left.code) == (right.outcome, right.stage, right.code)


class Scales:
    def __init__(self, evidence: Evidence, tolerances: Tolerances, comparator: Comparator) -> None:
        self.check = evidence.check
        self.oracle = evidence.oracle()
        self._stated = (tolerances, evidence.check.terms.tolerances)
        self._comparator = comparator

    def between(self, left: Witness, right: Witness) -> Comparison:
        exact = (
            self.check.terms.platform == "cpu"
            and left.ort_version == right.ort_version
            and left.run.header.machine == right.run.header.machine
        )
        return self._comparator.compare(left.party(), right.party(), Strictness(exact, self._stated))

    def against_oracle(self, witness: Witness) -> Comparison:
        expect, party = self.check.expect, witness.party()
        if not expect or not self.oracle:
            return Comparison()
        if expect.partial:
            covered = {name: value for name, value in party.values.items() if name in expect.values}
            party = Party(party.name, covered, party.store)
        return self._comparator.compare(
            self.oracle, party, Strictness(expect.exact, (*self._stated, expect.tolerances))
        )

    def ends_as_expected(self, seen: Observation) -> bool:
        if not (failure := self.check.expect and self.check.expect.failure):
            return seen.outcome == "ok"
        right_code = seen.code is not None if failure.code == ANY_CODE else seen.code == failure.code
        return (
            (seen.outcome, seen.stage) == ("error", failure.stage) and right_code and failure.fragment in seen.message
        )

    def end_alike(self, left: Witness, right: Witness) -> bool:
        # The second half covers an expected fragment that only one of two errors has.
        first, second = left.observation, right.observation
        return same_ending(first, second) and self.ends_as_expected(first) == self.ends_as_expected(second)

    def agree(self, left: Witness, right: Witness) -> bool:
        placed_alike = left.observation.placement == right.observation.placement
        return self.end_alike(left, right) and placed_alike and not self.between(left, right).mismatches

    def is_right(self, witness: Witness) -> bool:
        return self.ends_as_expected(witness.observation) and not self.against_oracle(witness).mismatches

    def explain(
        self, comparison: Comparison, reference: Party, deviating: Sequence[Party], everyone: Sequence[Party]
    ) -> tuple[str, list[Difference]]:
        """A summary of the comparison's mismatches, and the first few in full."""
        mismatches = in_graph_order(comparison.mismatches, self.check.terms.producers)
        differences = []
        for mismatch in mismatches[:_MOST_DESCRIBED]:
            differences.append(describe(mismatch, reference, deviating, everyone))
            differences[-1].pattern = self._comparator.pattern(mismatch, reference, deviating[0])
        return origin(mismatches, self.check.terms.producers) + summarise(differences, len(mismatches)), differences

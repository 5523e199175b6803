"""Gives one check its verdict."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ort_parity.checks.expectations import ANY_CODE, Tolerances
from ort_parity.execute.observation import Observation
from ort_parity.judge.comparison import Comparator, Comparison, Party
from ort_parity.judge.differences import describe
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.judge.findings import FAILING, BindingResult, Difference, Finding, Verdict
from ort_parity.judge.gpu_rules import describe_placement, dropped_option, placement_difference, placement_fault
from ort_parity.judge.predictions import Forecast, Predictions, departure
from ort_parity.judge.tolerance import Strictness
from ort_parity.judge.vacuity import all_empty_or_nan
from ort_parity.judge.wording import ending, names, summarise

# Each costs a pass over its tensors, and the first few tell the story.
_MOST_DESCRIBED = 8


def judge(evidence: Evidence, predictions: Predictions, tolerances: Tolerances, comparator: Comparator) -> Finding:
    return _Trial(evidence, predictions, tolerances, comparator).finding()


class _Trial:
    def __init__(
        self, evidence: Evidence, predictions: Predictions, tolerances: Tolerances, comparator: Comparator
    ) -> None:
        self._evidence = evidence
        self._check = evidence.check
        self._predictions = predictions
        self._stated = (tolerances, evidence.check.terms.tolerances)
        self._comparator = comparator
        firsts = [first for first, *_ in evidence.witnesses.values()]
        self._witnesses = [first for first in firsts if first.observation.outcome != "not-run"]
        self._declined = [first for first in firsts if first.observation.outcome == "not-run"]

    def finding(self) -> Finding:
        finding = self._unstable() or self._judge_first_observations()
        if finding.verdict not in FAILING and self._evidence.lacking:
            return self._found("not-run", f"there is no observation from {names(self._evidence.lacking)}")
        return finding

    def _judge_first_observations(self) -> Finding:
        if not self._witnesses:
            excused, only = self._evidence.excused, self._check.terms.only
            reasons = [first.observation.message for first in self._declined]
            reasons += [excused[binding] for binding in (*only, *excused) if binding in excused]
            return self._found("not-run", reasons[0] if reasons else "no binding ran it")
        forecasts = {each.binding: self._predictions.about(self._evidence, each) for each in self._witnesses}
        rest = [witness for witness in self._witnesses if not forecasts[witness.binding]]
        for witness in self._witnesses:
            if forecasts[witness.binding] and (stale := self._stale(witness, forecasts[witness.binding], rest)):
                return stale
        if fault := self._disagreement(rest) or self._contradiction(rest) or self._gpu_fault(rest):
            return fault
        known = list({each.difference.id: each.difference for found in forecasts.values() for each in found}.values())
        if known:
            summary = "; ".join(f"{difference.binding}: {difference.reason}" for difference in known)
            departing = [binding for binding, found in forecasts.items() if found]
            return self._found("known", summary, known=[difference.id for difference in known], departing=departing)
        return self._agreement(rest)

    def _unstable(self) -> Finding | None:
        for first, *repeats in self._evidence.witnesses.values():
            for repeat in repeats:
                lead = f"{first.binding} disagrees with itself when run again"
                if not _same_ending(first.observation, repeat.observation):
                    then = f"first {ending(first.observation)}, then {ending(repeat.observation)}"
                    return self._found("unstable", f"{lead}: {then}", departing=[first.binding])
                if first.observation.placement != repeat.observation.placement:
                    moved = placement_difference(first.observation.placement, repeat.observation.placement)
                    return self._found("unstable", f"{lead}: {moved}", departing=[first.binding])
                pair = [first.party(), repeat.party(f"{first.binding} again")]
                if (comparison := self._between(first, repeat)).mismatches:
                    differences = self._describe(comparison, pair[0], pair[1:], pair)
                    summary = f"{lead}: {summarise(differences, comparison)}"
                    return self._found("unstable", summary, differences, departing=[first.binding])
        return None

    def _stale(self, witness: Witness, forecasts: list[Forecast], rest: Sequence[Witness]) -> Finding | None:
        problems = [(each, departure(each.prediction, witness)) for each in forecasts]
        problems.append((forecasts[0], self._beyond_prediction(witness, forecasts, rest)))
        for forecast, problem in problems:
            if problem:
                summary = (
                    f"the known difference {forecast.difference.id!r} is stale: for {witness.binding} it {problem}"
                )
                return self._found("wrong", summary, known=[forecast.difference.id], departing=[witness.binding])
        return None

    def _beyond_prediction(self, witness: Witness, forecasts: list[Forecast], rest: Sequence[Witness]) -> str | None:
        """A prediction excuses only what it names, and only if that is a difference at all."""
        if self._check.expect and not (self._check.expect.partial and rest):
            whole = self._against_oracle(witness)
            ends_alike = self._ends_as_expected(witness.observation)
        elif rest:
            whole = self._between(rest[0], witness)
            ends_alike = _same_ending(rest[0].observation, witness.observation)
        else:
            return None
        if ends_alike and not whole.mismatches:
            return "predicts a difference, but there is none"
        excused = {name for each in forecasts for name in each.prediction.values}
        seen = witness.observation
        for name in (mismatch.path[0] for mismatch in whole.mismatches):
            if name not in excused and (seen.outcome == "ok" or name in seen.values):
                return f"does not predict that {name} differs too"
        return None

    def _disagreement(self, witnesses: Sequence[Witness]) -> Finding | None:
        pairs = [(left, right) for left, right in combinations(witnesses, 2) if not self._agree(left, right)]
        if not pairs:
            return None
        # The reference is whoever is right, or else has most company.
        reference = max(
            witnesses,
            key=lambda each: (self._is_right(each), -sum(each is left or each is right for left, right in pairs)),
        )
        if all(self._agree(reference, other) for other in witnesses):
            # Both of the others are within tolerance of it, but not of each other.
            reference = pairs[0][0]
        suspects = [other for other in witnesses if not self._agree(reference, other)]
        peers = [each.binding for each in witnesses if each not in suspects]
        phrases, differences = [], []
        for camp in _camps(suspects):
            who = names([each.binding for each in camp])
            if self._end_alike(reference, camp[0]) and reference.observation.placement != camp[0].observation.placement:
                moved = placement_difference(reference.observation.placement, camp[0].observation.placement)
                phrases.append(f"{who} placed nodes unlike {names(peers)}: {moved}")
            elif self._end_alike(reference, camp[0]):
                comparison = self._between(reference, camp[0])
                found = self._describe(comparison, reference.party(), [each.party() for each in camp], self._everyone())
                differences += found
                phrases.append(f"{who} against {names(peers)}: {summarise(found, comparison)}")
            else:
                phrases.append(f"{who} {ending(camp[0].observation)}; {names(peers)} {ending(reference.observation)}")
        causes = list(self._predictions.causes(self._evidence, suspects))
        return self._found(
            "differ",
            "; ".join(phrases),
            differences,
            departing=[suspect.binding for suspect in suspects],
            known=[cause.id for cause in causes],
            explanation=" ".join(f"{cause.reason} {cause.avoid}".strip() for cause in causes),
        )

    def _contradiction(self, witnesses: Sequence[Witness]) -> Finding | None:
        """The witnesses agree with each other."""
        bindings = [each.binding for each in witnesses]
        who = names(bindings)
        for witness in witnesses:
            seen, oracle = witness.observation, self._evidence.oracle()
            if not self._ends_as_expected(seen):
                if self._check.terms.generated_inputs and (seen.outcome, seen.stage) == ("error", "run"):
                    return self._vacuous(f"{who} rejected the generated inputs: {seen.message}")
                wanted = self._check.expect and self._check.expect.failure
                expected = (
                    f"{wanted.code or 'an error'} at {wanted.stage}, with {wanted.fragment!r}" if wanted else "success"
                )
                return self._found("wrong", f"{who} {ending(seen)}; expected {expected}", departing=bindings)
            if oracle and (comparison := self._against_oracle(witness)).mismatches:
                differences = self._describe(comparison, oracle, [each.party() for each in witnesses], self._everyone())
                summary = f"{who} against the oracle: {summarise(differences, comparison)}"
                return self._found("wrong", summary, differences, departing=bindings)
        return None

    def _gpu_fault(self, witnesses: Sequence[Witness]) -> Finding | None:
        """The witnesses agree with each other, and with any oracle."""
        terms = self._check.terms
        if dropped := dropped_option(terms.options, witnesses):
            return self._found("differ", dropped[1], departing=dropped[0])
        # Those that a known difference covers must have used the GPU too.
        for seen in (each.observation for each in self._witnesses if each.observation.outcome == "ok"):
            if terms.placement and (fault := placement_fault(terms.placement, seen.placement)):
                return self._found("wrong", fault, departing=[each.binding for each in self._witnesses])
        return None

    def _agreement(self, witnesses: Sequence[Witness]) -> Finding:
        first, expect = witnesses[0], self._check.expect
        if self._declined:
            return self._found("not-run", self._declined[0].observation.message)
        if self._check.terms.generated_inputs and all_empty_or_nan(
            first.observation.values.values(), first.run.tensors
        ):
            return self._vacuous("with the generated inputs, every output is empty or NaN")
        if len(witnesses) == 1 and not expect:
            return self._found("recorded", f"only {first.binding} ran, and there is no oracle")
        bits_equal = all(self._between(left, right).bits_equal for left, right in combinations(witnesses, 2))
        who = names([each.binding for each in witnesses])
        if expect and expect.failure:
            summary = f"{who} refused as expected, with {first.observation.code or 'an error'}"
        elif len(witnesses) == 1:
            summary = f"{who} agrees with the oracle"
            bits_equal = self._against_oracle(first).bits_equal
        else:
            summary = f"{who} agree {'bit for bit' if bits_equal else 'within tolerance, though not bit for bit'}"
            if expect:
                same_bits = all(self._against_oracle(each).bits_equal for each in witnesses)
                summary += ", and with the oracle" + ("" if same_bits else " within tolerance")
        if first.observation.placement:
            summary += f"; {describe_placement(first.observation.placement)}"
        if self._check.terms.only:
            summary += f" (a route of {names(self._check.terms.only)} only)"
        return self._found("match", summary, bits_equal=bits_equal)

    def _vacuous(self, problem: str) -> Finding:
        return self._found("not-run", problem, inputs_at_fault=True)

    def _agree(self, left: Witness, right: Witness) -> bool:
        placed_alike = left.observation.placement == right.observation.placement
        return self._end_alike(left, right) and placed_alike and not self._between(left, right).mismatches

    def _end_alike(self, left: Witness, right: Witness) -> bool:
        # The second half covers an expected fragment that only one of two errors has.
        first, second = left.observation, right.observation
        return _same_ending(first, second) and self._ends_as_expected(first) == self._ends_as_expected(second)

    def _is_right(self, witness: Witness) -> bool:
        return self._ends_as_expected(witness.observation) and not self._against_oracle(witness).mismatches

    def _ends_as_expected(self, seen: Observation) -> bool:
        if not (failure := self._check.expect and self._check.expect.failure):
            return seen.outcome == "ok"
        right_code = seen.code is not None if failure.code == ANY_CODE else seen.code == failure.code
        return (
            (seen.outcome, seen.stage) == ("error", failure.stage) and right_code and failure.fragment in seen.message
        )

    def _between(self, left: Witness, right: Witness) -> Comparison:
        exact = (
            self._check.terms.platform == "cpu"
            and left.ort_version == right.ort_version
            and left.run.header.machine == right.run.header.machine
        )
        return self._comparator.compare(left.party(), right.party(), Strictness(exact, self._stated))

    def _against_oracle(self, witness: Witness) -> Comparison:
        expect, oracle, party = self._check.expect, self._evidence.oracle(), witness.party()
        if not expect or not oracle:
            return Comparison()
        if expect.partial:
            party = Party(
                party.name, {name: each for name, each in party.values.items() if name in oracle.values}, party.store
            )
        return self._comparator.compare(oracle, party, Strictness(expect.exact, (*self._stated, expect.tolerances)))

    def _everyone(self) -> list[Party]:
        return [*(each.party() for each in self._witnesses), *filter(None, [self._evidence.oracle()])]

    @staticmethod
    def _describe(
        comparison: Comparison, reference: Party, deviating: Sequence[Party], everyone: Sequence[Party]
    ) -> list[Difference]:
        return [describe(each, reference, deviating, everyone) for each in comparison.mismatches[:_MOST_DESCRIBED]]

    def _found(self, verdict: Verdict, summary: str, differences: Sequence[Difference] = (), **more: Any) -> Finding:
        results = {binding: BindingResult("not-run", message=why) for binding, why in self._evidence.excused.items()}
        results |= dict.fromkeys(
            self._evidence.lacking, BindingResult("not-run", message="no observation was recorded")
        )
        for binding, (first, *_) in self._evidence.witnesses.items():
            seen, log = first.observation, first.run.read_log(first.entry.log) if verdict in FAILING else ""
            results[binding] = BindingResult(
                seen.outcome, seen.stage, seen.code, seen.message, first.entry.seconds, log, seen.placement
            )
        return Finding(
            id=self._check.id,
            verdict=verdict,
            summary=" ".join(summary.split()),
            bindings=results,
            provider=self._check.terms.provider,
            differences=list(differences),
            **more,
        )


def _same_ending(left: Observation, right: Observation) -> bool:
    return (left.outcome, left.stage, left.code) == (right.outcome, right.stage, right.code)


def _camps(witnesses: Sequence[Witness]) -> list[list[Witness]]:
    """Groups the witnesses that did exactly the same."""
    camps: list[list[Witness]] = []
    for witness in witnesses:
        seen = witness.observation
        alike = (
            camp
            for camp in camps
            if _same_ending(camp[0].observation, seen)
            and (camp[0].observation.values, camp[0].observation.placement) == (seen.values, seen.placement)
        )
        if camp := next(alike, None):
            camp.append(witness)
        else:
            camps.append([witness])
    return camps

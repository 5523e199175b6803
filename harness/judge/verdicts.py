"""Gives one check its verdict. `match` is reached only when every other verdict has been ruled out."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ort_parity.core import labels
from ort_parity.core.wording import names
from ort_parity.judge import disagreement
from ort_parity.judge.disagreement import Dispute
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.judge.explain.wording import ending, refusal
from ort_parity.judge.findings import FAILING, Finding, ReportedObservation, Verdict
from ort_parity.judge.gpu_rules import describe_placement, dropped_option, placement_fault
from ort_parity.judge.leaks import leak_per_run
from ort_parity.judge.predictions import Forecast, Predictions
from ort_parity.judge.scales import Scales
from ort_parity.judge.staleness import beyond_prediction, departure, shared_departure
from ort_parity.judge.vacuity import all_empty_or_nan


def judge(evidence: Evidence, predictions: Predictions, scales: Scales) -> Finding:
    return _Trial(evidence, predictions, scales).finding()


class _Trial:
    def __init__(self, evidence: Evidence, predictions: Predictions, scales: Scales) -> None:
        self._evidence = evidence
        self._predictions = predictions
        self._scales = scales
        self._expect, self._terms = evidence.check.expect, evidence.check.terms
        firsts = [first for first, *_ in evidence.witnesses.values()]
        self._witnesses = [first for first in firsts if first.observation.outcome != "not-run"]
        self._declined = [first for first in firsts if first.observation.outcome == "not-run"]
        soaks = {each.binding: each.observation.costs.memory for each in self._witnesses if each.observation.costs}
        self._leaks = {binding: size for binding, memory in soaks.items() if (size := leak_per_run(memory))}
        self._everyone = [*(each.party() for each in self._witnesses), *filter(None, [scales.oracle])]

    def finding(self) -> Finding:
        finding = self._unstable() or self._judge_first_observations()
        if finding.verdict not in FAILING and self._evidence.lacking:
            return self._found("not-run", f"there is no observation from {names(self._evidence.lacking)}")
        return finding

    def _unstable(self) -> Finding | None:
        for first, *repeats in self._evidence.witnesses.values():
            for repeat in repeats:
                if dispute := disagreement.with_itself(self._scales, first, repeat):
                    return self._disputed("unstable", dispute)
        return None

    def _judge_first_observations(self) -> Finding:
        if not self._witnesses:
            return self._nobody_ran()
        forecasts = {each.binding: self._predictions.about(self._evidence, each) for each in self._witnesses}
        rest = [witness for witness in self._witnesses if not forecasts[witness.binding]]
        for witness in self._witnesses:
            if forecasts[witness.binding] and (stale := self._stale(witness, forecasts[witness.binding], rest)):
                return stale
        if dispute := disagreement.among(self._scales, rest, self._everyone):
            causes = list(self._predictions.causes(self._evidence, dispute.suspects))
            explanation = " ".join(f"{cause.reason} {cause.avoid}".strip() for cause in causes)
            return self._disputed("differ", dispute, known=[cause.id for cause in causes], explanation=explanation)
        shared = (
            self._predictions.about_all(self._evidence, rest[0]) if rest and rest[0].observation.outcome == "ok" else []
        )
        for forecast in shared:
            if problem := shared_departure(self._scales, forecast.prediction, rest[0]):
                return self._stale_entry(forecast, problem, rest)
        if fault := (None if shared else self._contradiction(rest)) or self._gpu_fault(rest) or self._leak():
            return fault
        known = {each.difference.id: each.difference for found in (*forecasts.values(), shared) for each in found}
        if not known:
            return self._agreement(rest)
        summary = " ".join(f"{difference.binding}: {difference.reason}" for difference in known.values())
        departing = [binding for binding, found in forecasts.items() if found or shared]
        return self._found("known", summary, known=list(known), departing=departing)

    def _nobody_ran(self) -> Finding:
        excused = self._evidence.excused
        reasons = [first.observation.message for first in self._declined]
        reasons += [excused[binding] for binding in (*self._terms.only, *excused) if binding in excused]
        return self._found("not-run", reasons[0] if reasons else "no binding ran it")

    def _stale(self, witness: Witness, forecasts: list[Forecast], rest: Sequence[Witness]) -> Finding | None:
        for forecast in forecasts:
            if problem := departure(forecast.prediction, witness):
                return self._stale_entry(forecast, problem, [witness])
        problem = beyond_prediction(self._scales, [each.prediction for each in forecasts], witness, rest)
        return self._stale_entry(forecasts[0], problem, [witness]) if problem else None

    def _stale_entry(self, forecast: Forecast, problem: str, witnesses: Sequence[Witness]) -> Finding:
        id, who = forecast.difference.id, names([each.binding for each in witnesses])
        dispute = Dispute(f"the known difference {id!r} is stale: for {who} it {problem}", list(witnesses))
        return self._disputed("wrong", dispute, known=[id])

    def _contradiction(self, witnesses: list[Witness]) -> Finding | None:
        """The witnesses agree with each other."""
        who = names([each.binding for each in witnesses])
        for witness in witnesses:
            seen, oracle = witness.observation, self._scales.oracle
            if not self._scales.ends_as_expected(seen):
                if self._terms.generated_inputs and (seen.outcome, seen.stage) == ("error", "run") and not seen.values:
                    return self._vacuous(f"{who} rejected the generated inputs: {seen.message}")
                if self._terms.standard_case and seen.outcome == "error" and seen.code:
                    return self._found("not-run", f"ONNX Runtime refuses it: {refusal(seen)}")
                wanted = self._expect and self._expect.failure
                expected = (
                    f"{wanted.code or 'an error'} at {wanted.stage}, with {wanted.fragment!r}" if wanted else "success"
                )
                return self._disputed("wrong", Dispute(f"{who} {ending(seen)}; expected {expected}", witnesses))
            if oracle and (comparison := self._scales.against_oracle(witness)).mismatches:
                parties = [witness.party(), *(each.party() for each in witnesses if each is not witness)]
                words, differences = self._scales.explain(comparison, oracle, parties, self._everyone)
                if self._terms.generated_inputs:
                    words += " (the inputs were generated: outputs from another tool need --load-inputs too)"
                return self._disputed("wrong", Dispute(f"{who} against the oracle: {words}", witnesses, differences))
        return None

    def _gpu_fault(self, witnesses: Sequence[Witness]) -> Finding | None:
        """The witnesses agree with each other, and with any oracle."""
        if dropped := dropped_option(self._terms.options, witnesses):
            return self._found("differ", dropped[1], departing=dropped[0])
        # Those that a known difference covers must have used the GPU too.
        for seen in (each.observation for each in self._witnesses if each.observation.outcome == "ok"):
            if self._terms.placement and (fault := placement_fault(self._terms.placement, seen.placement)):
                return self._disputed("wrong", Dispute(fault, self._witnesses))
        return None

    def _leak(self) -> Finding | None:
        if not (leaks := self._leaks):
            return None
        summary = "; ".join(f"{binding} leaks {size:,} bytes a run" for binding, size in leaks.items())
        return self._found("wrong" if len(leaks) == len(self._witnesses) else "differ", summary, departing=list(leaks))

    def _agreement(self, witnesses: Sequence[Witness]) -> Finding:
        first, scales = witnesses[0], self._scales
        if self._declined:
            return self._found("not-run", self._declined[0].observation.message)
        if self._terms.generated_inputs and self._proves_nothing(first):
            return self._vacuous("with the generated inputs, every output is empty or NaN")
        if len(witnesses) == 1 and not self._expect:
            return self._found("recorded", f"only {first.binding} ran, and there is no oracle")
        bits_equal = all(scales.between(left, right).bits_equal for left, right in combinations(witnesses, 2))
        oracles_bits = all(scales.against_oracle(each).bits_equal for each in witnesses)
        with_oracle = "with the oracle" + " within tolerance" * (not oracles_bits)
        who = names([each.binding for each in witnesses])
        if self._expect and self._expect.failure:
            summary = f"{who} refused as expected, with {first.observation.code or 'an error'}"
        elif len(witnesses) == 1:
            summary, bits_equal = f"{who} agrees {with_oracle}", oracles_bits
        else:
            summary = f"{who} agree {'bit for bit' if bits_equal else 'within tolerance, though not bit for bit'}"
            summary += f", and {with_oracle}" * bool(self._expect)
        if first.observation.placement:
            summary += f"; {describe_placement(first.observation.placement)}"
        if self._terms.only:
            summary += f" (a route of {names(self._terms.only)} only)"
        return self._found("match", summary, bits_equal=bits_equal)

    def _proves_nothing(self, witness: Witness) -> bool:
        # Exposed tensors do not count: a Shape node's is never NaN.
        variant = labels.UNEXPOSED if self._terms.producers else ""
        outputs = (value for name, value in witness.observation.values.items() if labels.parse(name).variant == variant)
        return all_empty_or_nan(outputs, witness.run.tensors)

    def _vacuous(self, problem: str) -> Finding:
        return self._found("not-run", problem, inputs_at_fault=True)

    def _disputed(self, verdict: Verdict, dispute: Dispute, **more: Any) -> Finding:
        departing = [suspect.binding for suspect in dispute.suspects]
        return self._found(verdict, dispute.summary, differences=list(dispute.differences), departing=departing, **more)

    def _found(self, verdict: Verdict, summary: str, **more: Any) -> Finding:
        results = {
            binding: ReportedObservation("not-run", message=why) for binding, why in self._evidence.excused.items()
        }
        results |= dict.fromkeys(
            self._evidence.lacking, ReportedObservation("not-run", message="no observation was recorded")
        )
        for binding, (first, *_) in self._evidence.witnesses.items():
            seen, log = first.observation, first.run.read_log(first.entry.log) if verdict in FAILING else ""
            results[binding] = ReportedObservation(
                seen.outcome, seen.stage, seen.code, seen.message, first.entry.seconds, log, seen.placement, seen.costs
            )
        return Finding(
            id=self._evidence.check.id,
            verdict=verdict,
            summary=" ".join(summary.split()),
            bindings=results,
            provider=self._terms.provider,
            leaks=self._leaks,
            **more,
        )

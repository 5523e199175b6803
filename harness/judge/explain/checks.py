"""Turns a judged check into the report's finding."""

import shlex
from collections.abc import Sequence
from itertools import combinations
from typing import assert_never

from ort_parity.bindings import declaration
from ort_parity.core import labels
from ort_parity.core.expectations import ANY_OUTPUT, Tolerances, spell_tolerances
from ort_parity.core.known import KnownDifference
from ort_parity.core.wording import names
from ort_parity.errors import listing
from ort_parity.judge import faults
from ort_parity.judge.evidence import Evidence
from ort_parity.judge.explain import wording
from ort_parity.judge.explain.causes import explanation_of, known_causes
from ort_parity.judge.explain.deployment import Deployment
from ort_parity.judge.explain.failures import describe_fault, first_of_each_binding
from ort_parity.judge.explain.inputs import inputs_used, not_reached, still_outputs
from ort_parity.judge.explain.wording import who
from ort_parity.judge.findings import Finding, ReportedObservation
from ort_parity.judge.predictions import Predictions
from ort_parity.judge.providers import read_back
from ort_parity.judge.verdicts import JudgedCheck, Obstacle, outputs_not_expected


def finding_of(check: JudgedCheck, predictions: Predictions) -> tuple[Finding, list[KnownDifference]]:
    """The finding, and the known differences that it cites."""
    evidence = check.evidence
    finding = Finding(
        id=evidence.check.id,
        verdict=check.verdict,
        summary="",
        bindings=_observations(check),
        provider=evidence.check.terms.provider,
        departing=check.departing,
        inputs_at_fault=check.inputs_at_fault,
    )
    cited = []
    if check.faults:
        cited = _describe_failure(finding, check, predictions)
    elif check.obstacle:
        finding.summary = why_not_run(check, check.obstacle)
        cited = known_causes(check, predictions)
        finding.explanation = explanation_of(cited)
        # No format shows the explanation of a check that did not fail.
        if cited:
            finding.summary = f"{finding.summary.rstrip('.')}. Known cause: {finding.explanation}"
    elif check.verdict == "known":
        cited = check.known
        finding.summary = known_summary(check)
        finding.not_compared = _not_compared(check)
    else:
        _describe_agreement(finding, check)
    _describe_inputs(finding, check)
    _describe_deployment(finding, check)
    finding.summary = " ".join(finding.summary.split())
    finding.known = [entry.id for entry in cited]
    if check.verdict != "match" and evidence.run.header.command:
        finding.command = shlex.join([*evidence.run.header.command, "-k", finding.id])
    return finding, cited


def tolerances_in_force(checks: Sequence[JudgedCheck]) -> list[str]:
    """Those that the judging command stated, and those of the runs that it left in force."""
    spelt: set[str] = set()
    for check in checks:
        override = check.comparer.override
        spelt.update(spell_tolerances(override))
        for stated in check.comparer.tolerances:
            in_force = [
                {name: value for name, value in table.items() if name not in over and ANY_OUTPUT not in over}
                for table, over in ((stated.atol, override.atol), (stated.rtol, override.rtol))
            ]
            spelt.update(spell_tolerances(Tolerances(*in_force)))
        states_some = {stated != Tolerances() for stated in check.comparer.tolerances}
        if states_some == {True, False} and override == Tolerances():
            spelt.add("the default in another run")
    return sorted(spelt)


def known_summary(check: JudgedCheck) -> str:
    """The reasons of the known differences that cover the check."""
    return " ".join(f"{entry.binding}: {entry.reason}" for entry in check.known)


def why_not_run(check: JudgedCheck, obstacle: Obstacle) -> str:
    """The summary of a check that shows nothing."""
    evidence = check.evidence
    unpredicted = [stored for stored in evidence.observations if not check.comparer.predicted[stored]]
    match obstacle:
        case "lacks-observations":
            return f"there is no observation from {names(evidence.lacking)}"
        case "nobody-ran" | "declined":
            reasons = [stored.observation.message for stored in evidence.declined]
            # That a binding lacks the route is the least telling reason.
            in_turn = (*evidence.check.terms.only, *evidence.absent)
            reasons += [evidence.absent[binding] for binding in in_turn if binding in evidence.absent]
            return reasons[0]
        case "inputs-rejected":
            return f"{who(unpredicted)} rejected the generated inputs: {unpredicted[0].observation.message}"
        case "out-of-memory":
            return f"{who(unpredicted)} ran out of memory"
        case "case-refused":
            return f"ONNX Runtime refuses it: {wording.refusal(unpredicted[0].observation)}"
        case "lacks-locale":
            return "this machine lacks a locale that the model needs"
        case "outputs-still":
            assert check.exercise
            return f"no output that depends on an input showed anything: {'; '.join(still_outputs(check.exercise))}"
        case "no-values":
            return "there was no output to compare"
    assert_never(obstacle)


def _observations(check: JudgedCheck) -> dict[str, ReportedObservation]:
    evidence = check.evidence
    reported = {binding: ReportedObservation("not-run", message=why) for binding, why in evidence.absent.items()}
    for binding in evidence.lacking:
        reported[binding] = ReportedObservation("not-run", message="no observation was recorded")
    suspects = check.faults[0].suspects if check.faults else []
    for stored in first_of_each_binding([*suspects, *evidence.observations, *evidence.declined]):
        seen = stored.observation
        log = stored.run.read_log(stored.line.log) if check.faults else ""
        reported[stored.binding] = ReportedObservation(
            seen.outcome, seen.stage, seen.code, seen.message, stored.line.seconds, log, seen.placement, seen.costs
        )
    return reported


def _describe_failure(finding: Finding, check: JudgedCheck, predictions: Predictions) -> list[KnownDifference]:
    fault = check.faults[0]
    finding.summary, finding.differences = describe_fault(check, fault)
    for other in check.faults:
        if isinstance(other, faults.Leak):
            finding.leaks = other.bytes_a_run
    if isinstance(fault, faults.MissedPrediction | faults.NeedlessPrediction | faults.IncompletePrediction):
        return [fault.predicted.entry]
    causes = known_causes(check, predictions)
    finding.explanation = explanation_of(causes)
    return causes


def _describe_inputs(finding: Finding, check: JudgedCheck) -> None:
    exercise = check.exercise
    if not exercise or not exercise.feeds or not check.evidence.observations:
        return
    was_judged = check.verdict in ("match", "known", "recorded")
    finding.inputs = inputs_used(
        exercise, check.evidence.run, with_reach=was_judged or check.obstacle == "outputs-still"
    )
    notes = list(not_reached(exercise)) if was_judged else []
    if notes:
        finding.not_compared = [*finding.not_compared, *notes]
        finding.summary = "; ".join([finding.summary.rstrip("."), *notes])


def _describe_deployment(finding: Finding, check: JudgedCheck) -> None:
    deployment = Deployment(check.evidence)
    notes = list(deployment.unlike_parts())
    if check.passes:
        notes += deployment.limits_of_a_pass()
    # Every format shows these, and some show no summary of a pass, or only the start of a long one.
    finding.not_compared = [*finding.not_compared, *notes]
    phrases = [*deployment.remedies(), *deployment.routes_taken(), *notes]
    if phrases:
        finding.summary = "; ".join([finding.summary.rstrip("."), *phrases])


def _describe_agreement(finding: Finding, check: JudgedCheck) -> None:
    evidence, comparer = check.evidence, check.comparer
    observations, expect = evidence.observations, evidence.check.expect
    everyone = who(observations)
    if check.verdict == "recorded" and not expect:
        finding.summary = f"only {everyone} ran, and there is no expected output"
        return
    same_bits = all(comparer.between(left, right).bits_equal for left, right in combinations(observations, 2))
    expected_bits = all(comparer.against_expected(stored).bits_equal for stored in observations)
    with_expected = f"with {_expected_outputs(evidence)}"
    if not expected_bits:
        with_expected += " within tolerance"
    if expect and expect.failure:
        summary = f"{everyone} refused as expected, with {observations[0].observation.code or 'an error'}"
    elif len(evidence.bindings) == 1:
        summary, same_bits = f"{everyone} agrees {with_expected}", expected_bits
    else:
        summary = f"{everyone} agree {'bit for bit' if same_bits else 'within tolerance, though not bit for bit'}"
        if expect:
            summary += f", and {with_expected}"
    if observations[0].observation.placement:
        summary += f"; {wording.placement(observations[0].observation.placement)}"
    if evidence.check.terms.only:
        summary += f" (a route of {names(evidence.check.terms.only)} only)"
    finding.not_compared = _not_compared(check)
    finding.summary = "; ".join([summary, *finding.not_compared])
    if check.verdict == "match":
        finding.bits_equal = same_bits


def _expected_outputs(evidence: Evidence) -> str:
    expect = evidence.check.expect
    if expect and outputs_not_expected(evidence):
        return f"the expected {_output_names(list(expect.values))}"
    return "the expected output"


def _not_compared(check: JudgedCheck) -> list[str]:
    evidence = check.evidence
    notes = []
    uncovered = outputs_not_expected(evidence)
    if uncovered and evidence.check.expect:
        notes.append(f"there is no expected value for {_output_names(uncovered)}")
    if uncovered and check.verdict == "known":
        compared = check.comparer.compared_values
        alone = [name for name in uncovered if name not in compared]
        if alone:
            notes.append(f"the known difference leaves no two bindings to compare {_output_names(alone)} in")
    unbounded = [name for stored in evidence.observations for name in check.comparer.unbounded(stored)]
    if unbounded:
        notes.append(f"the known difference lets {_output_names(unbounded)} be any distance from the expected output")
    if evidence.check.terms.producers and len(evidence.bindings) == 1:
        notes.append("no other binding ran to compare the inner tensors with")
    for option in evidence.check.terms.given_options:
        silent = [stored for stored in evidence.observations if read_back(option, stored) is None]
        omitting = [stored for stored in silent if option.key in declaration(stored.binding).options_not_read_back]
        if omitting or len(silent) == len(evidence.observations):
            notes.append(f"{option.key} is not read back by {who(silent)}, so nothing shows that it was kept there")
    return notes


def _output_names(value_names: list[str]) -> str:
    return listing(dict.fromkeys(labels.parse(name).output for name in value_names))

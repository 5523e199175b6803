"""Puts a check's fault into words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import assert_never

from ort_parity.bindings import declaration
from ort_parity.core import labels
from ort_parity.core.observation import Observation
from ort_parity.core.wording import counted, names
from ort_parity.errors import listing
from ort_parity.judge import faults
from ort_parity.judge.comparability import same_ending
from ort_parity.judge.compare.spelling import MISSING
from ort_parity.judge.compare.values import Comparison, Mismatch, NamedValues
from ort_parity.judge.evidence import StoredObservation, bindings_of
from ort_parity.judge.explain import wording
from ort_parity.judge.explain.advice import advise_atol
from ort_parity.judge.explain.differences import describe, summarise
from ort_parity.judge.explain.inputs import cause_of, iteration_named
from ort_parity.judge.explain.tracing import first_of_each_output, in_graph_order, origin
from ort_parity.judge.explain.wording import ending, who
from ort_parity.judge.findings import Difference
from ort_parity.judge.predictions import Miss
from ort_parity.judge.providers import read_back, stranded_ops
from ort_parity.judge.rejections import disputed_iterations, rejections_of, unlike_rejections
from ort_parity.judge.verdicts import JudgedCheck

# Each costs a pass over its tensors, and the first few tell the story.
_MOST_DESCRIBED = 8


class _ValueDifferences:
    """How some observations' values differ from a reference. Its sentence is made last, once any advice is in."""

    def __init__(
        self,
        check: JudgedCheck,
        mismatches: Sequence[Mismatch],
        reference: NamedValues,
        deviating: Sequence[NamedValues],
        everyone: Sequence[NamedValues],
    ) -> None:
        producers = check.evidence.check.terms.producers
        ordered = in_graph_order(mismatches, producers)
        described = first_of_each_output(ordered)[:_MOST_DESCRIBED]
        self.differences = [describe(each, reference, deviating, everyone) for each in described]
        self._origin = origin(ordered[0], producers)
        self._others = len(ordered) - 1
        self._iteration = labels.parse(ordered[0].name).iteration
        self._purposes = check.purposes

    def __str__(self) -> str:
        summary = summarise(self.differences[0], self._others)
        if len(self._purposes) < 2:
            return self._origin + summary
        summary = summary.replace(labels.prefix(labels.MAIN, self._iteration, len(self._purposes)), "", 1)
        return f"{self._origin}on {iteration_named(self._purposes, self._iteration)}, {summary}"


def describe_fault(check: JudgedCheck, fault: faults.Fault) -> tuple[str, list[Difference]]:
    """A summary of the fault, and the first few values that show it."""
    match fault:
        case faults.Instability():
            return _instability(check, fault)
        case faults.Disagreement():
            return _disagreement(check, fault)
        case faults.UnexpectedValues():
            return _unexpected_values(check, fault)
        case faults.MissedPrediction() | faults.NeedlessPrediction() | faults.IncompletePrediction():
            entry = fault.predicted.entry.id
            return f"the known difference {entry!r} is stale: for {who(fault.suspects)} it {_staleness(fault)}", []
        case faults.UnexpectedEnding():
            return _unexpected_ending(check, fault), []
        case faults.OverwrittenInput():
            return _overwritten_input(fault), []
        case faults.DroppedOption():
            return _dropped_option(check, fault), []
        case faults.Misplacement():
            return _misplacement(fault), []
        case faults.Leak():
            return "; ".join(f"{binding} leaks {size:,} bytes a run" for binding, size in fault.bytes_a_run.items()), []
    assert_never(fault)


def first_of_each_binding(observations: Sequence[StoredObservation]) -> list[StoredObservation]:
    """One observation for each binding, in the usual order."""
    firsts = {stored.binding: stored for stored in reversed(observations)}
    return [firsts[binding] for binding in bindings_of(list(observations))]


def _everyone(check: JudgedCheck, involved: Sequence[StoredObservation]) -> list[NamedValues]:
    """Each binding's values and the expected ones. Where a binding ran more than once, the time that is involved."""
    evidence = check.evidence
    sides = [stored.values for stored in first_of_each_binding([*involved, *evidence.observations])]
    return [*sides, evidence.expected] if evidence.expected else sides


def _instability(check: JudgedCheck, fault: faults.Instability) -> tuple[str, list[Difference]]:
    first, again = fault.suspects[0], fault.again
    lead = f"{first.binding} disagrees with itself when run again"
    if len(bindings_of(fault.suspects)) > 1:
        lead = f"{who(fault.suspects)} each disagree with themselves when run again; in {first.binding}"
    before, after = first.observation, again.observation
    if _differ_in_rejections(before, after):
        return f"{lead}: {_rejection_difference(check, ('first it', before), ('then it', after))}", []
    if not check.comparer.end_alike(first, again):
        return f"{lead}: first it {ending(before)}, then it {ending(after)}", []
    if before.placement != after.placement:
        return f"{lead}: {wording.placement_difference(before, after)}", []
    pair = [first.values, replace(again.values, owner=f"{again.binding} again")]
    values = _ValueDifferences(check, check.comparer.between(first, again).mismatches, pair[0], pair[1:], pair)
    return f"{lead}: {values}{wording.thread_hint(first, again)}", values.differences


def _disagreement(check: JudgedCheck, fault: faults.Disagreement) -> tuple[str, list[Difference]]:
    comparer, reference = check.comparer, fault.reference
    suspects = first_of_each_binding(fault.suspects)
    blamed = bindings_of(suspects)
    peers = who(
        stored
        for stored in check.evidence.observations
        if stored.binding not in blamed and same_ending(stored.observation, reference.observation)
    )
    everyone = _everyone(check, [reference, *suspects])
    phrases: list[tuple[str, _ValueDifferences | str, str]] = []
    differences: list[Difference] = []
    for group in _alike(suspects):
        first = group[0]
        mismatches = comparer.unexcused_between(reference, first)
        ends_alike = comparer.end_alike(reference, first)
        if _differ_in_rejections(reference.observation, first.observation):
            sides = (who(group), first.observation), (peers or reference.binding, reference.observation)
            phrases.append(("", _rejection_difference(check, *sides), ""))
        elif not ends_alike and not (mismatches and (comparer.predicted[reference] or comparer.predicted[first])):
            phrases.append((f"{who(group)} {ending(first.observation)}; {peers} ", ending(reference.observation), ""))
        elif ends_alike and reference.observation.placement != first.observation.placement:
            moved = wording.placement_difference(reference.observation, first.observation)
            phrases.append((f"{who(group)} placed nodes unlike {peers}: ", moved, ""))
        else:
            values = _ValueDifferences(check, mismatches, reference.values, [each.values for each in group], everyone)
            differences += values.differences
            phrases.append((f"{who(group)} against {peers}: ", values, wording.thread_hint(reference, first)))
    advise_atol(differences, _comparisons_to_pass(check))
    summary = "; ".join(f"{lead}{words}{hint}" for lead, words, hint in phrases)
    if disputed_guesses(check):
        summary += ". That set was generated: if real inputs are never like it, give real ones with --load-inputs"
    return summary, differences


def disputed_guesses(check: JudgedCheck) -> list[int]:
    """The generated sets that the bindings did not reject alike. Empty unless that is all that is wrong."""
    observations = check.evidence.observations
    pairs = list(combinations(observations, 2))
    # Only a guess can be rejected by a binding that ends well.
    all_ended_well = all(stored.observation.outcome == "ok" for stored in observations)
    if not all_ended_well or not all(isinstance(fault, faults.Disagreement) for fault in check.faults):
        return []
    disputed = disputed_iterations(observations)
    if not disputed or any(left.observation.placement != right.observation.placement for left, right in pairs):
        return []
    for left, right in pairs:
        for mismatch in check.comparer.unexcused_between(left, right):
            if labels.parse(mismatch.name).iteration not in disputed:
                return []
    return sorted(disputed)


def _differ_in_rejections(left: Observation, right: Observation) -> bool:
    """One that ended early rejected nothing after that, which is beside the point."""
    both_tried_all = all(seen.outcome == "ok" or seen.failed_only_by_rejecting for seen in (left, right))
    return both_tried_all and bool(unlike_rejections(left, right))


def _rejection_difference(check: JudgedCheck, left: tuple[str, Observation], right: tuple[str, Observation]) -> str:
    """Each side is a subject for the sentence, and what it did."""
    iteration, *others = unlike_rejections(left[1], right[1])
    phrases = []
    for subject, seen in (left, right):
        rejection = rejections_of(seen).get(iteration)
        if rejection:
            phrases.append(f"{subject} failed with {rejection.code or 'no status code'} ({cause_of(rejection)})")
        else:
            phrases.append(f"{subject} ran")
    more = f"; they also differ on {counted(len(others), 'more iteration')}" if others else ""
    return f"on {iteration_named(check.purposes, iteration)}, {'; '.join(phrases)}{more}"


def _alike(observations: Sequence[StoredObservation]) -> list[list[StoredObservation]]:
    """Groups the observations that are exactly the same."""
    groups: list[list[StoredObservation]] = []
    for stored in observations:
        seen = stored.observation
        for group in groups:
            other = group[0].observation
            end_alike = same_ending(other, seen) and not unlike_rejections(other, seen)
            if end_alike and (other.values, other.placement) == (seen.values, seen.placement):
                group.append(stored)
                break
        else:
            groups.append([stored])
    return groups


def _unexpected_values(check: JudgedCheck, fault: faults.UnexpectedValues) -> tuple[str, list[Difference]]:
    expected, suspects = check.evidence.expected, first_of_each_binding(fault.suspects)
    assert expected
    mismatches = check.comparer.unexcused_against_expected(suspects[0])
    deviating = [stored.values for stored in suspects]
    values = _ValueDifferences(check, mismatches, expected, deviating, _everyone(check, suspects))
    advise_atol(values.differences, _comparisons_to_pass(check))
    summary = f"{who(suspects)} against the expected output: {values}"
    if check.evidence.check.terms.generated_inputs:
        summary += (
            " (the inputs were generated, so the expected outputs may no longer fit them: outputs from another tool, "
            "model or release of ort-parity need their own inputs, as --load-inputs OLD_RUN gives them)"
        )
    return summary, values.differences


def _unexpected_ending(check: JudgedCheck, fault: faults.UnexpectedEnding) -> str:
    expect = check.evidence.check.expect
    expected = "success"
    if expect and expect.failure:
        failure = expect.failure
        expected = f"{failure.code or 'an error'} at {failure.stage}, with {failure.fragment!r}"
    return f"{who(fault.suspects)} {ending(fault.suspects[0].observation)}; expected {expected}"


def _staleness(fault: faults.MissedPrediction | faults.NeedlessPrediction | faults.IncompletePrediction) -> str:
    if isinstance(fault, faults.MissedPrediction):
        return _miss(fault.miss)
    if isinstance(fault, faults.NeedlessPrediction):
        return "predicts a difference, but there is none"
    prediction, name = fault.predicted.prediction, fault.mismatch.name
    if name in prediction.departs:
        return f"predicts an error within {prediction.within:g}, but {name} is further off"
    return f"does not predict that {name} differs too"


def _miss(miss: Miss) -> str:
    match miss.what:
        case "outcome":
            return f"predicts {miss.predicted}, but the outcome was {miss.actual}"
        case "stage":
            return f"predicts the {miss.predicted} stage, but it happened at {miss.actual}"
        case "status":
            return f"predicts status {miss.predicted or 'none'}, but it was {miss.actual or 'none'}"
        case "message":
            return f"predicts a message with {miss.predicted!r}, but it was {str(miss.actual)[:200]!r}"
        case "value":
            return f"predicts {miss.name} = {miss.predicted}, but it was {miss.actual}"
    assert_never(miss.what)


def _overwritten_input(fault: faults.OverwrittenInput) -> str:
    inputs = dict.fromkeys(name for stored in fault.suspects for name in stored.observation.overwritten_inputs)
    return (
        f"in {who(fault.suspects)}, an op wrote to its input {listing(inputs)}; "
        "the caller, and any other node that reads it, would find it changed"
    )


def _dropped_option(check: JudgedCheck, fault: faults.DroppedOption) -> str:
    option = fault.option
    answers = []
    for stored in first_of_each_binding([*fault.suspects, *check.evidence.observations]):
        answer = read_back(option, stored)
        if answer == MISSING:
            answers.append(f"{stored.binding} leaves it out of what it reads back")
        elif answer is not None:
            answers.append(f"{stored.binding} reads back {answer}")
    summary = f"{option.key}={option.asked} was accepted, but {', '.join(answers)}"
    unable = [binding for binding in check.evidence.bindings if not declaration(binding).reads_options_back_on]
    if unable:
        summary += f"; {names(unable)} cannot read options back"
    return summary


def _misplacement(fault: faults.Misplacement) -> str:
    nodes = fault.suspects[0].observation.placement
    if nodes is None:
        return "there is no profile to show where the nodes ran"
    stranded = stranded_ops(fault.rule, nodes)
    if stranded:
        return f"the custom op {listing(stranded)} ran on the CPU; if it should, add --allow-cpu {stranded[0]}"
    return f"{fault.rule.provider} took no node ({wording.placement(nodes)})"


def _comparisons_to_pass(check: JudgedCheck) -> list[Comparison]:
    """Every comparison of the check's values. Empty if it would fail even with all of them passed."""
    comparer, observations = check.comparer, check.evidence.observations
    pairs = list(combinations(observations, 2))
    only_values_differ = (
        all(isinstance(fault, faults.Disagreement | faults.UnexpectedValues) for fault in check.faults)
        and all(comparer.ends_as_expected(stored.observation) for stored in observations)
        and all(left.observation.placement == right.observation.placement for left, right in pairs)
    )
    # A looser tolerance could make a known difference stale.
    if not only_values_differ or check.known:
        return []
    return [comparer.between(left, right) for left, right in pairs] + list(map(comparer.against_expected, observations))

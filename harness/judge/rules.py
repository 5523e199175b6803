"""The rules that a check must meet. Each looks at every observation, and none can switch another off."""

from collections.abc import Iterator
from itertools import combinations

from ort_parity.core.option_text import canonical
from ort_parity.host.shortages import is_failed_allocation, missing_locale
from ort_parity.judge import faults
from ort_parity.judge.comparer import CheckComparer
from ort_parity.judge.evidence import Evidence, StoredObservation, bindings_of
from ort_parity.judge.faults import FailingVerdict, Fault
from ort_parity.judge.leaks import leak_per_run
from ort_parity.judge.predictions import EntryPrediction, first_miss, is_refusal_by_onnx_runtime
from ort_parity.judge.providers import is_placed_rightly, read_back
from ort_parity.judge.rejections import failed_to_run


def find_faults(comparer: CheckComparer) -> list[Fault]:
    """Every fault of one check. The first is the one that best explains the rest, and gives the verdict."""
    return [
        *_each_binding_agrees_with_itself(comparer),
        *_inputs_are_left_alone(comparer.evidence),
        *_predictions_of_one_binding_hold(comparer),
        *_bindings_agree(comparer),
        *_predictions_of_all_bindings_hold(comparer),
        *_endings_are_as_expected(comparer),
        *_values_are_as_expected(comparer),
        *_options_are_kept(comparer),
        *_nodes_ran_on_the_provider(comparer.evidence),
        *_memory_stays_flat(comparer.evidence),
    ]


def rejected_generated_inputs(evidence: Evidence, stored: StoredObservation) -> bool:
    """Whether the binding would not run on inputs that were only a guess."""
    return all(terms.generated_inputs for terms in evidence.all_terms) and failed_to_run(stored.observation)


def refused_standard_case(stored: StoredObservation) -> bool:
    """Whether ONNX Runtime does not implement this case of the ONNX standard."""
    return stored.check.terms.standard_case and is_refusal_by_onnx_runtime(stored.observation)


def ran_out_of_memory(stored: StoredObservation) -> bool:
    """Whether the binding was refused memory. Where every binding was, the machine is too small."""
    return stored.observation.outcome == "error" and is_failed_allocation(stored.observation.message)


def lacked_a_locale(stored: StoredObservation) -> bool:
    """Whether the binding could not open the model for want of a locale, which is the machine's to have."""
    return stored.observation.outcome == "error" and missing_locale(stored.observation.message) is not None


def _each_binding_agrees_with_itself(comparer: CheckComparer) -> Iterator[Fault]:
    unsteady = []
    for first, again in combinations(comparer.evidence.observations, 2):
        if first.binding == again.binding and not _is_repeat(comparer, first, again):
            unsteady.append((first, again))
    if unsteady:
        yield faults.Instability("unstable", [first for first, _ in unsteady], again=unsteady[0][1])


def _is_repeat(comparer: CheckComparer, first: StoredObservation, again: StoredObservation) -> bool:
    return (
        comparer.end_alike(first, again)
        and first.observation.placement == again.observation.placement
        and not comparer.between(first, again).mismatches
    )


def _inputs_are_left_alone(evidence: Evidence) -> Iterator[Fault]:
    suspects = [stored for stored in evidence.observations if stored.observation.overwritten_inputs]
    if suspects:
        yield faults.OverwrittenInput(_verdict_on(suspects, evidence), suspects)


def _predictions_of_one_binding_hold(comparer: CheckComparer) -> Iterator[Fault]:
    for stored, predictions in comparer.predicted.items():
        for predicted in predictions:
            miss = first_miss(predicted.prediction, stored)
            if miss:
                yield faults.MissedPrediction("wrong", [stored], predicted, miss)
            elif _predicts_no_difference(comparer, predicted, stored):
                yield faults.NeedlessPrediction("wrong", [stored], predicted)
        if predictions:
            yield from _nothing_else_differs(comparer, predictions[0], stored)


def _unpredicted_others(comparer: CheckComparer, stored: StoredObservation) -> list[StoredObservation]:
    """The other bindings' observations of which nothing is predicted. They show what is usual."""
    observations = comparer.evidence.observations
    return [other for other in observations if other.binding != stored.binding and not comparer.predicted[other]]


def _predicts_no_difference(comparer: CheckComparer, predicted: EntryPrediction, stored: StoredObservation) -> bool:
    """Only for a prediction that has come true."""
    if not comparer.ends_as_expected(stored.observation):
        return False
    check, names = stored.check, predicted.prediction.values.keys()
    for option in check.terms.given_options:
        if option.name in names and read_back(option, stored) != canonical(option.asked):
            return False
    others = _unpredicted_others(comparer, stored)
    mismatches = comparer.against_expected(stored).mismatches
    for other in others:
        mismatches += comparer.between(other, stored).mismatches
    if any(mismatch.name in names for mismatch in mismatches):
        return False
    # With nothing to hold it against, nothing can be said.
    return bool(others) or (check.expect is not None and all(check.expect.covers(name) for name in names))


def _nothing_else_differs(
    comparer: CheckComparer, predicted: EntryPrediction, stored: StoredObservation
) -> Iterator[Fault]:
    mismatches = comparer.unexcused_against_expected(stored)
    # One that failed has no values to be held to, and is at fault itself.
    others = [other for other in _unpredicted_others(comparer, stored) if comparer.ends_as_expected(other.observation)]
    by_other = [comparer.unexcused_between(other, stored) for other in others]
    if by_other and all(by_other):
        mismatches += by_other[0]
    if mismatches:
        yield faults.IncompletePrediction("wrong", [stored], predicted, mismatches[0])


def _bindings_agree(comparer: CheckComparer) -> Iterator[Fault]:
    observations = comparer.evidence.observations
    opponents: dict[StoredObservation, list[StoredObservation]] = {stored: [] for stored in observations}
    for left, right in combinations(observations, 2):
        if left.binding != right.binding and not comparer.agree(left, right):
            opponents[left].append(right)
            opponents[right].append(left)
    # One that is within tolerance of two others, which are not of each other, has no opponent and shows nothing.
    involved = [stored for stored in observations if opponents[stored]]
    if involved:
        # The reference is whichever is right, or else has most company, or else comes first.
        reference = min(involved, key=lambda each: (not comparer.is_right(each), len(bindings_of(opponents[each]))))
        yield faults.Disagreement("differ", opponents[reference], reference)


def _predictions_of_all_bindings_hold(comparer: CheckComparer) -> Iterator[Fault]:
    everyone = [stored for stored, predictions in comparer.predicted_of_all.items() if predictions]
    for stored in everyone:
        predictions = comparer.predicted_of_all[stored]
        differing = {mismatch.name for mismatch in comparer.against_expected(stored).mismatches}
        for predicted in predictions:
            miss = first_miss(predicted.prediction, stored)
            if miss:
                yield faults.MissedPrediction("wrong", [stored], predicted, miss)
            elif differing.isdisjoint(predicted.prediction.departs):
                yield faults.NeedlessPrediction("wrong", everyone, predicted)
        unexcused = comparer.unexcused_against_expected(stored)
        if unexcused:
            yield faults.IncompletePrediction("wrong", everyone, predictions[0], unexcused[0])


def _endings_are_as_expected(comparer: CheckComparer) -> Iterator[Fault]:
    suspects = []
    for stored in comparer.evidence.observations:
        if comparer.predicted[stored] or comparer.ends_as_expected(stored.observation):
            continue
        # Where every binding does this, the check is not run. Where only some do, they disagree.
        could_not_run = rejected_generated_inputs(comparer.evidence, stored) or refused_standard_case(stored)
        machine_at_fault = ran_out_of_memory(stored) or lacked_a_locale(stored)
        if not could_not_run and not machine_at_fault:
            suspects.append(stored)
    if suspects:
        yield faults.UnexpectedEnding("wrong", suspects)


def _values_are_as_expected(comparer: CheckComparer) -> Iterator[Fault]:
    finished = [stored for stored in comparer.evidence.observations if comparer.ends_as_expected(stored.observation)]
    suspects = [stored for stored in finished if comparer.unexcused_against_expected(stored)]
    if suspects:
        yield faults.UnexpectedValues("wrong", suspects)


def _options_are_kept(comparer: CheckComparer) -> Iterator[Fault]:
    evidence = comparer.evidence
    for option in evidence.check.terms.given_options:
        answers = {stored: read_back(option, stored) for stored in evidence.observations}
        readers = [stored for stored, answer in answers.items() if answer is not None]
        suspects = [
            stored
            for stored in readers
            if answers[stored] != canonical(option.asked) and not comparer.is_excused(stored, option.name)
        ]
        if suspects:
            # Where several give one answer, it is the provider that put in a value of its own.
            are_alike = len(bindings_of(readers)) > 1 and len({answers[stored] for stored in readers}) == 1
            yield faults.DroppedOption("wrong" if are_alike else "differ", suspects, option)


def _nodes_ran_on_the_provider(evidence: Evidence) -> Iterator[Fault]:
    finished = [stored for stored in evidence.observations if stored.observation.outcome == "ok"]
    for rule in {terms.placement: None for terms in evidence.all_terms if terms.placement}:
        suspects = [stored for stored in finished if not is_placed_rightly(rule, stored.observation.placement)]
        if suspects:
            yield faults.Misplacement("wrong", suspects, rule)


def _memory_stays_flat(evidence: Evidence) -> Iterator[Fault]:
    suspects = []
    bytes_a_run = {}
    for stored in evidence.observations:
        costs = stored.observation.costs
        leak = leak_per_run(costs.memory) if costs else None
        if leak:
            suspects.append(stored)
            bytes_a_run[stored.binding] = leak
    if suspects:
        yield faults.Leak(_verdict_on(suspects, evidence), suspects, bytes_a_run)


def _verdict_on(suspects: list[StoredObservation], evidence: Evidence) -> FailingVerdict:
    """A fault that every binding has is no difference between them."""
    return "wrong" if bindings_of(suspects) == evidence.bindings else "differ"

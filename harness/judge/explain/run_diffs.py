"""Puts the changes between two runs into words."""

from collections.abc import Iterator
from typing import assert_never

from ort_parity.bindings import BINDINGS
from ort_parity.core.wording import counted, names
from ort_parity.errors import listing
from ort_parity.judge.changes import ChangeKind
from ort_parity.judge.comparability import have_other_seeds, parallel_threads
from ort_parity.judge.conclusion import Conclusion
from ort_parity.judge.diff_report import DiffReport
from ort_parity.judge.explain.causes import explanation_of, known_causes
from ort_parity.judge.explain.changes import describe_changes, iterations
from ort_parity.judge.explain.checks import known_summary, tolerances_in_force, why_not_run
from ort_parity.judge.explain.failures import describe_fault
from ort_parity.judge.explain.inputs import inputs_used, not_reached
from ort_parity.judge.explain.setup_changes import setup_changes
from ort_parity.judge.explain.wording import ending
from ort_parity.judge.regressions import GROWTH_LIMIT, CheckDiff, Regression, RunDiff, Safety, Timing
from ort_parity.judge.setup import input_types, seed_of_random_ops, timed_inputs
from ort_parity.judge.verdicts import JudgedCheck

_JOINED = "Joined, since each run has one model"
_SETUP = "What changed in the setup"
_NEW = "New differences"
_MOVED = "Outputs that moved beyond tolerance"
_STOPPED = "No longer run"
_SLOWER = f"Over {GROWTH_LIMIT} times slower"
_UNLIKE = "Not comparable: the inputs differ"
_FIXED = "Fixed"
_REPAIRED = "Moved to what the old run held to be right"
_HELD_TO_LESS = "No longer failing, but not held to the same terms"
_STILL = "Differences in both runs"
_DRIFTED = "Outputs that moved within tolerance"
_ERRORS = "Errors that changed"
_PLACED = "Nodes placed otherwise"
_TIMES = "Times"
_STARTED = "Now run"
_ACCEPTED = "Inputs that are no longer rejected"
_RENUMBERED = "Iterations, paired by their inputs and given by their old numbers"
_UNCOMPARED = "Not compared"
_ADDED = "Checks added"
_GONE = "Checks gone"
_HEADINGS = (
    *(_JOINED, _SETUP, _RENUMBERED, _NEW, _MOVED, _STOPPED, _SLOWER, _UNLIKE, _FIXED, _REPAIRED, _HELD_TO_LESS),
    *(_STILL, _DRIFTED, _ERRORS, _PLACED, _TIMES, _STARTED, _ACCEPTED, _UNCOMPARED, _ADDED, _GONE),
)
_LEADS: dict[Safety, str] = {
    "incomplete": "Cannot tell",
    "unlike-inputs": "Cannot tell: the inputs differ",
    "nothing-proved": "Cannot tell: the inputs prove nothing",
    "nothing-compared": "Cannot tell: nothing was compared",
    "safe": "No regression",
}


def describe_run_diff(diff: RunDiff) -> DiffReport:
    """Every decision in it is the diff's."""
    sections: dict[str, list[str]] = {heading: [] for heading in _HEADINGS}
    sections[_SETUP] = _setup_lines(diff)
    for check in diff.shared:
        if diff.renaming:
            sections[_JOINED].append(f"{_id(check.old)} with {_id(check.new)}")
        for heading, line in (*_lines(check), *_input_lines(check)):
            cause = _cause(check.new, diff) if heading == _NEW else ""
            sections[heading].append(" ".join(f"{line}{cause}".split()))
    for added in diff.added:
        sections[_ADDED].append(_id(added))
        if added.faults:
            sections[_NEW].append(f"{_id(added)}: {describe_fault(added, added.faults[0])[0]}{_cause(added, diff)}")
    sections[_GONE] = list(map(_id, diff.gone))
    sections[_NEW] += [f"{fault.binding} {ending(fault.observation)}" for fault in diff.new_exit_faults]
    filled = {heading: lines for heading, lines in sections.items() if lines}
    inputs = list(_inputs_compared_on(diff)) if diff.safety == "safe" else []
    return DiffReport(filled, _answer(diff), diff.exit_status, inputs)


def _inputs_compared_on(diff: RunDiff) -> Iterator[str]:
    for check in diff.compared:
        # What only the new run was fed was not compared.
        side = check.old if check.pairing.only_new else check.new
        if side.exercise and side.exercise.feeds:
            was_judged = not side.faults
            text = inputs_used(side.exercise, side.evidence.run, with_reach=was_judged).text
            notes = "; ".join(not_reached(side.exercise)) if was_judged else ""
            yield f"{_id(side)}: {text}" + (f" On those, {notes}." if notes else "")


def _cause(check: JudgedCheck, diff: RunDiff) -> str:
    """What follows a new difference that looks like a known one."""
    causes = known_causes(check, diff.new.releases[0].predictions)
    return f". Known cause: {explanation_of(causes)}" if causes else ""


def _id(check: JudgedCheck) -> str:
    return check.evidence.check.id


def _answer(diff: RunDiff) -> str:
    if diff.safety == "not-safe":
        lead = f"Not safe: {counted(diff.regression_count, 'regression')}"
    else:
        lead = _LEADS[diff.safety]
    scope = f"{_releases(diff)}, over {counted(len(diff.shared), 'check')} in both"
    tolerances = tolerances_in_force([side for check in diff.shared for side in (check.old, check.new)])
    if tolerances:
        scope += f", with {listing(tolerances, limit=4)}"
    sentences = [f"{lead} {scope}." if diff.safety in ("safe", "not-safe") else f"{lead} ({scope})."]
    uncompared = len(diff.shared) - len(diff.compared) + len(diff.gone)
    if uncompared:
        sentences.append(f"{counted(uncompared, 'check')} of the old run could not be compared.")
    unshared = sum(len(check.pairing.only_new) for check in diff.compared)
    if unshared:
        sentences.append(f"Not compared, since only the new run has them: {counted(unshared, 'set')} of inputs.")
    unjudged = [check for check in diff.shared if not all(timing.comparable for timing in check.timings)]
    if unjudged:
        sentences.append(f"The times of {counted(len(unjudged), 'check')} were not judged.")
    unpaired = sorted({binding for check in diff.compared for binding in check.unpaired})
    if unpaired:
        sentences.append(f"Not compared where only one run has it: {names(unpaired)}.")
    return " ".join([*sentences, *dict.fromkeys([*diff.old.gaps, *diff.new.gaps])])


def _releases(diff: RunDiff) -> str:
    """Such as `from 1.29.0 to 1.32.0`. Where the bindings' releases differ, it says which went where."""
    old, new = _versions(diff.old), _versions(diff.new)
    bindings_by_step: dict[tuple[str, str], list[str]] = {}
    for binding in BINDINGS:
        if binding in old and binding in new:
            bindings_by_step.setdefault((old[binding], new[binding]), []).append(binding)
    if not bindings_by_step or len(set(old.values())) == len(set(new.values())) == 1:
        before, after = diff.old.releases[0].release.name, diff.new.releases[0].release.name
        return f"on {before}" if before == after else f"from {before} to {after}"
    changed, kept = [], []
    for (before, after), bindings in bindings_by_step.items():
        if before == after:
            kept.append(f"{before} in {names(bindings)}")
        else:
            changed.append(f"from {before} to {after} in {names(bindings)}")
    if not changed:
        return f"on {' and on '.join(kept)}"
    return " and ".join(changed) + (f" (still {', '.join(kept)})" if kept else "")


def _versions(conclusion: Conclusion) -> dict[str, str]:
    """By binding: the release that it loaded."""
    runtimes = [runtime for run in conclusion.releases[0].release.runs for runtime in run.header.runtimes]
    return {runtime.binding: runtime.identity.ort_version for runtime in runtimes if runtime.identity}


def _setup_lines(diff: RunDiff) -> list[str]:
    ids_by_change: dict[str, list[str]] = {}
    for check in diff.shared:
        for change in setup_changes(check.old, check.new):
            ids_by_change.setdefault(change, []).append(_id(check.new))
    lines = list(_package_changes(diff.old, diff.new))
    for change, ids in ids_by_change.items():
        lines.append(f"{change}, in {ids[0] if len(ids) == 1 else counted(len(ids), 'check')}")
    return lines


def _package_changes(old: Conclusion, new: Conclusion) -> Iterator[str]:
    before, after = _packages(old), _packages(new)
    for binding, package in after.items():
        if before.get(binding, package) != package:
            yield f"the {binding} package: {before[binding]} to {package}"


def _packages(conclusion: Conclusion) -> dict[str, str]:
    headers = [run.header for run in conclusion.releases[0].release.runs]
    return {binding: header.packages[binding] for header in headers for binding in header.bindings}


def _lines(check: CheckDiff) -> Iterator[tuple[str, str]]:
    """Each line on one check, with its heading. A regression is told once, under the heading of its worst part."""
    id, old, new = _id(check.new), check.old, check.new
    regression = check.regression
    if regression:
        yield _regression(check, regression)
    elif check.fixed:
        yield _FIXED, f"{id} in {names(check.fixed)} ({old.verdict} to {new.verdict})"
    elif old.verdict == "not-run" and new.verdict != "not-run":
        yield _STARTED, f"{id} ({new.verdict})"
    elif new.obstacle:
        yield _UNCOMPARED, f"{id}: {why_not_run(new, new.obstacle)}"
    else:
        yield from ((_ERRORS, f"{id} {phrase}") for phrase in _changes(check, "other-error"))
    if not regression:
        if new.faults:
            yield _STILL, f"{id} in {names(new.departing)} ({new.verdict})"
        elif old.faults and not check.fixed and not new.obstacle:
            yield _HELD_TO_LESS, f"{id} in {names(old.departing)} ({old.verdict} to {new.verdict})"
        if old.departing and not check.fixed:
            yield from ((_REPAIRED, f"{id} {phrase}") for phrase in _changes(check, "repaired"))
        yield from ((_DRIFTED, f"{id} {phrase}") for phrase in _changes(check, "drifted"))
        yield from ((_PLACED, f"{id} {phrase}") for phrase in _changes(check, "placed-otherwise"))
    for timing in check.timings:
        if regression != "slower" or not timing.is_slower:
            yield _TIMES, f"{id} {_timing(timing)}"


def _input_lines(check: CheckDiff) -> Iterator[tuple[str, str]]:
    """Each line on the sets of inputs that the two runs do not have alike, with its heading."""
    id, pairing = _id(check.new), check.pairing
    renumbered = [f"{old} is now {new}" for old, new in pairing.shared.items() if old != new]
    if renumbered:
        yield _RENUMBERED, f"{id}: {listing(renumbered)}"
    if check.order_in_doubt and set(pairing.only_old) <= set(pairing.reordered):
        yield _UNLIKE, f"{id}: they were fed in another order, and an op may keep state or draw random numbers"
    elif pairing.only_old and not pairing.shared:
        yield _UNLIKE, id + _why_none_is_shared(check)
    elif pairing.only_old:
        lacking = [number for number in pairing.only_old if number not in pairing.reordered]
        yield _UNLIKE, f"{id}: the new run lacks the inputs of the old run's {iterations(lacking or pairing.only_old)}"
    if pairing.only_new and pairing.shared:
        yield _UNCOMPARED, f"{id}: the old run lacks the inputs of the new run's {iterations(pairing.only_new)}"
    bindings_by_accepted: dict[str, list[str]] = {}
    for change in check.changes:
        if change.now_accepted:
            bindings_by_accepted.setdefault(iterations(change.now_accepted), []).append(change.after.binding)
    for accepted, bindings in bindings_by_accepted.items():
        yield _ACCEPTED, f"{id} in {names(bindings)}: {accepted}"


def _why_none_is_shared(check: CheckDiff) -> str:
    old, new = check.old.evidence.check, check.new.evidence.check
    old_types, new_types = input_types(old), input_types(new)
    if old_types and new_types and old_types != new_types:
        return f": the old run fed {listing(old_types)}, and the new one {listing(new_types)}"
    if have_other_seeds(old, new):
        old_seed, new_seed = seed_of_random_ops(old), seed_of_random_ops(new)
        return f": its random ops had the seed {old_seed} in the old run, and {new_seed} in the new"
    return ""


def _regression(check: CheckDiff, regression: Regression) -> tuple[str, str]:
    id, old, new = _id(check.new), check.old, check.new
    moves = _changes(check, "moved", "broke")
    match regression:
        case "new-difference":
            summary = describe_fault(new, check.new_faults[0])[0] if check.new_faults else known_summary(new)
            since = [f"since the old run, {phrase}" for phrase in _moves_and_rejections(check)]
            return _NEW, "; ".join([f"{id} ({old.verdict} to {new.verdict}): {summary}", *since])
        case "stopped":
            return _STOPPED, "; ".join([_stopped(check), *_moves_and_rejections(check)])
        case "moved":
            return _MOVED, f"{id} {'; '.join(moves)}"
        case "slower":
            return _SLOWER, f"{id} {'; '.join(_timing(timing) for timing in check.timings if timing.is_slower)}"
    assert_never(regression)


def _stopped(check: CheckDiff) -> str:
    new = check.new
    where = f"{_id(new)} in {names(check.stopped)}" if check.stopped else _id(new)
    if new.obstacle:
        return f"{where} ({check.old.verdict} to not-run): {why_not_run(new, new.obstacle)}"
    return f"{where}: {new.evidence.absent.get(check.stopped[0], 'it has no observation')}"


def _changes(check: CheckDiff, *kinds: ChangeKind) -> list[str]:
    return describe_changes([change for change in check.changes if change.kind in kinds], check.pairing)


def _moves_and_rejections(check: CheckDiff) -> list[str]:
    """What the new run's own verdict would not tell."""
    changes = [change for change in check.changes if change.kind == "moved" or change.now_rejected]
    return describe_changes(changes, check.pairing)


def _timing(timing: Timing) -> str:
    text = f"in {timing.after.binding}: p50 {1000 * timing.old_seconds:.3g} ms to {1000 * timing.new_seconds:.3g} ms"
    if timing.old_seconds:
        text += f" ({timing.new_seconds / timing.old_seconds:.2f} times)"
    if not timing.comparable:
        text += f", not judged, since {_why_unlike(timing)}"
    return text


def _why_unlike(timing: Timing) -> str:
    before, after = parallel_threads(timing.before), parallel_threads(timing.after)
    if before != after:
        return f"the threads that can run at once went from {before} to {after}"
    if timed_inputs(timing.before.check) != timed_inputs(timing.after.check):
        return "it was timed on other inputs"
    return "the CPU or the GPU changed"

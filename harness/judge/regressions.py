"""Is this upgrade safe? What changed between two runs, joined on check id."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ort_parity.core.expectations import Tolerances
from ort_parity.core.wording import counted, names
from ort_parity.errors import InputError, MachineError
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.judge.explain.differences import describe
from ort_parity.judge.explain.wording import ending
from ort_parity.judge.findings import FAILING, Finding
from ort_parity.judge.merging import gather, group_by_release
from ort_parity.judge.scales import same_ending
from ort_parity.store.reader import open_runs

NEW, MOVED, STOPPED = "New differences", "Outputs that moved beyond tolerance", "No longer run"
FIXED, DRIFTED, CHANGED = "Fixed", "Outputs that moved within tolerance", "Errors that changed"
UNLIKE, STARTED, ADDED, GONE = "Not comparable: the inputs differ", "Now run", "Checks added", "Checks gone"
REGRESSIONS = (NEW, MOVED, STOPPED)


@dataclass
class RunDiff:
    sections: dict[str, list[str]] = field(
        default_factory=lambda: {
            each: [] for each in (*REGRESSIONS, UNLIKE, FIXED, DRIFTED, CHANGED, STARTED, ADDED, GONE)
        }
    )
    answer: str = ""
    exit_status: int = 0


class _Side:
    def __init__(self, folder: Path, criteria: Criteria) -> None:
        runs = open_runs(folder)
        release, *others = group_by_release(runs)
        if others:
            raise InputError(f"{folder} holds runs of several releases", f"Name one of the folders in {folder}/merged.")
        self.name = release.name
        self.report = judge(runs, criteria)
        self.findings = {finding.id: finding for finding in self.report.checks}
        self.evidence = {each.check.id: each for each in gather(release)}


def diff_runs(old_folder: Path, new_folder: Path, criteria: Criteria) -> RunDiff:
    old, new = _Side(old_folder, criteria), _Side(new_folder, criteria)
    if not (shared := [id for id in new.findings if id in old.findings]):
        raise InputError(
            f"{old_folder} and {new_folder} have no check in common", "Compare runs of the same suite or model."
        )
    diff, comparator, compared = RunDiff(), Comparator(), 0
    sections = diff.sections
    for id in shared:
        _verdicts(old.findings[id], new.findings[id], sections)
        compared += _observations(old.evidence[id], new.evidence[id], criteria.tolerances, comparator, sections)
    sections[GONE] = [id for id in old.findings if id not in new.findings]
    sections[ADDED] = [id for id in new.findings if id not in old.findings]
    sections[NEW] += [
        f"{id}: {new.findings[id].summary}" for id in sections[ADDED] if new.findings[id].verdict in FAILING
    ]
    faulty_before = {fault.binding for fault in old.report.exit_faults}
    sections[NEW] += [fault.message for fault in new.report.exit_faults if fault.binding not in faulty_before]
    regressions = sum(len(sections[heading]) for heading in REGRESSIONS)
    gaps = [*old.report.gaps, *new.report.gaps]
    if regressions:
        lead, diff.exit_status = f"Not safe: {counted(regressions, 'regression')}", 1
    elif gaps or (not compared and not sections[UNLIKE]):
        lead, diff.exit_status = "Cannot tell", MachineError.status
    elif sections[UNLIKE]:
        lead, diff.exit_status = "Cannot tell: the inputs differ", InputError.status
    else:
        lead = "No regression"
    diff.answer = " ".join(
        [f"{lead} from {old.name} to {new.name}, over {counted(len(shared), 'check')} in both.", *gaps]
    )
    return diff


def _verdicts(old: Finding, new: Finding, sections: dict[str, list[str]]) -> None:
    # A known difference that was not there before is still news to someone who upgrades.
    took_part = _ran(old)
    newly = [
        name for name in new.departing if name not in old.departing and (name in took_part or new.verdict in FAILING)
    ]
    if old.verdict == "not-run" and new.verdict in ("match", "known"):
        # Nothing worked before, so a binding that still lags has lost nothing.
        sections[STARTED].append(f"{new.id} ({new.verdict})")
    elif newly or (new.verdict in FAILING and old.verdict not in FAILING):
        sections[NEW].append(f"{new.id} ({old.verdict} to {new.verdict}): {new.summary}")
    elif mended := [name for name in old.departing if name not in new.departing and name in _ran(new)]:
        sections[FIXED].append(f"{new.id} in {names(mended)} ({old.verdict} to {new.verdict})")
    # A binding that was not asked for has no result at all.
    stopped = [name for name in took_part if name in new.bindings and name not in _ran(new)]
    if stopped or (new.verdict == "not-run" and old.verdict in ("match", "known") and _ran(new)):
        reason = new.bindings[min(stopped)].message if stopped else new.summary
        sections[STOPPED].append(f"{new.id}{f' in {names(sorted(stopped))}' if stopped else ''}: {reason}")


def _ran(finding: Finding) -> set[str]:
    return {name for name, result in finding.bindings.items() if result.outcome != "not-run"}


def _observations(
    old: Evidence, new: Evidence, tolerances: Tolerances, comparator: Comparator, sections: dict[str, list[str]]
) -> bool:
    """Returns whether any binding's could be compared."""
    pairs = [
        (old.witnesses[name][0], after)
        for name, (after, *_) in new.witnesses.items()
        if name in old.witnesses
        and "not-run" not in (old.witnesses[name][0].observation.outcome, after.observation.outcome)
    ]
    if pairs and old.check.inputs != new.check.inputs:
        sections[UNLIKE].append(new.check.id)
        return False
    changes: dict[tuple[str, str], list[str]] = {}
    for before, after in pairs:
        if change := _change(before, after, (tolerances, new.check.terms.tolerances), comparator):
            changes.setdefault(change, []).append(after.binding)
    for (heading, words), bindings in changes.items():
        told = sections[FIXED][-1:] + (sections[STARTED][-1:] if heading == CHANGED else [])
        if not any(line.startswith((f"{new.check.id} in ", f"{new.check.id} (")) for line in told):
            sections[heading].append(f"{new.check.id} in {names(bindings)}: {words}")
    return bool(pairs)


def _change(
    before: Witness, after: Witness, stated: Sequence[Tolerances], comparator: Comparator
) -> tuple[str, str] | None:
    if not same_ending(before.observation, after.observation):
        heading = MOVED if before.observation.outcome == "ok" else CHANGED
        then, now = (ending(each.observation).partition(" (")[0] for each in (before, after))
        return heading, f"it {then}; now it {now}"
    parties = [before.party("old"), after.party("new")]
    for heading, strictness in ((MOVED, Strictness(False, tuple(stated))), (DRIFTED, Strictness(True))):
        if mismatches := comparator.compare(parties[0], parties[1], strictness).mismatches:
            worst = max(mismatches, key=lambda each: each.errors.max_absolute if each.errors else float("inf"))
            difference = describe(worst, parties[0], parties[1:], parties)
            return heading, f"{difference.name} {difference.text}" + f", and {len(mismatches) - 1} more" * (
                len(mismatches) > 1
            )
    return None

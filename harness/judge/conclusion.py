"""The one judge: from stored runs and criteria to a report, with its answer and exit status."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ort_parity.errors import DIFFERENCE_STATUS, InputError, MachineError
from ort_parity.judge.changes import ReleaseChange, changes_between_releases
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.explain.reports import describe_conclusion
from ort_parity.judge.gaps import gaps_in, unmet_demands
from ort_parity.judge.report import Report
from ort_parity.judge.verdicts import JudgedCheck, JudgedRelease, judge_releases
from ort_parity.store.reader import StoredRun

Standing: TypeAlias = Literal[
    "no-parity", "incomplete", "nothing-proved", "nothing-ran", "nothing-compared", "each-alone", "parity"
]


@dataclass(frozen=True)
class Conclusion:
    """What a set of runs shows, before any of it is put into words."""

    releases: list[JudgedRelease]
    gaps: list[str]
    changes: list[ReleaseChange]
    standing: Standing

    @property
    def exit_status(self) -> int:
        """1 is for a difference and nothing else. A gap outranks it, since the rest may be the machine's doing."""
        if self.gaps or self.standing == "nothing-ran":
            return MachineError.status
        if self.standing == "no-parity":
            return DIFFERENCE_STATUS
        return InputError.status if self.standing == "nothing-proved" else 0

    @property
    def passed(self) -> bool:
        """The one definition of success: something was compared, all of it passed, and nothing is missing."""
        return self.standing in ("each-alone", "parity")


def judge(runs: Sequence[StoredRun], criteria: Criteria, comparator: Comparator | None = None) -> Report:
    """Judges the runs as one. A `comparator` from an earlier call only saves time."""
    criteria.require_usable_on(runs)
    return describe_conclusion(conclude(runs, criteria, comparator or Comparator()), criteria)


def conclude(runs: Sequence[StoredRun], criteria: Criteria, comparator: Comparator) -> Conclusion:
    """Makes every decision that `judge` reports."""
    releases = judge_releases(runs, criteria, comparator)
    gaps: list[str] = []
    checks: list[JudgedCheck] = []
    for judged in releases:
        checks += judged.checks.values()
        gaps += gaps_in(judged)
    if criteria.demands:
        gaps += unmet_demands(criteria.demands, [judged.release for judged in releases])
    changes = changes_between_releases(releases, comparator)
    return Conclusion(releases, list(dict.fromkeys(gaps)), changes, _standing(runs, checks, gaps))


def _standing(runs: Sequence[StoredRun], checks: Sequence[JudgedCheck], gaps: Sequence[str]) -> Standing:
    if any(check.faults for check in checks) or any(run.header.exit_faults for run in runs):
        return "no-parity"
    if gaps:
        return "incomplete"
    if any(check.inputs_at_fault for check in checks):
        return "nothing-proved"
    if all(check.verdict == "not-run" for check in checks):
        return "nothing-ran"
    if not any(check.passes for check in checks):
        return "nothing-compared"
    if not any(check.shows_parity for check in checks):
        return "each-alone"
    return "parity"

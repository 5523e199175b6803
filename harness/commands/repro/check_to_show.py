"""Finds the one check of a run folder that a bug report is to show."""

import copy
from typing import NamedTuple

from msgspec.structs import replace

from ort_parity.commands.releases import folders_by_release
from ort_parity.core.selection import select_ids
from ort_parity.errors import InputError, listing
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.findings import FAILING, Finding
from ort_parity.judge.merging import group_by_release
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck
from ort_parity.store.signing import was_run_by_this_user


class CheckToShow(NamedTuple):
    """A check, the run that holds its files, and what the judge found."""

    run: StoredRun
    check: StoredCheck
    finding: Finding


def find_check(runs: list[StoredRun], pattern: str) -> CheckToShow:
    """The check whose id is, or holds, the pattern. Raises InputError unless there is exactly one."""
    finding = _find_finding(runs, pattern)
    holders = _runs_behind(finding, runs)
    # Each holds the check's files. The user's own is best, since its record can be trusted.
    own = [run for run in holders if was_run_by_this_user(run.checks[finding.id])]
    run = copy.copy((own or holders)[0])
    # The bindings may have run apart.
    runtimes = [runtime for holder in holders for runtime in holder.header.runtimes]
    run.header = replace(run.header, bindings=list(finding.bindings), runtimes=runtimes)
    return CheckToShow(run, run.checks[finding.id], finding)


def which_release(finding: Finding, runs: list[StoredRun]) -> str:
    """Says which release was chosen and where the others are, if the runs are of several. Otherwise ""."""
    others = [release for release in group_by_release(runs) if release.name != finding.release]
    if not finding.release or not others:
        return ""
    return f"This shows ONNX Runtime {finding.release}. For another, name its folder: {folders_by_release(others)}."


def _find_finding(runs: list[StoredRun], pattern: str) -> Finding:
    findings = judge(runs, Criteria()).checks
    ids = select_ids({finding.id for finding in findings}, [pattern])
    if len(ids) > 1:
        raise InputError(f"{pattern!r} matches {listing(sorted(ids))}", "Give one whole id.")
    # There is one for each release of ONNX Runtime.
    matching = [finding for finding in findings if finding.id in ids]
    failing = [finding for finding in matching if finding.verdict in FAILING]
    return (failing or matching)[0]


def _runs_behind(finding: Finding, runs: list[StoredRun]) -> list[StoredRun]:
    if finding.release:
        runs = next(release.runs for release in group_by_release(runs) if release.name == finding.release)
    return [run for run in runs if finding.id in run.checks]

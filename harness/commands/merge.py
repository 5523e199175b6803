"""`report` and `--gather`: merges run folders into one report, with no binding started."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import realpath
from pathlib import Path

from ort_parity.bindings import BINDINGS
from ort_parity.catalogue.known import read_amendments
from ort_parity.core.expectations import Tolerances
from ort_parity.core.git_lfs import LfsPointerError, is_lfs_pointer
from ort_parity.errors import InputError
from ort_parity.judge.comparability import why_stale
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria, Demands
from ort_parity.judge.report import Report
from ort_parity.report.files import write_reports
from ort_parity.store.folder import claimed, is_run_folder, locked
from ort_parity.store.merged import copy_runs
from ort_parity.store.reader import StoredRun, open_runs
from ort_parity.store.records import HEADER_FILE


def criteria_for(runs: Sequence[StoredRun], known: Sequence[Path], tolerances: Tolerances) -> Criteria:
    """Reads the files of known differences, which may retire any entry of these runs."""
    stored_ids = {entry.id for run in runs for entry in run.header.known}
    return Criteria(read_amendments(known, stored_ids), tolerances)


def report_runs(
    folders: Sequence[Path], out: Path, known: Sequence[Path], tolerances: Tolerances, demands: Demands
) -> Report:
    """Judges the runs as one, and writes them and their report to `out`. A lone run may be its own `out`."""
    runs = [run for folder in folders for run in open_runs(folder)]
    criteria = replace(criteria_for(runs, known, tolerances), demands=demands)
    if len(folders) > 1 or realpath(folders[0]) != realpath(out):
        return _merge(runs, out, criteria)
    with locked(out, wait=False):
        report = judge(runs, criteria)
        write_reports(report, out)
    return report


def gather_runs(latest: Path, out: Path) -> Report:
    """Merges a run with those in the folders beside it that ran the same work in other bindings."""
    with locked(latest.parent, wait=True):
        latest_runs = open_runs(latest)
        runs, notes = list(latest_runs), []
        for sibling in sorted(latest.parent.iterdir()):
            if realpath(sibling) in (realpath(latest), realpath(out)):
                continue
            if not is_run_folder(sibling) and not is_lfs_pointer(sibling / HEADER_FILE):
                continue
            try:
                candidates = _own_runs(sibling)
            except LfsPointerError:
                notes.append(f"Left out {sibling}: it has a Git LFS pointer in place of a file.")
                continue
            except InputError:
                notes.append(f"Left out {sibling}: it is damaged.")
                continue
            for run in candidates:
                reason = _why_left_out(run, latest_runs)
                if reason:
                    notes.append(f"Left out {run.folder}: {reason}.")
                else:
                    runs.append(run)
        return _merge(runs, out, Criteria(notes=notes))


def _own_runs(folder: Path) -> list[StoredRun]:
    """The runs that were made in this folder. An earlier merge holds only copies, which may since have been redone."""
    runs = open_runs(folder)
    is_named_for_bindings = set(folder.name.split("-")) <= set(BINDINGS)
    return runs if is_named_for_bindings or runs[0].folder == folder else []


def _why_left_out(run: StoredRun, latest_runs: Sequence[StoredRun]) -> str | None:
    if set(run.header.bindings) <= set(latest_runs[0].header.bindings):
        return "its bindings have just been run again"
    if not run.header.seal or any(runtime.problem for runtime in run.header.runtimes):
        return "it did not finish"
    # A suite makes one run for each of its releases.
    same_release = [latest for latest in latest_runs if latest.header.packages == run.header.packages]
    change = why_stale(run, (same_release or latest_runs)[0])
    return f"it is stale, being from another {change}" if change else None


def _merge(runs: Sequence[StoredRun], out: Path, criteria: Criteria) -> Report:
    report = judge(runs, criteria)
    with claimed(out, spare=[run.folder for run in runs]):
        copy_runs(runs, out)
        write_reports(report, out)
    return report

"""Merges run folders into one report, with no binding started."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ort_parity.errors import InputError
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.report import Report
from ort_parity.report.files import write_reports
from ort_parity.store.folder import claimed, is_run_folder, locked
from ort_parity.store.merged import copy_runs
from ort_parity.store.reader import StoredRun, open_runs


def report_runs(folders: Sequence[Path], out: Path, criteria: Criteria) -> Report:
    runs = [run for folder in folders for run in open_runs(folder)]
    if any(folder.resolve() == out.resolve() for folder in folders):
        if len(folders) > 1:
            raise InputError(f"{out} is one of the runs to merge, and would be replaced", "Choose another --out.")
        with locked(out, wait=False):
            report = judge(runs, criteria)
            write_reports(report, out)
        return report
    return _merge(runs, out, criteria)


def gather_runs(latest: Path, out: Path) -> Report:
    """Merges a run with those of its sibling folders that ran the same work in other bindings."""
    with locked(latest.parent, wait=True):
        runs, notes = open_runs(latest), []
        siblings = sorted(path for path in latest.parent.iterdir() if path not in (latest, out) and is_run_folder(path))
        for sibling in siblings:
            try:
                run, *_ = open_runs(sibling)
            except InputError:
                notes.append(f"Left out {sibling}: it is damaged.")
                continue
            if set(run.header.bindings) & {binding for each in runs for binding in each.header.bindings}:
                continue
            if reason := next(_reasons_to_leave_out(run, runs[0]), None):
                notes.append(f"Left out {sibling}: {reason}.")
            else:
                runs.append(run)
        return _merge(runs, out, Criteria(notes=notes))


def _reasons_to_leave_out(run: StoredRun, latest: StoredRun) -> Iterator[str]:
    if not run.header.seal or any(runtime.problem for runtime in run.header.runtimes):
        yield "it did not finish"
    for (what, mark), latest_mark in zip(_marks(run).items(), _marks(latest).values(), strict=True):
        if mark != latest_mark:
            yield f"it is stale, being from another {what}"


def _marks(run: StoredRun) -> dict[str, object]:
    return {
        "harness": run.header.harness_digest,
        "op library": run.header.library,
        "ONNX Runtime version or package": run.header.packages,
        "set of known differences": run.header.known,
        "set of checks or inputs": {(check.id, check.fingerprint) for check in run.checks.values()},
    }


def _merge(runs: Sequence[StoredRun], out: Path, criteria: Criteria) -> Report:
    report = judge(runs, criteria)
    with claimed(out, spare=[run.folder for run in runs]):
        copy_runs(runs, out)
        write_reports(report, out)
    return report

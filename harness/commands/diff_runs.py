"""`diff` of two run folders: is this upgrade safe?"""

from collections.abc import Sequence
from pathlib import Path

from ort_parity.commands.merge import criteria_for
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from ort_parity.judge.diff_report import DiffReport
from ort_parity.judge.explain.run_diffs import describe_run_diff
from ort_parity.judge.merging import group_by_release
from ort_parity.judge.regressions import diff_runs
from ort_parity.store.reader import StoredRun, open_runs
from ort_parity.store.records import PARTS_FOLDER


def diff_run_folders(old: Path, new: Path, known: Sequence[Path], tolerances: Tolerances) -> DiffReport:
    """What changed from the old run to the new."""
    old_runs, new_runs = _open_one_release(old), _open_one_release(new)
    run_diff = diff_runs(old_runs, new_runs, criteria_for([*old_runs, *new_runs], known, tolerances))
    if not run_diff.shared:
        raise InputError(f"{old} and {new} have no check in common", "Compare runs of the same suite or model.")
    return describe_run_diff(run_diff)


def _open_one_release(folder: Path) -> list[StoredRun]:
    runs = open_runs(folder)
    if len(group_by_release(runs)) > 1:
        raise InputError(
            f"{folder} holds runs of several releases", f"Name one of the folders in {folder / PARTS_FOLDER}."
        )
    return runs

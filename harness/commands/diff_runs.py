"""`diff` of two run folders: is this upgrade safe?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ort_parity.commands.diff_remedy import remedy_for_other_inputs
from ort_parity.commands.merge import criteria_for
from ort_parity.commands.rebuilt_command import tolerance_flags
from ort_parity.commands.releases import folders_by_release
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from ort_parity.judge.diff_report import DiffReport
from ort_parity.judge.explain.run_diffs import describe_run_diff
from ort_parity.judge.merging import group_by_release
from ort_parity.judge.regressions import diff_runs
from ort_parity.store.reader import StoredRun, open_runs


def diff_run_folders(old: Path, new: Path, known: Sequence[Path], tolerances: Tolerances) -> DiffReport:
    """What changed from the old run to the new."""
    old_runs, new_runs = _open_one_release(old), _open_one_release(new)
    run_diff = diff_runs(old_runs, new_runs, criteria_for([*old_runs, *new_runs], known, tolerances))
    if not run_diff.shared:
        raise InputError(f"{old} and {new} have no check in common", "Compare runs of the same suite or model.")
    report = describe_run_diff(run_diff)
    flags = [*(f"--known={path}" for path in known), *tolerance_flags(tolerances)]
    return replace(report, remedy=remedy_for_other_inputs(run_diff, old, new, flags))


def _open_one_release(folder: Path) -> list[StoredRun]:
    runs = open_runs(folder)
    releases = group_by_release(runs)
    if len(releases) > 1:
        remedy = "Name one of those folders."
        if any(len(release.runs) > 1 for release in releases):
            remedy = "Merge the folders of one release with `ort-parity report`, and name the result."
        raise InputError(f"{folder} holds runs of several releases: {folders_by_release(releases)}", remedy)
    return runs

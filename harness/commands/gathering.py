"""`run --gather`: one run into a folder of its own, and then a merge with the runs beside it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.bindings import BINDINGS
from ort_parity.commands.folders import GatheredFolders, gathered_folders
from ort_parity.commands.plans import Invocation, Plan, plan_for
from ort_parity.errors import InputError

if TYPE_CHECKING:
    from ort_parity.judge.report import Report


def gathering_plan(suite: str | None, invocation: Invocation, parent: Path) -> tuple[Plan, GatheredFolders]:
    """The plan of the one run, and the folders of the run and the merge. Refuses a merge that would have no place."""
    folders = gathered_folders(parent, invocation.spec().bindings, invocation.options.get("out"))
    _require_place_for_merge(parent, folders.merged)
    plan = plan_for(suite, replace(invocation, options={**invocation.options, "out": folders.run}, is_gathered=True))
    return replace(plan, merged_into=folders.merged), folders


def gather(folders: GatheredFolders) -> "Report":
    """Merges the finished run with those beside it."""
    from ort_parity.commands.merge import gather_runs

    return gather_runs(folders.run, folders.merged)


def _require_place_for_merge(parent: Path, merged: Path) -> None:
    remedy = f"Leave out --out, and the report goes to {parent / 'report'}."
    real_parent, real_merged = Path(os.path.realpath(parent)), Path(os.path.realpath(merged))
    if real_merged.exists() and not real_merged.is_dir():
        raise InputError(f"{merged} is a file, so it cannot hold the merged run", "Choose another --out.")
    if real_merged == real_parent:
        raise InputError(f"{merged} cannot be both the folder that is gathered and the merged run", remedy)
    if not real_merged.is_relative_to(real_parent):
        return
    first, *deeper = real_merged.relative_to(real_parent).parts
    # The run of that name may not have been made yet.
    is_for_a_run = set(first.split("-")) <= set(BINDINGS)
    if is_for_a_run or (deeper and _is_run_folder(real_parent / first)):
        raise InputError(f"{merged} would be written over {parent / first}, which is a gathered run", remedy)


def _is_run_folder(folder: Path) -> bool:
    # Late, and seldom reached: the store loads NumPy, which would hold up the workers' start.
    from ort_parity.store.folder import is_run_folder

    return is_run_folder(folder)

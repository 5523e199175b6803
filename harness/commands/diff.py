"""`diff`: what changed between two runs, or how two files or folders of tensors differ."""

from collections.abc import Sequence
from pathlib import Path

from ort_parity.commands.merge import criteria_for
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from ort_parity.judge.dumps import diff_dumps
from ort_parity.judge.explain.dumps import describe_dump_diff
from ort_parity.judge.explain.run_diffs import DiffReport, describe_run_diff
from ort_parity.judge.merging import group_by_release
from ort_parity.judge.regressions import diff_runs
from ort_parity.store.reader import StoredRun, open_runs
from ort_parity.store.records import HEADER_FILE, PARTS_FOLDER


def diff(old: str, new: str, known: Sequence[Path], tolerances: Tolerances) -> DiffReport:
    """Each side is a run folder, or else tensors as --load-inputs takes them."""
    old_is_run, new_is_run = Path(old, HEADER_FILE).exists(), Path(new, HEADER_FILE).exists()
    if old_is_run != new_is_run:
        raise InputError(
            f"{new if old_is_run else old} is not a run folder, and the other is",
            "Give two run folders, or two tensor files.",
        )
    if old_is_run:
        return _diff_run_folders(Path(old), Path(new), known, tolerances)
    if known:
        raise InputError("Known differences are about runs, and these are tensor files", "Leave out --known.")
    return _diff_tensor_files(old, new, tolerances)


def _diff_run_folders(old: Path, new: Path, known: Sequence[Path], tolerances: Tolerances) -> DiffReport:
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


def _diff_tensor_files(old: str, new: str, tolerances: Tolerances) -> DiffReport:
    from ort_parity.suites.tensor_files.dumps import read_dumps
    from ort_parity.suites.tensor_files.sources import parse_source

    old_source, new_source = parse_source(old), parse_source(new)
    titles = old_source.path.name, new_source.path.name
    if titles[0] == titles[1]:
        titles = "the first", "the second"
    dumps = read_dumps(old_source, new_source)
    return describe_dump_diff(diff_dumps(dumps.old, dumps.new, titles, tolerances), tolerances, dumps.skipped)

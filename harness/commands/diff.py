"""`diff`: what changed between two runs, or how two files or folders of tensors differ."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ort_parity.commands.folders import gathered_folders
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError, listing, reading
from ort_parity.judge.diff_report import DiffReport
from ort_parity.store.records import HEADER_FILE
from ort_parity.suites.tensor_files.sources import parse_source


def diff(old: str, new: str, known: Sequence[Path], tolerances: Tolerances) -> DiffReport:
    """Each side is a run folder, or else tensors as --load-inputs takes them. Imports only what that kind needs."""
    if _is_model(old) or _is_model(new):
        raise InputError("diff compares runs, not model files", _commands_for_models(old, new))
    old_is_run, new_is_run = _is_run(old), _is_run(new)
    if old_is_run != new_is_run:
        raise InputError(
            f"{new if old_is_run else old} is not a run folder, and the other is",
            "Give two run folders, or two tensor files.",
        )
    if known and not old_is_run:
        raise InputError("Known differences are about runs, and these are tensor files", "Leave out --known.")
    if not old_is_run:
        return _diff_tensor_files(old, new, tolerances)
    from ort_parity.commands.diff_runs import diff_run_folders

    return diff_run_folders(Path(old), Path(new), known, tolerances)


def _is_model(side: str) -> bool:
    return side.lower().endswith((".onnx", ".ort")) and not os.path.isdir(side)  # noqa: PTH112 (Path may raise)


def _commands_for_models(old: str, new: str) -> str:
    """A side that is no model is taken to be a run already."""
    old_run = "old" if _is_model(old) else old
    new_run = "new" if _is_model(new) else new
    commands = []
    if _is_model(old):
        commands.append(["check", old, "--out", old_run])
    if _is_model(new):
        commands.append(["check", new, "--load-inputs", old_run, "--out", new_run])
    commands.append(["diff", old_run, new_run])
    return "Run " + ", then ".join(f"`ort-parity {shlex.join(command)}`" for command in commands) + "."


def _is_run(side: str) -> bool:
    """Whether it is a run folder, as against tensors. Raises InputError if it is neither."""
    if os.path.exists(Path(side, HEADER_FILE)):  # noqa: PTH110 (Path raises for a name that is too long)
        return True
    try:
        path = parse_source(side).path
    except InputError as error:
        raise InputError(error.cause, "Name a run folder, or tensors as PATH or NAME:PATH.") from None
    with reading("folder", path):
        runs = sorted(header.parent for header in path.glob(f"*/{HEADER_FILE}"))
    if not runs:
        return False
    merged = gathered_folders(path, bindings=(), out=None).merged
    if merged in runs:
        remedy = f"Name {merged}, where --gather has merged them."
    else:
        remedy = f"Name one: {listing([str(run) for run in runs])}."
    raise InputError(f"{path} is not a run folder, but holds run folders", remedy)


def _diff_tensor_files(old: str, new: str, tolerances: Tolerances) -> DiffReport:
    from ort_parity.judge.dumps import diff_dumps
    from ort_parity.judge.explain.dumps import describe_dump_diff
    from ort_parity.suites.tensor_files.dumps import read_dumps

    old_source, new_source = parse_source(old), parse_source(new)
    titles = old_source.path.name, new_source.path.name
    if titles[0] == titles[1]:
        titles = "the first", "the second"
    dumps = read_dumps(old_source, new_source)
    return describe_dump_diff(diff_dumps(dumps.old, dumps.new, titles, tolerances), tolerances, dumps.skipped)

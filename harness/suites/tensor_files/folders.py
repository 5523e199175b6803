"""Lists folders of tensor files, and reads one as a model's inputs or outputs."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ort_parity.errors import InputError, listing, reading
from ort_parity.suites.tensor_files.csv_files import TABLE_SUFFIXES
from ort_parity.suites.tensor_files.file_values import Iteration, Side
from ort_parity.suites.tensor_files.formats import apply_name, is_tensor_file, read_file, side_of
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, Source

# Tensors are kept in these too, but they cannot be read with no more than a path.
UNREADABLE_SUFFIXES = (".bin", ".raw", ".safetensors")
# Beside its data sets, ONNX's test data keeps the case's tolerances in this file.
_TEST_CASE_SETTINGS = "data.json"


def in_order(paths: list[Path]) -> list[Path]:
    """Sorted so that `2` comes before `10`."""
    return sorted(paths, key=lambda path: (len(path.name), path.name))


def is_data_set(folder: Path) -> bool:
    """Whether the folder is named as one iteration of ONNX test data is."""
    return bool(re.match("test_data_set_", folder.name))


def files_under(folder: Path, leave_out: Callable[[Path], bool] = lambda folder: False) -> Iterator[Path]:
    """All that is not a folder, at any depth. Links are followed, but not back into a folder that they lie in."""
    pending: list[tuple[Path, frozenset[Path]]] = [(folder, frozenset())]
    while pending:
        current, ancestors = pending.pop()
        with reading("folder", current):
            real = current.resolve()
            if real in ancestors:
                continue
            entries = in_order(list(current.iterdir()))
            subfolders = [entry for entry in entries if entry.is_dir()]
            files = [entry for entry in entries if not entry.is_dir()]
        yield from files
        pending += [(each, ancestors | {real}) for each in reversed(subfolders) if not leave_out(each)]


def read_folder(source: Source, side: Side) -> list[list[Iteration]]:
    """The folder's values, in batches that add up as files that are named one after another do.

    Every tensor file is read, but for the other side's `input_N.pb` or `output_N.pb`. One that has no place is refused.
    """
    folder = source.path
    if source.raw_layout:
        raise InputError(f"{folder} is a folder, so it has no layout", "State the layout of each file in it.")
    files = [path for path in files_under(folder, holds_no_data) if _is_for(path, side)]
    with reading("folder", folder):
        kept = sorted(folder.glob(f"*{KEPT_SUFFIX}"))
        data_sets = in_order([entry for entry in folder.iterdir() if is_data_set(entry) and entry.is_dir()])
    if kept:
        raise InputError(f"The folder {folder} holds {kept[0].name}, which is loaded only by name", "Name the files.")

    if data_sets:
        files = [path for path in files if not _is_beside_data_sets(path, folder)]
        _refuse_files_outside(data_sets, files, folder)
        by_data_set: dict[Path, list[Path]] = {data_set: [] for data_set in data_sets}
        for path in files:
            by_data_set[path.parent].append(path)
        iterations = [_one_iteration(source, data_set, paths, side) for data_set, paths in by_data_set.items()]
        return [apply_name(source, iterations)]

    _refuse_files_outside([folder], files, folder)
    # Each of these may hold a whole iteration, or several. All the other files together are one.
    archives = [path for path in files if path.suffix.lower() in (".json", ".npz", *TABLE_SUFFIXES)]
    batches = [read_file(replace(source, path=path)) for path in archives]
    singles = in_order(list(set(files) - set(archives)))
    if singles or not batches:
        batches.insert(0, [_one_iteration(source, folder, singles, side)])
    return [apply_name(source, batch) for batch in batches]


def holds_no_data(folder: Path) -> bool:
    """Whether it is a hidden folder or a run folder, either of which may well lie among the tensors."""
    return folder.name.startswith(".") or os.path.exists(folder / "run.json")  # noqa: PTH110 (Path may raise)


def _is_for(path: Path, side: Side) -> bool:
    if path.suffix.lower() in UNREADABLE_SUFFIXES:
        # Beside a model, it is the model's weights.
        return not any(path.parent.glob("*.onnx"))
    return is_tensor_file(path) and side_of(path) in (side, None)


def _is_beside_data_sets(path: Path, folder: Path) -> bool:
    """Whether it is a file that comes with ONNX test data and is no part of it: settings, or a model's class names."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return path.parent == folder and any(folder.glob("*.onnx"))
    return path == folder / _TEST_CASE_SETTINGS


def _refuse_files_outside(places: list[Path], files: list[Path], folder: Path) -> None:
    allowed = set(places)
    strays = [str(path.relative_to(folder)) for path in files if path.parent not in allowed]
    if strays:
        raise InputError(
            f"The folder {folder} also holds {listing(strays)}, which would be left out",
            "Name the files or folders to load, or move the others away.",
        )


def _one_iteration(source: Source, folder: Path, files: list[Path], side: Side) -> Iteration:
    if not files:
        raise InputError(
            f"The folder {folder} has no test_data_set_N, {side}_N.pb, .npy, .npz, .json or .csv in it",
            "Name the files themselves.",
        )
    values = []
    for path in files:
        iteration, *others = read_file(replace(source, path=path))
        if others:
            raise InputError(f"{path} holds several iterations, and {folder} is one", "Name the file itself.")
        values += iteration
    return values

"""Writes a folder that holds several runs whole, so that a merged report can be judged again too."""

from collections.abc import Sequence
from pathlib import Path

from ort_parity.errors import writing
from ort_parity.store.folder import link_or_copy, own_files
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import HEADER_FILE, PARTS_FOLDER, REPORT_FILES, MergeHeader
from ort_parity.store.writer import write_header


def copy_runs(runs: Sequence[StoredRun], folder: Path) -> None:
    """`folder` has been claimed."""
    names = [str(number) for number in range(1, len(runs) + 1)]
    write_header(folder, MergeHeader(parts=names))
    with writing(folder):
        for run, name in zip(runs, names, strict=True):
            files = [run.folder / file for file in own_files(run.folder) if file not in REPORT_FILES]
            files = [file for file in files if not file.is_symlink()]
            # The header goes first, so that a copy cut short is still recognised as ours.
            files.sort(key=lambda file: file.name != HEADER_FILE)
            targets = [folder / PARTS_FOLDER / name / file.relative_to(run.folder) for file in files]
            for parent in {target.parent for target in targets}:
                parent.mkdir(parents=True, exist_ok=True)
            for file, target in zip(files, targets, strict=True):
                link_or_copy(file, target)

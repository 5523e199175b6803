"""Writes a folder that holds several runs whole, so that a merged report can be judged again too."""

import os
from collections.abc import Sequence
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from ort_parity.core.manifest import add_to_manifest
from ort_parity.core.values.digests import digest_of
from ort_parity.errors import writing
from ort_parity.host.files import append_to, link_or_copy
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.contents import log_files, staged_files, tensor_files, values_in
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import (
    CHECKS_FILE,
    OBSERVATIONS_FILE,
    PARTS_FOLDER,
    ExitFault,
    MergeHeader,
    ObservationLine,
    Seal,
)
from ort_parity.store.writer import journal_of, write_header


def start_merge(folder: Path, part_count: int) -> list[Path]:
    """Makes a claimed folder a merged one, and returns where its parts go: the first numbers that are free."""
    parts_folder = folder / PARTS_FOLDER
    free_numbers = (str(number) for number in count(1) if not os.path.lexists(parts_folder / str(number)))
    parts = list(islice(free_numbers, part_count))
    write_header(folder, MergeHeader(parts=parts))
    return [parts_folder / part for part in parts]


def copy_runs(runs: Sequence[StoredRun], folder: Path) -> None:
    """Copies the runs into a claimed folder: their records, and the files that those name."""
    with writing(folder):
        for run, target in zip(runs, start_merge(folder, len(runs)), strict=True):
            target.mkdir(parents=True)
            # The records go first, so that a copy which is cut short can still be deleted.
            _write_records(run, target)
            _copy_files(run, target)


def _write_records(run: StoredRun, target: Path) -> None:
    """Writes them from memory, where they have been checked and cleared of secrets."""
    checks = journal_of(run.checks.values())
    observations = journal_of(run.all_lines())
    seal = Seal(digest_of([checks]), digest_of([observations])) if run.header.seal else None
    write_header(target, replace(run.header, seal=seal))
    append_to(target / CHECKS_FILE, checks)
    append_to(target / OBSERVATIONS_FILE, observations)


def _copy_files(run: StoredRun, target: Path) -> None:
    source = ConfinedFolder(run.folder)
    lines: list[ObservationLine | ExitFault] = [*run.all_lines(), *run.header.exit_faults]
    tensors = tensor_files(values_in(run.checks.values(), lines))
    unchanged = [*filter(source.has_file, tensors), *staged_files(source, run.checks.values())]
    logs = list(filter(source.has_file, log_files(lines)))
    names = [*unchanged, *logs]
    if run.header.format != 1:
        add_to_manifest(target, names)
    for parent in {name.rpartition("/")[0] for name in names}:
        (target / parent).mkdir(parents=True, exist_ok=True)
    for name in unchanged:
        link_or_copy(f"{run.folder}/{name}", f"{target}/{name}")
    for name in logs:
        append_to(target / name, run.read_log_bytes(name))

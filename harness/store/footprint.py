"""Finds what an earlier run wrote in a folder, and deletes that and nothing else.

The records may be cut short, damaged or forged. What cannot be read names nothing, so its files stay.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from ort_parity.core.manifest import FILES_FOLDER, LOGS_FOLDER, MANIFEST_FILE, TENSORS_FOLDER
from ort_parity.core.report_files import REPORT_FILES
from ort_parity.host.files import link_or_copy, partial_path
from ort_parity.store.confined import ConfinedFolder, is_plain_name
from ort_parity.store.contents import log_files, staged_files, tensor_files, values_in
from ort_parity.store.records import (
    CHECKS_FILE,
    HEADER_FILE,
    OBSERVATIONS_FILE,
    PARTS_FOLDER,
    ExitFault,
    ObservationLine,
    StoredCheck,
)

T = TypeVar("T")

DATA_FOLDERS = (TENSORS_FOLDER, FILES_FOLDER, LOGS_FOLDER)
_DATA_PREFIXES = tuple(f"{folder}/" for folder in DATA_FOLDERS)
# Whatever a manifest says, no other kind of folder is deleted with all that is in it.
_SCRATCH_FOLDER = re.compile(rf"{FILES_FOLDER}/[0-9a-f]{{32}}/")
_UNREADABLE = (OSError, ValueError, RecursionError, msgspec.DecodeError)


class HeaderOutline(msgspec.Struct):
    """As much of a header as marks a run folder, whatever its format and whatever else is wrong with it."""

    kind: Literal["run", "merge"]
    format: object
    parts: object = None
    exit_faults: object = None


def read_outline(folder: ConfinedFolder) -> HeaderOutline | None:
    """None if this is no run folder."""
    try:
        return msgspec.json.decode(folder.read(HEADER_FILE), type=HeaderOutline)
    except _UNREADABLE:
        return None


@dataclass
class Footprint:
    """What one run or merge wrote. Names are relative to its folder."""

    folder: ConfinedFolder
    # In the order of deletion, with the header last: a deletion that is killed can then be taken up again.
    top_files: list[str] = field(default_factory=list)
    data_files: set[str] = field(default_factory=set)
    scratch_folders: set[str] = field(default_factory=set)
    parts: dict[str, "Footprint"] = field(default_factory=dict)

    def delete(self) -> None:
        """Deletes it all, and each folder that this leaves empty. Raises OSError."""
        for part in self.parts.values():
            part.delete()
        for name in self.scratch_folders:
            if self.folder.has_folder(name):
                shutil.rmtree(self.folder.path / name)
        for name in self.data_files:
            self.folder.remove_file(name)
        # What is left may be the partial file of a worker that was killed. Usually nothing is.
        if self.folder.names_in(TENSORS_FOLDER):
            for name in self.data_files:
                self.folder.remove_file(partial_path(name))
        # A folder's name sorts before those of the folders in it.
        for name in sorted(self._folders(), reverse=True):
            self.folder.remove_if_empty(name)
        for name in self.top_files:
            self.folder.remove_file(partial_path(name))
            self.folder.remove_file(name)
        self.folder.remove_file(partial_path(HEADER_FILE))

    def move_to(self, target: Path) -> None:
        """Moves the run to a new folder, less its reports and scratch folders. Raises OSError."""
        records = [name for name in reversed(self.top_files) if name not in REPORT_FILES and self.folder.has_file(name)]
        target.mkdir(parents=True)
        # Linked and not moved, so that after a kill each of the two folders still says what is its own.
        for name in records:
            link_or_copy(self.folder.path / name, target / name)
        for name, part in self.parts.items():
            part.move_to(target / name)
        data_files = [name for name in self.data_files if self.folder.has_file(name)]
        for parent in {name.rpartition("/")[0] for name in data_files}:
            (target / parent).mkdir(parents=True, exist_ok=True)
        for name in data_files:
            self.folder.move_file(name, target)
        self.delete()

    def _folders(self) -> set[str]:
        folders = {*DATA_FOLDERS, PARTS_FOLDER, *self.parts}
        for name in self.data_files:
            parent = name.rpartition("/")[0]
            while parent not in folders:
                folders.add(parent)
                parent = parent.rpartition("/")[0]
        return folders


def footprint_of(folder: ConfinedFolder) -> Footprint:
    """What the run or the merge in this folder wrote. Empty if it is no run folder."""
    outline = read_outline(folder)
    if not outline:
        return Footprint(folder)
    if outline.kind == "run":
        return _run_footprint(folder, outline)
    return Footprint(folder, [*REPORT_FILES, HEADER_FILE], parts=_part_footprints(folder, outline))


def _part_footprints(folder: ConfinedFolder, outline: HeaderOutline) -> dict[str, Footprint]:
    parts = {}
    for number in _converted(outline.parts, str):
        name = f"{PARTS_FOLDER}/{number}"
        if "/" in number or not folder.has_folder(name):
            continue
        part = ConfinedFolder(folder.path / name)
        part_outline = read_outline(part)
        if part_outline and part_outline.kind == "run":
            parts[name] = _run_footprint(part, part_outline)
        else:
            # The merge was killed before this part had a whole header.
            parts[name] = Footprint(part)
    return parts


def _run_footprint(folder: ConfinedFolder, outline: HeaderOutline) -> Footprint:
    footprint = Footprint(folder, [*REPORT_FILES, OBSERVATIONS_FILE, CHECKS_FILE, HEADER_FILE])
    has_manifest = outline.format != 1 and folder.has_file(MANIFEST_FILE)
    if has_manifest:
        footprint.top_files.insert(0, MANIFEST_FILE)
        names = set(_readable_lines(folder, MANIFEST_FILE, str))
    else:
        names = _names_in_records(folder, outline)
    for name in names:
        if _SCRATCH_FOLDER.fullmatch(name):
            footprint.scratch_folders.add(name.removesuffix("/"))
        elif name.startswith(_DATA_PREFIXES) and is_plain_name(name):
            footprint.data_files.add(name)
    return footprint


def _names_in_records(folder: ConfinedFolder, outline: HeaderOutline) -> set[str]:
    checks = list(_readable_lines(folder, CHECKS_FILE, StoredCheck))
    lines: list[ObservationLine | ExitFault] = [
        *_readable_lines(folder, OBSERVATIONS_FILE, ObservationLine),
        *_converted(outline.exit_faults, ExitFault),
    ]
    names = log_files(lines) | staged_files(folder, checks)
    with suppress(RecursionError):
        names |= tensor_files(values_in(checks, lines))
    return names


def _readable_lines(folder: ConfinedFolder, name: str, type: type[T]) -> Iterator[T]:
    if not folder.has_file(name):
        return
    decoder = msgspec.json.Decoder(type)
    for line in folder.read(name).splitlines():
        try:
            record = decoder.decode(line)
        except _UNREADABLE:
            continue
        yield record


def _converted(items: object, type: type[T]) -> Iterator[T]:
    """Those items of a header's list that have the right type."""
    if not isinstance(items, list):
        return
    for item in items:
        try:
            record = msgspec.convert(item, type)
        except _UNREADABLE:
            continue
        yield record

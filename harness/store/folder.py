"""Takes possession of an output folder, so that a run can be written there and nothing of the user's is lost."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.manifest import MANIFEST_FILE, TENSORS_FOLDER
from ort_parity.core.report_files import REPORT_FILES
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError, writing
from ort_parity.host.files import folder_lock
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.footprint import DATA_FOLDERS, Footprint, footprint_of, read_outline
from ort_parity.store.records import CHECKS_FILE, HEADER_FILE, OBSERVATIONS_FILE, PARTS_FOLDER

# The names that a run needs at the top of its folder.
_TOP_FILES = (*REPORT_FILES, CHECKS_FILE, OBSERVATIONS_FILE, MANIFEST_FILE, HEADER_FILE)
_SUBFOLDERS = (*DATA_FOLDERS, PARTS_FOLDER)
# Where an earlier run waits until the one that replaces it has shown something.
EARLIER_RUN = ".earlier-run"
RESERVED_NAMES = (*_TOP_FILES, *_SUBFOLDERS, EARLIER_RUN)
_TENSOR_FILE = re.compile(rf"{TENSORS_FOLDER}/(?P<digest>[0-9a-f]{{32}})")
_REMEDY = "Choose another --out."


def is_run_folder(folder: Path) -> bool:
    """Whether the folder has the header of a run or a merge. The rest of it may still be damaged."""
    return read_outline(ConfinedFolder(folder)) is not None


@contextmanager
def locked(folder: Path, *, wait: bool) -> Iterator[None]:
    """Keeps other runs out of the folder. Unless told to wait, raises InputError if one is in it."""
    with folder_lock(folder, wait=wait) as is_held:
        if not is_held:
            raise InputError(f"Another run is writing to {folder}", "Wait for it, or choose another --out.")
        yield


@contextmanager
def claimed(folder: Path, spare: Iterable[Path] = (), *, keep_earlier: bool = False) -> Iterator[None]:
    """Deletes what an earlier run wrote in the folder, or moves it to EARLIER_RUN, and keeps other runs out.

    Raises InputError, with nothing deleted, if something is in a new run's way or a `spare` path is among its files.
    """
    with writing(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, so it cannot be the run folder", _REMEDY)
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=False):
        with writing(folder):
            _require_outside(spare, folder)
            earlier = footprint_of(ConfinedFolder(folder))
            if not earlier.top_files:
                refuse_lfs_pointer(folder / HEADER_FILE)
                _require_no_data(earlier.folder)
            _require_nothing_in_the_way(earlier)
            # A run that is there already was followed only by ones that showed nothing, and is worth more than they.
            if keep_earlier and earlier.top_files and not earlier.folder.has_entry(EARLIER_RUN):
                earlier.move_to(folder / EARLIER_RUN)
            else:
                earlier.delete()
            if not keep_earlier:
                delete_earlier_run(folder)
        yield


def delete_earlier_run(folder: Path) -> None:
    """Deletes the run that `claimed` set aside, if there is one."""
    confined = ConfinedFolder(folder)
    if confined.has_folder(EARLIER_RUN):
        with writing(folder):
            footprint_of(ConfinedFolder(folder / EARLIER_RUN)).delete()
            confined.remove_if_empty(EARLIER_RUN)


def require_vacant(folder: Path) -> None:
    """Raises InputError unless a run can be written at this path with nothing overwritten."""
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise _in_the_way(folder.parent, folder.name)
    _require_nothing_in_the_way(Footprint(ConfinedFolder(folder)))


def unused_name(folder: Path, stem: str, suffix: str = "") -> str:
    """A path in the folder at which there is nothing yet: the stem and suffix, with a number between if need be."""
    name = stem + suffix
    number = 1
    while os.path.lexists(f"{folder}/{name}"):
        number += 1
        name = f"{stem}-{number}{suffix}"
    return name


def _require_outside(spare: Iterable[Path], folder: Path) -> None:
    ours = [Path(os.path.realpath(folder), name) for name in RESERVED_NAMES]
    for path in spare:
        real_path = Path(os.path.realpath(path))
        if real_path == Path(os.path.realpath(folder)) and is_run_folder(folder):
            raise InputError(f"{path} is one of the runs to merge, and would be replaced", _REMEDY)
        if any(real_path.is_relative_to(own) for own in ours):
            raise InputError(f"{path} lies in {folder}, which this run would replace", _REMEDY)


def _require_no_data(folder: ConfinedFolder) -> None:
    """In a folder that is no run folder, a `logs` or the like is the user's own, and a run's files must stay out."""
    for name in _SUBFOLDERS:
        if folder.names_in(name):
            raise InputError(f"{folder.path} is no run folder, and its {name} is in the way", _REMEDY)


def _require_nothing_in_the_way(earlier: Footprint) -> None:
    """Looks at what would be left once the earlier run was deleted."""
    folder = earlier.folder
    for name in _TOP_FILES:
        will_go = name in earlier.top_files and not folder.has_folder(name)
        if folder.has_entry(name) and not will_go:
            raise _in_the_way(folder.path, name)
    if folder.has_entry(EARLIER_RUN) and not folder.has_file(f"{EARLIER_RUN}/{HEADER_FILE}"):
        raise _in_the_way(folder.path, EARLIER_RUN)
    for name in _SUBFOLDERS:
        # A link here would take the run's files elsewhere.
        if folder.has_entry(name) and not folder.has_folder(name):
            raise _in_the_way(folder.path, name)
    for name in folder.names_in(TENSORS_FOLDER):
        will_go = name in earlier.data_files and not folder.has_folder(name)
        if not will_go and _is_false_tensor(folder, name):
            raise _in_the_way(folder.path, name)


def _is_false_tensor(folder: ConfinedFolder, name: str) -> bool:
    """A run takes any file with a tensor's name for that tensor."""
    named = _TENSOR_FILE.fullmatch(name)
    if not named:
        return False
    return not folder.has_file(name) or digest_of_file(folder.path / name) != named["digest"]


def _in_the_way(folder: Path, name: str) -> InputError:
    return InputError(f"{folder / name} is in the way, and no run wrote it", "Move it, or choose another --out.")

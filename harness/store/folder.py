"""Takes possession of an output folder, deleting only what an earlier run wrote there."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from ort_parity.errors import InputError, writing
from ort_parity.store.records import CHECKS_FILE, HEADER_FILE, OBSERVATIONS_FILE, PARTS_FOLDER, REPORT_FILES

_FILES = (*REPORT_FILES, CHECKS_FILE, OBSERVATIONS_FILE, f"{HEADER_FILE}.part", HEADER_FILE)
_DIGEST = "[0-9a-f]{32}"
# The paths that the product writes in each subfolder.
_SUBFOLDERS = {
    "tensors": re.compile(rf"{_DIGEST}(\.part)?"),
    "files": re.compile(rf"{_DIGEST}(/.+|\.onnx)"),
    "logs": re.compile(r".+-[0-9a-f]{8}\.log"),
}


@contextmanager
def claimed(folder: Path, spare: Iterable[Path] = ()) -> Iterator[None]:
    """Empties the folder of any earlier run, and keeps other runs out. Refuses if that would delete a `spare` path."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, so it cannot be the run folder", "Choose another --out.")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=False):
        ours = [folder / name for name in (*_FILES, *_SUBFOLDERS, PARTS_FOLDER)]
        for path in spare:
            if any(path.resolve().is_relative_to(own.resolve()) for own in ours):
                raise InputError(f"{path} lies in {folder}, which this run would replace", "Choose another --out.")
        if not is_run_folder(folder) and (foreign := [path for path in ours if _is_occupied(path)]):
            raise InputError(
                f"{folder} is no run folder, and its {foreign[0].name} is in the way", "Choose another --out."
            )
        with writing(folder):
            _clear(folder)
        yield


@contextmanager
def locked(folder: Path, *, wait: bool) -> Iterator[None]:
    with writing(folder):
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise InputError(f"Another run is writing to {folder}", "Wait for it, or choose another --out.") from None
        yield
    finally:
        os.close(descriptor)


def is_run_folder(folder: Path) -> bool:
    try:
        header = msgspec.json.decode((folder / HEADER_FILE).read_bytes(), type=dict)
    except (OSError, ValueError):
        return False
    return "format" in header and header.get("kind") in ("run", "merge")


def own_files(folder: Path) -> Iterator[str]:
    """The relative paths of one run's files, header last, and not those of runs merged into it."""
    for name, pattern in _SUBFOLDERS.items():
        for parent, _, files in os.walk(folder / name):
            inside = Path(parent).relative_to(folder / name).as_posix()
            prefix = "" if inside == "." else f"{inside}/"
            yield from (f"{name}/{prefix}{file}" for file in files if pattern.fullmatch(prefix + file))
    yield from (name for name in _FILES if (folder / name).is_file())


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{HEADER_FILE}.part")
    with writing(path):
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def link_or_copy(source: Path, target: Path) -> None:
    # Links are safe: a run never rewrites a file in place.
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _is_occupied(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _clear(folder: Path) -> None:
    parts = [part for part in (folder / PARTS_FOLDER).glob("*") if is_run_folder(part) and not part.is_symlink()]
    for part in parts:
        _clear(part)
    for name in list(own_files(folder)):
        # Path objects cost more than the system call.
        os.unlink(f"{folder}/{name}")  # noqa: PTH108
    made = [made for made in (folder / "files").glob("*") if re.fullmatch(_DIGEST, made.name)]
    nested = [Path(parent) for root in made for parent, _, _ in os.walk(root, topdown=False)]
    for emptied in (*parts, *nested, *(folder / name for name in (*_SUBFOLDERS, PARTS_FOLDER))):
        # One that still holds something of the user's stays.
        with suppress(OSError):
            emptied.rmdir()

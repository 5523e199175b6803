"""Chooses the folders that runs are written to. Imports nothing heavy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ort_parity.errors import InputError, writing


class GatheredFolders(NamedTuple):
    """The two folders that `run --gather` writes."""

    run: Path
    merged: Path


def gathered_folders(gather: Path, bindings: Sequence[str], out: Path | None) -> GatheredFolders:
    """Where a gathering run of these bindings goes, and where its merge with the others goes."""
    return GatheredFolders(gather / "-".join(bindings), out or gather / "report")


@contextmanager
def numbered_folder(parent: Path) -> Iterator[Path]:
    """Makes a folder in `parent` with the next number, and takes it away again if nothing is written to it."""
    if parent.exists() and not parent.is_dir():
        raise InputError(f"{parent} is a file, so it cannot hold run folders", "Choose another `out`.")
    with writing(parent):
        folder = _make_numbered_folder(parent)
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def _make_numbered_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    numbers = [int(entry.name) for entry in parent.iterdir() if entry.name.isdecimal()]
    for number in count(max(numbers, default=0) + 1):
        folder = parent / str(number)
        # Of several processes that try one number, only one succeeds.
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder

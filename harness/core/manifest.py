"""The list of what a run has written in its folder's subfolders, which is all that a later run deletes there.

The controller and the workers both add to it. A name goes in before its file is made, so it holds after a kill too.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ort_parity.errors import writing
from ort_parity.host.files import append_to

# One JSON string a line: a path relative to the run folder. One that ends in a slash is a scratch folder.
MANIFEST_FILE = "written.jsonl"
TENSORS_FOLDER = "tensors"
FILES_FOLDER = "files"
LOGS_FOLDER = "logs"


def add_to_manifest(run_folder: str | Path, names: Iterable[str]) -> None:
    """Records that the run is about to make these files. Raises OSError."""
    lines = b"".join(msgspec.json.encode(name) + b"\n" for name in names)
    append_to(f"{run_folder}/{MANIFEST_FILE}", lines)


def new_scratch_folder(run_folder: str | Path) -> Path:
    """Makes an empty folder for a worker. If the worker crashes, a later run deletes it with all that is in it."""
    name = f"{FILES_FOLDER}/{os.urandom(16).hex()}/"
    folder = Path(run_folder, name)
    with writing(folder):
        add_to_manifest(run_folder, [name])
        folder.mkdir(parents=True)
    return folder

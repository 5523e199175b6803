"""Recognises the few lines of text that a checkout without Git LFS leaves in place of a file."""

import os
import stat
from pathlib import Path

from ort_parity.errors import InputError

_POINTER_START = b"version https://git-lfs."
# The limit in Git LFS's specification.
_LARGEST_POINTER = 1024


class LfsPointerError(InputError):
    """A file that is needed has not been fetched from Git LFS."""


def is_lfs_pointer(path: Path) -> bool:
    """Whether the file is a pointer. One that cannot be read is not, so that its reader can say why."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_POINTER:
            return False
        return path.read_bytes().startswith(_POINTER_START)
    except (OSError, ValueError):
        return False


def refuse_lfs_pointer(path: Path) -> None:
    """Raises InputError if the file is a pointer."""
    if is_lfs_pointer(path):
        raise LfsPointerError(
            f"{path} is a Git LFS pointer, not the file itself", "Run `git lfs pull`, or check out with LFS turned on."
        )


def refuse_lfs_pointers_in(folder: Path) -> None:
    """Raises InputError if a file at any depth of the folder is a pointer. Links are not followed."""
    for parent, subfolders, names in os.walk(folder):
        subfolders.sort()
        for name in sorted(names):
            path = Path(parent, name)
            if not path.is_symlink():
                refuse_lfs_pointer(path)

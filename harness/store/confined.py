"""Reaches files by the names in a record, which anyone may have written, without ever leaving the folder."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

# A run has thousands of files, and Path objects cost more than the system calls do.
# ruff: noqa: PTH106, PTH108, PTH123


def is_plain_name(name: str) -> bool:
    """Whether a path is relative and only leads downwards."""
    return "\0" not in name and not {"", ".", ".."}.intersection(name.split("/"))


class ConfinedFolder:
    """A folder in which only real files and real folders count. Links, FIFOs and devices are never opened.

    It remembers which folders it has seen, so make a new one for each task.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._prefix = f"{path}/"
        self._real_folders = {""}

    def has_entry(self, name: str) -> bool:
        """Whether anything at all has this name, even a link that leads nowhere."""
        return self._mode(name) != 0

    def has_file(self, name: str) -> bool:
        """Whether this is a regular file, with no link on the way to it."""
        return stat.S_ISREG(self._mode(name))

    def has_folder(self, name: str) -> bool:
        """Whether this is a folder, with no link on the way to it."""
        if name not in self._real_folders and stat.S_ISDIR(self._mode(name)):
            self._real_folders.add(name)
        return name in self._real_folders

    def is_diverted(self, name: str) -> bool:
        """Whether a link, a FIFO or the like stands where this file or one of its folders should be."""
        if self.has_entry(name):
            return not self.has_file(name)
        return any(self.has_entry(str(parent)) and not self.has_folder(str(parent)) for parent in Path(name).parents)

    def names_in(self, folder: str) -> list[str]:
        """The paths of a subfolder's entries. Empty if it is no real folder."""
        if not self.has_folder(folder):
            return []
        return [f"{folder}/{name}" for name in os.listdir(self._prefix + folder)]  # noqa: PTH208

    def open(self, name: str) -> BinaryIO:
        """Opens a regular file for reading. Raises OSError for anything else."""
        if not self.has_file(name):
            raise OSError(f"{name} is {'not a regular file' if self.has_entry(name) else 'missing'}")
        return open(self._prefix + name, "rb")

    def read(self, name: str) -> bytes:
        """The content of a regular file. Raises OSError for anything else."""
        with self.open(name) as file:
            return file.read()

    def remove_file(self, name: str) -> None:
        """Removes whatever has this name, unless it is a folder. Of a link, only the link goes."""
        mode = self._mode(name)
        if mode and not stat.S_ISDIR(mode):
            os.unlink(self._prefix + name)

    def move_file(self, name: str, target: Path) -> None:
        """Moves a file that is known to be here to the same path under another folder."""
        os.rename(self._prefix + name, f"{target}/{name}")  # noqa: PTH104

    def remove_if_empty(self, folder: str) -> None:
        """Removes a subfolder, unless it still holds something."""
        if self.has_folder(folder) and not self.names_in(folder):
            os.rmdir(self._prefix + folder)
            self._real_folders.remove(folder)

    def _mode(self, name: str) -> int:
        """The entry's type and permissions, or 0 if it cannot be reached through real folders."""
        if not is_plain_name(name) or not self._is_real_path(name.rpartition("/")[0]):
            return 0
        return self._own_mode(name)

    def _is_real_path(self, folder: str) -> bool:
        if folder in self._real_folders:
            return True
        reached = ""
        for part in folder.split("/"):
            reached = f"{reached}/{part}" if reached else part
            if not stat.S_ISDIR(self._own_mode(reached)):
                return False
            self._real_folders.add(reached)
        return True

    def _own_mode(self, name: str) -> int:
        try:
            return os.lstat(self._prefix + name).st_mode
        except (OSError, ValueError):
            return 0

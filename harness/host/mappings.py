"""Memory that is mapped from a file, or shared with a child process."""

import mmap
import os
from typing import BinaryIO


def map_whole_file(file: BinaryIO) -> memoryview:
    """A read-only view of a file that is about to be read from end to end. It outlives the file's closing."""
    # One call fills the page tables, in place of a fault for every few pages.
    return memoryview(mmap.mmap(file.fileno(), 0, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE, prot=mmap.PROT_READ))


class SharedWord:
    """A word that a child writes, and that its parent can still read after the child has crashed."""

    _BYTES = 16

    def __init__(self, descriptor: int | None = None) -> None:
        """The parent makes it with no descriptor. The child is given the parent's."""
        if descriptor is None:
            descriptor = os.memfd_create("word")
            os.ftruncate(descriptor, self._BYTES)
        self.descriptor = descriptor
        self._memory = mmap.mmap(descriptor, self._BYTES)

    def write(self, word: str) -> None:
        """Replaces the word. Costs no system call."""
        self._memory[:] = word.encode().ljust(self._BYTES, b"\0")

    def read(self) -> str:
        """The last word written, or "" if there has been none."""
        return self._memory[:].rstrip(b"\0").decode()

    def close(self) -> None:
        """Releases this process's hold on it."""
        self._memory.close()
        os.close(self.descriptor)

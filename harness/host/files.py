"""Writing files so that a kill, a second writer or a planted link does no harm."""

import binascii
import fcntl
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ort_parity.errors import writing

# The tensor store calls these thousands of times a run, and Path and file objects cost more than the system calls.
# ruff: noqa: PTH105, PTH108

_ANYONE = 0o666
_OWNER_ONLY = 0o600


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Opens a new file that takes the place of `path` once the block ends well. A link at `path` is not followed."""
    partial = partial_path(str(path))
    with writing(path), _held_partial(partial, _ANYONE) as descriptor:
        with open(descriptor, "wb", closefd=False) as file:
            yield file
        os.replace(partial, path)


def write_once(path: str, chunks: Iterable[bytes | memoryview], *, private: bool = False) -> None:
    """Like `atomic_write`, but a file that is already there stays. Raises OSError.

    Of several processes that arrive together, one writes while the rest wait, and take over if it dies.
    """
    partial = partial_path(path)
    with _held_partial(partial, _OWNER_ONLY if private else _ANYONE) as descriptor:
        if os.access(path, os.F_OK):
            return
        for chunk in chunks:
            _write_all(descriptor, chunk)
        os.replace(partial, path)


def partial_path(path: str) -> str:
    """Where a file lies until it is whole. It is always the same, so the next writer clears what a killed one left."""
    folder, separator, name = path.rpartition("/")
    # A checksum, since the name itself may already be as long as a name can be.
    return f"{folder}{separator}.ort-parity-{binascii.crc32(os.fsencode(name)):08x}.part"


def append_to(path: str | Path, content: bytes) -> None:
    """Adds to the end of a file, which it creates if need be. Raises OSError, also where `path` is a link."""
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(path, flags, _ANYONE)
    try:
        _write_all(descriptor, content)
    finally:
        os.close(descriptor)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Gives a file a second name, or copies it where that cannot be done. For files that nothing rewrites in place."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        shutil.copyfile(source, target)


@contextmanager
def folder_lock(folder: Path, *, wait: bool) -> Iterator[bool]:
    """Yields whether it got the lock, which lasts until the block or the process ends."""
    with writing(folder):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with writing(folder):
            is_held = _lock(descriptor, wait=wait)
        yield is_held
    finally:
        os.close(descriptor)


def _write_all(descriptor: int, content: bytes | memoryview) -> None:
    # One call may write only a part, and never more than 2 GiB.
    rest = memoryview(content)
    while rest.nbytes:
        rest = rest.cast("B")[os.write(descriptor, rest) :]


def _lock(descriptor: int, *, wait: bool) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _held_partial(partial: str, mode: int) -> Iterator[int]:
    """Yields the descriptor of a new, locked file at `partial`, and removes the file unless the block renames it."""
    while True:
        try:
            descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        except FileExistsError:
            _wait_for_other_writer(partial)
            continue
        try:
            _lock(descriptor, wait=True)
            # Before it was locked, another writer may have taken it for abandoned and removed it.
            if _lies_at(descriptor, partial):
                yield descriptor
                return
        finally:
            _remove_and_close(descriptor, partial)


def _wait_for_other_writer(partial: str) -> None:
    """Returns once the file at `partial` has gone. Removes it if no living process holds it."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(os.lstat(partial).st_mode):
            os.unlink(partial)
            return
        descriptor = os.open(partial, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            _lock(descriptor, wait=True)
        except BaseException:
            os.close(descriptor)
            raise
        _remove_and_close(descriptor, partial)


def _remove_and_close(descriptor: int, partial: str) -> None:
    try:
        if _lies_at(descriptor, partial):
            os.unlink(partial)
    finally:
        os.close(descriptor)


def _lies_at(descriptor: int, path: str) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.fstat(descriptor))
    except FileNotFoundError:
        return False

"""Standard streams that cannot fail a command halfway, and the statuses that shells give to signals."""

import io
import os
import signal
import sys
from typing import Any

INTERRUPTED_STATUS = 128 + signal.SIGINT


class GuardedFile(io.FileIO):
    """A standard stream that drops its output from the first failed write on, and remembers why."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        """Writes the bytes, or drops them if the stream has failed."""
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def guard_standard_streams() -> GuardedFile | None:
    """Makes printing safe, so that a closed pipe or a full disk cannot take the place of a command's result.

    Returns the file under stdout, or None if the caller has put a stream of its own there.
    """
    fill_closed_descriptors()
    if sys.stderr is sys.__stderr__:
        sys.stderr = _text_stream(GuardedFile(2, "w", closefd=False), sys.stderr)
    if sys.stdout is not sys.__stdout__:
        return None
    stdout = GuardedFile(1, "w", closefd=False)
    sys.stdout = _text_stream(stdout, sys.stdout)
    return stdout


def fill_closed_descriptors() -> None:
    """Opens the null device in place of any closed standard stream.

    After `>&-`, the next file to be opened would get that number, and all that is printed with it.
    """
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:
            # The lowest free number is the one that is given out.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)


def _text_stream(file: GuardedFile, original: io.TextIOWrapper | None) -> io.TextIOWrapper:
    if original is None:
        encoding, line_buffering = "utf-8", False
    else:
        encoding, line_buffering = original.encoding, original.line_buffering or original.write_through
    return io.TextIOWrapper(io.BufferedWriter(file), encoding, "backslashreplace", line_buffering=line_buffering)

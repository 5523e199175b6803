"""Progress on a terminal, in a log, and where stderr cannot be written."""

import os
import select
import sys
import time

import pytest

from ort_parity.commands import progress


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    for name in ("_TERMINAL_SECONDS", "_FIRST_DRAWING_SECONDS", "_LOG_SECONDS"):
        monkeypatch.setattr(progress, name, 0.005)
    monkeypatch.setenv("TERM", "xterm")


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 30)[0], seen
        seen += os.read(descriptor, 4096)
    return seen


@pytest.mark.parametrize("is_terminal", [True, False])
def test_counts_and_notes_are_shown(monkeypatch, is_terminal):
    reading, writing = os.openpty() if is_terminal else os.pipe()
    with open(writing, "w") as stream:  # noqa: PTH123
        monkeypatch.setattr(sys, "stderr", stream)
        with progress.ConsoleProgress() as shown:
            shown.update("java", "rerun", 3, 12)
            seen = read_until(reading, b"rerun 3/12")
            shown.note("installing [bold]x")
            read_until(reading, b"ort-parity: installing [bold]x ...")
    os.close(reading)
    assert (b"java" in seen, b"\x1b" in seen) == (True, is_terminal)


@pytest.mark.parametrize("state", ["absent", "closed", "full"])
def test_a_stderr_that_cannot_be_written_fails_nothing(monkeypatch, state):
    # Closing it would fail if anything were left in its buffer.
    with open("/dev/full", "w") as stream:  # noqa: PTH123
        if state == "closed":
            stream.close()
        monkeypatch.setattr(sys, "stderr", None if state == "absent" else stream)
        with progress.ConsoleProgress() as shown:
            shown.note("installing")
            time.sleep(0.02)

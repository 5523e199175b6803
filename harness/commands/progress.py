"""Tells the user, on stderr, what long work is going on."""

import sys
import threading
import time
from typing import Self

from ort_parity.report.text import one_line

_TERMINAL_SECONDS = 0.2
_LOG_SECONDS = 10


class Progress:
    """Shows nothing: for callers that have their own output."""

    def note(self, message: str) -> None:
        pass

    def update(self, lane: str, state: str) -> None:
        """An empty state ends the lane."""


class ConsoleProgress(Progress):
    """One line that redraws itself on a terminal, or a line every so often in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._lanes: dict[str, str] = {}
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._started = time.monotonic()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._ticker.join()
        self._write("")

    def note(self, message: str) -> None:
        self._write(f"ort-parity: {one_line(message)} ...\n")

    def update(self, lane: str, state: str) -> None:
        self._lanes[lane] = state

    def _tick(self) -> None:
        while not self._stop.wait(_TERMINAL_SECONDS if self._terminal else _LOG_SECONDS):
            states = "  ".join(f"{lane} {state}" for lane, state in list(self._lanes.items()) if state)
            line = f"[{time.monotonic() - self._started:.0f} s] {states or 'preparing'}"
            self._write(line[:79] if self._terminal else line + "\n")

    def _write(self, text: str) -> None:
        with self._lock:
            print("\r\x1b[K" * self._terminal + text, end="", file=sys.stderr, flush=True)

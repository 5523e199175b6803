"""Tells the user, on stderr, what long work is going on."""

import io
import os
import sys
import threading
import time
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NamedTuple, Self, cast

from ort_parity.host.shortages import reporting_shortages
from ort_parity.report.text import one_line

if TYPE_CHECKING:
    import rich.progress

_TERMINAL_SECONDS = 0.2
# Nothing is drawn for work that is over sooner, which spares it the time to import rich.
_FIRST_DRAWING_SECONDS = 1.5
_LOG_SECONDS = 10


class Progress:
    """Shows nothing: for callers that have their own output. May be called from any thread."""

    def note(self, message: str) -> None:
        """Says that something slow is starting, such as a download."""

    def update(self, task: str, state: str = "", done: int = 0, total: int = 0) -> None:
        """Sets what a task, such as one binding, is doing and how far it has come. With neither, the task is over."""


class _Status(NamedTuple):
    state: str
    done: int
    total: int

    def __str__(self) -> str:
        count = f"{self.done}/{self.total}" if self.total else ""
        return f"{self.state} {count}".strip()


class _Stderr(io.TextIOBase):
    """Drops what it cannot write, since progress is never worth failing a run for.

    It goes around sys.stderr's buffer, where such text would stay and fail again as Python exits.
    """

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._encoding = getattr(sys.stderr, "encoding", None) or "utf-8"
        # sys.stderr is None if the process started with it closed.
        with suppress(AttributeError, OSError, ValueError):
            self._descriptor = sys.stderr.fileno()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._encoding

    def isatty(self) -> bool:
        return self._descriptor is not None and os.isatty(self._descriptor)

    def write(self, text: str) -> int:
        if self._descriptor is not None:
            with suppress(OSError):
                os.write(self._descriptor, text.encode(self._encoding, "backslashreplace"))
        return len(text)


class ConsoleProgress(Progress):
    """Inside its `with` block: a bar for each task on a terminal, or a line every so often in a log."""

    def __init__(self) -> None:
        self._stderr = _Stderr()
        self._statuses: dict[str, _Status] = {}
        self._bars: rich.progress.Progress | None = None
        self._writing = threading.Lock()
        self._stop = threading.Event()
        self._started = time.monotonic()
        self._ticker = threading.Thread(target=self._draw_bars if self._stderr.isatty() else self._log, daemon=True)

    def __enter__(self) -> Self:
        with reporting_shortages():
            self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._ticker.join()

    def note(self, message: str) -> None:
        line = f"ort-parity: {one_line(message)} ..."
        with self._writing:
            if self._bars:
                self._bars.console.out(line, highlight=False)
            else:
                self._stderr.write(f"{line}\n")

    def update(self, task: str, state: str = "", done: int = 0, total: int = 0) -> None:
        if state or total:
            self._statuses[task] = _Status(state, done, total)
        else:
            self._statuses.pop(task, None)

    def _current(self) -> dict[str, _Status]:
        return self._statuses.copy() or {"preparing": _Status("", 0, 0)}

    def _log(self) -> None:
        while not self._stop.wait(_LOG_SECONDS):
            tasks = "  ".join(f"{task} {status}".strip() for task, status in self._current().items())
            with self._writing:
                self._stderr.write(f"[{time.monotonic() - self._started:.0f} s] {tasks}\n")

    def _draw_bars(self) -> None:
        if self._stop.wait(_FIRST_DRAWING_SECONDS):
            return
        bars = _new_bars(self._stderr)
        with self._writing:
            bars.start()
            # A hidden cursor would stay so if the process were killed.
            bars.console.show_cursor()
            self._bars = bars
        try:
            while not self._stop.wait(_TERMINAL_SECONDS):
                with self._writing:
                    _redraw(bars, self._current())
        finally:
            with self._writing:
                self._bars = None
                bars.stop()


def _new_bars(stream: _Stderr) -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        TimeElapsedColumn(),
        console=Console(file=cast("IO[str]", stream)),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )


def _redraw(bars: "rich.progress.Progress", statuses: dict[str, _Status]) -> None:
    shown = {bar.description: bar.id for bar in bars.tasks}
    for task in shown.keys() - statuses.keys():
        bars.remove_task(shown[task])
    for task, status in statuses.items():
        if task not in shown:
            # With no total, a bar pulses.
            shown[task] = bars.add_task(task, total=None, status="")
        bars.update(shown[task], completed=status.done, total=status.total or None, status=str(status))
    bars.refresh()

"""Work in the background that never holds up an exit."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, as_completed
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Starts the work in a daemon thread. Python waits for an executor's, so Ctrl-C would sit out a download."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def side_by_side(jobs: Iterable[Callable[[], None]]) -> None:
    """Runs the jobs at once. Waits for all of them, or raises as soon as one does."""
    for future in as_completed([in_background(job) for job in jobs]):
        future.result()

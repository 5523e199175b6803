"""Work in the background that never holds up an exit."""

import queue
import threading
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    """Unlike an executor's threads, these are not waited for, so Ctrl-C does not sit out a download."""

    def __init__(self, work: Callable[[], T], done: "queue.SimpleQueue[Background[T]] | None" = None) -> None:
        self._outcome: list[T] = []
        self._error: BaseException | None = None
        self._finished = threading.Event()

        def run() -> None:
            try:
                self._outcome.append(work())
            except BaseException as error:
                self._error = error
            self._finished.set()
            if done:
                done.put(self)

        threading.Thread(target=run, daemon=True).start()

    def result(self) -> T:
        self._finished.wait()
        if self._error:
            raise self._error
        return self._outcome[0]


def side_by_side(jobs: Iterable[Callable[[], None]]) -> None:
    """Waits for all of the jobs, or raises as soon as one does."""
    done: queue.SimpleQueue[Background[None]] = queue.SimpleQueue()
    for _ in [Background(job, done) for job in jobs]:
        done.get().result()

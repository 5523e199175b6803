"""Keeps one binding's worker alive, so that a crash or a hang costs one check."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from ort_parity.core.observation import Identity, Observation
from ort_parity.errors import MachineError, ParityError
from ort_parity.execute.protocol import Broken, Launch, Observed, Ready
from ort_parity.execute.worker_process import WorkerDiedError, WorkerProcess

_START_SECONDS = 180
_EXIT_SECONDS = 30


class LoggedObservation(NamedTuple):
    observation: Observation
    log: bytes


class CannotStartError(MachineError):
    pass


class WorkerBrokenError(ParityError):
    """The machine failed under a worker, as when the disk fills. The run cannot go on."""

    status = 3

    def __init__(self, message: str) -> None:
        Exception.__init__(self, message)


class AbortedError(Exception):
    """The supervisor was shut down from another thread, so the worker's death says nothing about the check."""


class Supervisor:
    def __init__(self, launch: Launch, title: str, *, on_gpu: bool = False) -> None:
        self._launch = launch
        self._title = title
        # A failure to close may leave something open, and a CUDA error sticks to its process.
        self._spoiling_stages = ("close", "run") if on_gpu else ("close",)
        self._shared: WorkerProcess | None = None
        self._alive: set[WorkerProcess] = set()
        self._lock = threading.Lock()
        self._aborted = False
        self._identity: Identity | None = None
        # The user's libraries that the shared worker has loaded, and may not have been able to unload.
        self._libraries: tuple[str, ...] = ()

    def start(self) -> Identity:
        self._shared = self._shared or self._spawn()
        assert self._identity
        return self._identity

    def observe(self, request: bytes, timeout: float, *, fresh: bool) -> LoggedObservation:
        with self._worker(fresh) as worker:
            logged = self._watch(worker, timeout, lambda: self._exchange(worker, request, timeout))
            if logged.observation.stage in self._spoiling_stages:
                self._retire(worker)
            return logged

    def prepare_for(self, libraries: tuple[str, ...]) -> LoggedObservation | None:
        """Finishes a worker that has held other libraries: one rebuilt at the same path would not be loaded afresh."""
        stale = bool(libraries and self._libraries and libraries != self._libraries)
        self._libraries = libraries or self._libraries
        return self.finish() if stale else None

    def finish(self) -> LoggedObservation | None:
        """Lets the shared worker exit as a program would, and returns what happened unless that was nothing."""
        if not (worker := self._shared):
            return None

        def leave() -> Observation:
            worker.wait_for_exit(_EXIT_SECONDS)
            return Observation("ok")

        logged = self._watch(worker, _EXIT_SECONDS, leave)
        self._retire(worker)
        return None if logged.observation.outcome == "ok" else logged

    def abort(self) -> None:
        """Kills every worker at once. May be called from any thread."""
        with self._lock:
            self._aborted = True
            for worker in self._alive:
                worker.kill()

    def close(self) -> None:
        self.abort()
        for worker in list(self._alive):
            self._retire(worker)

    @contextmanager
    def _worker(self, fresh: bool) -> Iterator[WorkerProcess]:
        if not fresh:
            self.start()
        worker = self._spawn() if fresh or not self._shared else self._shared
        try:
            yield worker
        finally:
            if fresh:
                self._retire(worker)

    def _exchange(self, worker: WorkerProcess, request: bytes, timeout: float) -> Observation:
        worker.send(request, timeout)
        reply = worker.receive(timeout)
        if isinstance(reply, Broken):
            self._retire(worker)
            raise WorkerBrokenError(reply.message)
        assert isinstance(reply, Observed)
        if reply.exiting:
            worker.wait_for_exit(timeout)
        return reply.observation

    def _watch(self, worker: WorkerProcess, timeout: float, action: Callable[[], Observation]) -> LoggedObservation:
        try:
            return LoggedObservation(action(), worker.take_log())
        except WorkerDiedError as death:
            observation = Observation("crash", message=str(death))
        except TimeoutError:
            observation = Observation("timeout", message=f"no answer within {timeout:g} s (see --timeout)")
        if self._aborted:
            raise AbortedError
        logged = LoggedObservation(replace(observation, stage=worker.stage()), worker.take_log())
        self._retire(worker)
        return logged

    def _spawn(self) -> WorkerProcess:
        with self._lock:
            if self._aborted:
                raise AbortedError
            worker = WorkerProcess(self._launch, identify=not self._identity)
            self._alive.add(worker)
        try:
            reply = worker.receive(_START_SECONDS)
        except (WorkerDiedError, TimeoutError) as error:
            last_words = worker.take_log().decode(errors="replace").strip()[-300:]
            reply = Broken(f"{str(error) or 'it hung'}: {last_words}")
        if isinstance(reply, Ready):
            self._identity = self._identity or reply.identity
            # A runtime's start-up chatter is no part of any check.
            worker.take_log()
            return worker
        self._retire(worker)
        if self._aborted:
            raise AbortedError
        assert isinstance(reply, Broken)
        raise CannotStartError(
            f"{self._title} cannot load ({' '.join(reply.message.split())[:400]})",
            f"Choose another release with --ort-version {self._launch.binding}=VERSION.",
        )

    def _retire(self, worker: WorkerProcess) -> None:
        with self._lock:
            if worker not in self._alive:
                return
            self._alive.remove(worker)
        if worker is self._shared:
            self._shared = None
        worker.close()

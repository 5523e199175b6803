"""Gives each of one binding's checks a worker that no earlier check has changed, and watches how each exits."""

import dataclasses
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ort_parity.bindings import declaration
from ort_parity.core.observation import Identity, Observation
from ort_parity.core.redaction import redact
from ort_parity.errors import listing
from ort_parity.execute.failures import error_at_start, error_in_worker
from ort_parity.execute.opened_libraries import digests_of_opened
from ort_parity.execute.protocol import Failed, Launch, Observed, Ready
from ort_parity.execute.worker_process import WorkerDiedError, WorkerFailedError, WorkerProcess
from ort_parity.host.limits import memory_limit_in_force
from ort_parity.host.shortages import shortage_named_in
from ort_parity.host.stamps import Stamp

EXIT_SECONDS = 30
_START_SECONDS = 180


class LoggedObservation(NamedTuple):
    """An observation, and what the worker printed meanwhile."""

    observation: Observation
    log: bytes


class AbortedError(Exception):
    """The supervisor was shut down from another thread, so the worker's death says nothing about the check."""


@dataclass(frozen=True)
class Job:
    """One check, as a supervisor needs it."""

    check_id: str
    request: bytes
    timeout: float
    # What its worker must be started with, beside the launch's own variables.
    variables: Mapping[str, str] = field(default_factory=dict)
    # Whether it needs a process of its own, and whether that must not have started ONNX Runtime's environment.
    fresh: bool = False
    without_environment: bool = False
    # Whether a worker that ends with this check is left to exit, and watched, in place of being killed.
    watch_exit: bool = False


@dataclass
class _Worker:
    """A process, and what has passed through it."""

    process: WorkerProcess
    variables: Mapping[str, str]
    ready: bool = False
    # The ids of its checks, each once and in order.
    checks_of_this_run: dict[str, None] = field(default_factory=dict)
    checks_of_earlier_runs: dict[str, None] = field(default_factory=dict)
    watch_exit: bool = False
    # As its last reply said.
    is_spent: bool = False
    changed_process: bool = False

    @property
    def is_new(self) -> bool:
        """Whether it has run no check."""
        return not self.checks_of_this_run and not self.checks_of_earlier_runs


class Supervisor:
    """Runs one binding's checks in a shared worker or in fresh ones. Only `abort` may be called from another thread."""

    def __init__(
        self,
        launch: Launch,
        package_title: str,
        package_files: Sequence[Stamp] = (),
        *,
        on_device: bool = False,
        is_published: bool = True,
    ) -> None:
        """`package_files` are those of the user's own build of the binding, if it is one."""
        self._launch = launch
        self._package_title = package_title
        self._package_files = package_files
        self._is_published = is_published
        # A failure to close may leave something open, and an error on a device sticks to its process.
        self._spoiling_stages = ("close", "run") if on_device else ("close",)
        self._identity: Identity | None = None
        self._shared: _Worker | None = None
        self._library_files: Sequence[Stamp] = ()
        # The variables of the last check that used the shared worker, which the next is likely to have too.
        self._variables: Mapping[str, str] = {}
        # Of this run: by path, the libraries that users' op libraries opened for themselves.
        self.opened_digests: dict[str, str] = {}
        self._exit_faults: list[LoggedObservation] = []
        self._late_faults: list[str] = []
        self._lock = threading.Lock()
        self._processes: set[WorkerProcess] = set()
        self._aborted = False
        # The runner notes here each workload after which this binding has been seen to exit cleanly.
        self.clean_workloads: set[str] = set()

    def start(self) -> Identity:
        """Starts the shared worker unless there is one, and says what it has loaded."""
        self._ready_shared_worker(self._variables)
        assert self._identity
        return self._identity

    def start_ahead(self) -> None:
        """Starts the shared worker unless there is one, and does not wait for it."""
        self._shared = self._shared or self._spawn(self._variables)

    def begin_run(self, library_files: Sequence[Stamp]) -> None:
        """Marks the start of another run, which will load these libraries of the user's."""
        self._library_files = library_files
        self.opened_digests = {}
        self._leave_run()

    def observe(self, job: Job) -> LoggedObservation:
        """Runs one check. A crash or a hang is an observation; a fault of the machine's or our own is raised."""
        worker = self._worker_for(job)
        was_new = worker.is_new
        worker.checks_of_this_run[job.check_id] = None
        worker.watch_exit |= job.watch_exit

        logged = self._watch(worker, job.timeout, lambda: self._exchange(worker, job))
        if job.fresh or worker.is_spent or logged.observation.stage in self._spoiling_stages:
            self._retire(worker)
        if worker.changed_process and not was_new:
            # What such a change does can depend on whether the process had opened a session before.
            return self.observe(dataclasses.replace(job, fresh=True, watch_exit=False))
        return logged

    def end_worker(self, timeout: float = EXIT_SECONDS) -> None:
        """Lets the shared worker exit as a program would. A crash or hang is kept for the two `take` methods."""
        if self._shared:
            self._let_exit(self._shared, timeout)

    def ask_to_exit(self) -> None:
        """Between runs: has the shared worker start to exit, ahead of `end_worker`, so that several exit at once."""
        self._leave_run()
        if self._shared:
            self._shared.process.ask_to_exit()

    def take_exit_faults(self) -> list[LoggedObservation]:
        """The crashes and hangs at exit of workers that took part in this run. Each is returned once."""
        faults, self._exit_faults = self._exit_faults, []
        return faults

    def take_late_faults(self) -> list[str]:
        """A sentence for each crash or hang at exit that came too late for its own run. Each is returned once."""
        faults, self._late_faults = self._late_faults, []
        return faults

    def abort(self) -> None:
        """Kills every worker at once, for good. May be called from any thread."""
        with self._lock:
            self._aborted = True
            for process in self._processes:
                process.kill()

    def close(self) -> None:
        """Kills every worker, and releases all that was held for them."""
        self.abort()
        with self._lock:
            processes, self._processes = self._processes, set()
        for process in processes:
            process.close()

    def _leave_run(self) -> None:
        worker = self._shared
        if not worker:
            return
        worker.checks_of_earlier_runs |= worker.checks_of_this_run
        worker.checks_of_this_run = {}
        # Whatever such a process did next, exiting included, would be the doing of whoever wrote over the file.
        if any(stamp.was_overwritten() for stamp in self._package_files):
            self._discard(worker)
        elif worker.process.has_exited():
            # It died while idle, which the next check must not be blamed for.
            self.end_worker()

    def _worker_for(self, job: Job) -> _Worker:
        shared = self._shared
        is_as_good_as_fresh = shared and shared.is_new and shared.variables == job.variables
        if job.without_environment or (job.fresh and not is_as_good_as_fresh):
            return self._wait_until_ready(self._spawn(job.variables))
        if shared and shared.variables != job.variables:
            self.end_worker()
        self._variables = job.variables
        return self._ready_shared_worker(job.variables)

    def _ready_shared_worker(self, variables: Mapping[str, str]) -> _Worker:
        self._shared = self._shared or self._spawn(variables)
        return self._wait_until_ready(self._shared)

    def _spawn(self, variables: Mapping[str, str]) -> _Worker:
        launch = replace(self._launch, env={**self._launch.env, **variables})
        with self._lock:
            if self._aborted:
                raise AbortedError
            process = WorkerProcess(launch, identify=not self._identity)
            self._processes.add(process)
        return _Worker(process, variables)

    def _wait_until_ready(self, worker: _Worker) -> _Worker:
        if worker.ready:
            return worker
        try:
            reply = worker.process.receive(_START_SECONDS)
        except (WorkerFailedError, WorkerDiedError, TimeoutError) as error:
            raise self._start_error(worker, error)  # noqa: B904
        assert isinstance(reply, Ready)
        self._identity = self._identity or reply.identity
        # A runtime's start-up chatter is no part of any check.
        worker.process.take_log()
        worker.ready = True
        return worker

    def _start_error(self, worker: _Worker, error: Exception) -> Exception:
        if self._aborted:
            return AbortedError()
        log = worker.process.take_log()
        self._discard(worker)
        if isinstance(error, WorkerFailedError):
            failure = error.failure
        else:
            # Redacted before it is cut, since a secret is known by the text around it.
            last_words = redact(log.decode(errors="replace")).strip()[-300:]
            failure = Failed("package", f"{str(error) or 'it hung'}: {last_words}")
        return error_at_start(failure, log, self._launch.binding, self._package_title, is_published=self._is_published)

    def _exchange(self, worker: _Worker, job: Job) -> LoggedObservation:
        began = time.time_ns()
        worker.process.send(job.request, job.timeout)
        reply = worker.process.receive(job.timeout)
        assert isinstance(reply, Observed)
        worker.is_spent, worker.changed_process = reply.is_spent, reply.changed_process
        if reply.libraries:
            # The check's own digests already cover the files that were foreseen.
            foreseen = {stamp.path for stamp in self._library_files}
            opened = {Path(os.fsdecode(name)).absolute() for name in reply.libraries} - foreseen
            self.opened_digests |= digests_of_opened(opened, loaded_after_ns=began)
        if not reply.exiting:
            return LoggedObservation(reply.observation, worker.process.take_log())
        return LoggedObservation(reply.observation, self._wait_for_exit(worker, job.timeout).log)

    def _wait_for_exit(self, worker: _Worker, timeout: float) -> LoggedObservation:
        worker.process.wait_for_exit(timeout)
        log = worker.process.take_log()
        self._discard(worker)
        return LoggedObservation(Observation("ok"), log)

    def _watch(self, worker: _Worker, timeout: float, action: Callable[[], LoggedObservation]) -> LoggedObservation:
        """Does something that waits on a worker, and makes an observation of its crash or hang."""
        try:
            return action()
        except WorkerFailedError as error:
            self._discard(worker)
            failure = error_in_worker(error.failure, self._launch.binding)
            raise failure from failure.__cause__
        except WorkerDiedError as death:
            observation = Observation("crash", message=str(death))
        except TimeoutError:
            observation = Observation("timeout", message=f"no answer within {timeout:g} s (see --timeout)")
        if self._aborted:
            raise AbortedError
        logged = LoggedObservation(replace(observation, stage=worker.process.stage()), worker.process.take_log())
        self._discard(worker)
        # A log may say anything, so it takes a limit as well to clear the binding.
        limit = memory_limit_in_force()
        if limit and shortage_named_in(logged.log.decode(errors="replace")):
            raise limit
        return logged

    def _retire(self, worker: _Worker) -> None:
        """Ends a worker in mid-run."""
        if worker.watch_exit:
            self._let_exit(worker, EXIT_SECONDS)
        else:
            self._discard(worker)

    def _let_exit(self, worker: _Worker, timeout: float) -> None:
        if not worker.ready or worker.process not in self._processes or self._aborted:
            self._discard(worker)
            return
        observation, log = self._watch(worker, timeout, lambda: self._wait_for_exit(worker, timeout))
        if observation.outcome == "ok":
            return
        # The newest first, as the likeliest to matter.
        earlier = listing(reversed(worker.checks_of_earlier_runs), limit=3)
        what = f"it hung for {EXIT_SECONDS} s" if observation.outcome == "timeout" else observation.message
        if earlier and not worker.checks_of_this_run:
            title = declaration(self._launch.binding).title
            self._late_faults.append(f"The {title} worker failed at exit, after running {earlier}: {what}.")
            return
        if earlier:
            what += f"; the cause may lie in an earlier call, for which it ran {earlier}"
        self._exit_faults.append(LoggedObservation(replace(observation, message=what), log))

    def _discard(self, worker: _Worker) -> None:
        if worker is self._shared:
            self._shared = None
        with self._lock:
            if worker.process not in self._processes:
                return
            self._processes.remove(worker.process)
        worker.process.close()

"""One binding's share of a run."""

import time
from collections.abc import Sequence
from pathlib import Path

from ort_parity.commands.progress import Progress
from ort_parity.commands.run.locales import RunLocales
from ort_parity.commands.run.users_files import UsersFiles
from ort_parity.commands.settings import Settings
from ort_parity.core.observation import Observation
from ort_parity.core.platforms import STUBS_SINCE, Platform
from ort_parity.core.session_options import is_process_wide
from ort_parity.core.steps import SetOption, WithoutEnvironment
from ort_parity.core.versions import release_of, spell_release
from ort_parity.errors import MachineError
from ort_parity.execute.failures import CannotStartError
from ort_parity.execute.pool import StartedBinding, WorkerPool, stamps_of_package
from ort_parity.execute.protocol import Request, encode
from ort_parity.execute.supervisor import AbortedError, Job, LoggedObservation
from ort_parity.host.user_folders import working_folder_is_gone
from ort_parity.store.extracting import steps_of
from ort_parity.store.records import Runtime, StoredCheck
from ort_parity.store.writer import RunWriter


class BindingRunner:
    """Runs checks in one binding, and records what it did. If the binding cannot be set up, it records that."""

    def __init__(
        self,
        binding: str,
        settings: Settings,
        users_files: UsersFiles,
        locales: RunLocales,
        pool: WorkerPool,
        writer: RunWriter,
        progress: Progress,
    ) -> None:
        self._binding = binding
        self._package = settings.packages[binding]
        self._timeout = settings.timeout
        self._users_files = users_files
        self._locales = locales
        self._working_folder = b"" if working_folder_is_gone() else bytes(Path.cwd())
        self._pool = pool
        self._writer = writer
        self._progress = progress
        self._started: dict[Platform, StartedBinding] = {}
        self._given_up: set[Platform] = set()
        self._runs_users_code = bool(users_files.library_stamps or stamps_of_package(self._package))
        # Whether some worker has crashed or hung, in a check or at its exit.
        self._lost_a_worker = False
        self._cancelled = False

    def start(self, checks: Sequence[StoredCheck]) -> None:
        """Waits until the binding is ready on each platform that these checks need."""
        self._progress.update(self._binding, "starting")
        for platform in dict.fromkeys(check.terms.platform for check in checks):
            if platform not in self._started and platform not in self._given_up:
                self._start(platform)

    def run(self, checks: Sequence[StoredCheck]) -> None:
        """Runs the checks, and then sees how the workers exit, unless they may stay warm."""
        self.start(checks)
        self._observe_all(checks, rerun=False)
        self._end_workers()
        self._progress.update(self._binding)

    def rerun(self, checks: Sequence[StoredCheck]) -> None:
        """Runs some of the checks again, each in a fresh process."""
        self._observe_all(checks, rerun=True)
        self._progress.update(self._binding)

    def cancel(self) -> None:
        """From another thread: has this runner record nothing more, as its run has been given up."""
        self._cancelled = True

    def _start(self, platform: Platform) -> None:
        self._stop_if_cancelled()
        try:
            started = self._pool.start(self._binding, self._package, platform).result()
        except MachineError as error:
            self._give_up(platform, error)
            return
        self._stop_if_cancelled()
        started.supervisor.begin_run(self._users_files.library_stamps)
        self._started[platform] = started
        self._writer.add_runtime(Runtime(self._binding, started.identity, platform=platform))

    def _observe_all(self, checks: Sequence[StoredCheck], *, rerun: bool) -> None:
        ours = [check for check in checks if not check.terms.only or self._binding in check.terms.only]
        for number, check in enumerate(ours, 1):
            self._progress.update(self._binding, "rerun" if rerun else "", number, len(ours))
            if check.terms.platform in self._given_up:
                continue
            began = time.perf_counter()
            try:
                logged = self._observe(check, rerun=rerun)
            except CannotStartError as error:
                self._give_up(check.terms.platform, error)
                continue
            self._stop_if_cancelled()
            self._writer.add_observation(check.id, self._binding, logged, time.perf_counter() - began)
            if logged.observation.outcome in ("crash", "timeout"):
                self._lost_a_worker = True

    def _observe(self, check: StoredCheck, *, rerun: bool) -> LoggedObservation:
        supervisor, identity = self._started[check.terms.platform]
        oldest = check.terms.since
        if check.terms.platform == "stubs":
            oldest = max(oldest, STUBS_SINCE)
        if oldest and release_of(identity.ort_version) < oldest:
            reason = f"it needs ONNX Runtime {spell_release(oldest)} or later"
            return LoggedObservation(Observation("not-run", message=reason), b"")
        has_users_library = bool(check.terms.libraries)
        steps = steps_of(check)
        changes_process = any(isinstance(step, SetOption) and is_process_wide(step.key) for step in steps)
        request = Request(
            str(self._writer.run.folder),
            check.steps,
            check.files,
            self._binding,
            has_users_library,
            self._working_folder,
        )
        job = Job(
            check.id,
            encode(request),
            self._timeout,
            self._locales.variables_for(check.terms),
            fresh=rerun or changes_process or check.terms.fresh_process,
            without_environment=isinstance(steps[0], WithoutEnvironment),
            # A bundled check that has a process to itself may leave it damaged on purpose, and has an Exit step if
            # exiting is its subject. A rerun's exit would repeat the first one's.
            watch_exit=not rerun and (has_users_library or changes_process or check.terms.timed),
        )
        return supervisor.observe(job)

    def _end_workers(self) -> None:
        workload = self._users_files.workload
        for supervisor, _ in self._started.values():
            # A warm pool pays for new workers only where the user's native code has yet to be seen exiting cleanly.
            is_unproven = self._runs_users_code and workload not in supervisor.clean_workloads
            if is_unproven or not self._pool.keep_warm:
                supervisor.end_worker()
            faults = supervisor.take_exit_faults()
            self._stop_if_cancelled()
            self._writer.add_opened_libraries(supervisor.opened_digests)
            for fault in faults:
                self._writer.add_exit_fault(self._binding, fault)
            if is_unproven and not faults and not self._lost_a_worker and not self._given_up:
                supervisor.clean_workloads.add(workload)
            if self._pool.keep_warm:
                supervisor.start_ahead()

    def _give_up(self, platform: Platform, error: MachineError) -> None:
        self._stop_if_cancelled()
        self._given_up.add(platform)
        self._writer.add_runtime(Runtime(self._binding, problem=str(error), platform=platform))

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise AbortedError

"""One binding's share of a run."""

import time
from collections.abc import Sequence

from ort_parity.commands.progress import Progress
from ort_parity.commands.settings import Settings
from ort_parity.core.observation import Observation
from ort_parity.core.platforms import STUBS_SINCE, Platform
from ort_parity.core.versions import release_of
from ort_parity.errors import MachineError
from ort_parity.execute.pool import WorkerPool
from ort_parity.execute.protocol import Request, encode
from ort_parity.execute.supervisor import CannotStartError, LoggedObservation, Supervisor
from ort_parity.store.records import Runtime, StoredCheck
from ort_parity.store.writer import RunWriter


class BindingRunner:
    def __init__(
        self, binding: str, settings: Settings, pool: WorkerPool, writer: RunWriter, progress: Progress
    ) -> None:
        self._binding = binding
        self._settings = settings
        self._pool = pool
        self._writer = writer
        self._progress = progress
        # None where the binding could not be set up.
        self._started: dict[Platform, tuple[Supervisor, str] | None] = {}

    def start(self, checks: Sequence[StoredCheck]) -> None:
        self._progress.update(self._binding, "starting")
        for platform in dict.fromkeys(check.terms.platform for check in checks):
            self._start(platform)

    def run(self, checks: Sequence[StoredCheck], *, again: bool = False) -> None:
        """Running `again` gives each check a fresh process."""
        self.start(checks)
        checks = [check for check in checks if self._binding in (check.terms.only or [self._binding])]
        for number, check in enumerate(checks, 1):
            self._progress.update(self._binding, f"{'rerun ' * again}{number}/{len(checks)}")
            if started := self._started[check.terms.platform]:
                try:
                    self._observe(check, *started, fresh=again or check.terms.fresh_process)
                except CannotStartError as error:
                    self._give_up(check.terms.platform, error)
        for supervisor, _ in filter(None, self._started.values()) if not self._pool.keep_warm else ():
            if fault := supervisor.finish():
                self._writer.add_exit_fault(self._binding, fault)
        self._progress.update(self._binding, "")

    def _start(self, platform: Platform) -> None:
        if platform in self._started:
            return
        try:
            supervisor, identity = self._pool.start(
                self._binding, self._settings.packages[self._binding], platform
            ).result()
        except MachineError as error:
            self._give_up(platform, error)
        else:
            self._started[platform] = supervisor, identity.ort_version
            self._writer.add_runtime(Runtime(self._binding, identity, platform=platform))

    def _observe(self, check: StoredCheck, supervisor: Supervisor, ort_version: str, *, fresh: bool) -> None:
        started = time.perf_counter()
        since = max(check.terms.since, STUBS_SINCE if check.terms.platform == "stubs" else ())
        if since and release_of(ort_version) < since:
            reason = f"it needs ONNX Runtime {'.'.join(map(str, since))} or later"
            logged = LoggedObservation(Observation("not-run", message=reason), b"")
        else:
            if not fresh and (fault := supervisor.prepare_for(check.terms.libraries)):
                self._writer.add_exit_fault(self._binding, fault)
            request = encode(Request(str(self._writer.run.folder), check.steps, check.files))
            logged = supervisor.observe(request, self._settings.timeout, fresh=fresh)
        self._writer.add_observation(check.id, self._binding, logged, time.perf_counter() - started)

    def _give_up(self, platform: Platform, error: MachineError) -> None:
        self._started[platform] = None
        self._writer.add_runtime(Runtime(self._binding, problem=str(error), platform=platform))

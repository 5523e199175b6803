"""Sets bindings up in the background, and keeps their workers warm from run to run."""

import os
import sysconfig
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple, Self

from ort_parity.bindings import declaration
from ort_parity.core.observation import Identity
from ort_parity.core.platforms import Platform
from ort_parity.errors import MachineError
from ort_parity.execute.launching import launch_for
from ort_parity.execute.supervisor import EXIT_SECONDS, AbortedError, Supervisor
from ort_parity.execute.threads import in_background
from ort_parity.host.limits import require_room_for_workers
from ort_parity.host.loader import LOADER_VARIABLES
from ort_parity.host.machine import require_supported_platform
from ort_parity.host.process_state import inherited_settings
from ort_parity.host.shortages import reporting_shortages
from ort_parity.host.stamps import Stamp, stamp_of
from ort_parity.host.streams import fill_closed_descriptors
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest

# It changes with every test, and is all that tells one test's environment from the next one's.
_IGNORED_VARIABLE = "PYTEST_CURRENT_TEST"


class StartedBinding(NamedTuple):
    """A binding that is ready for checks."""

    supervisor: Supervisor
    identity: Identity


class _Conditions(NamedTuple):
    """What can change under a warm worker, so that a new one would behave otherwise."""

    package_files: list[Stamp]
    # All of them, since a runtime, ONNX Runtime or an op may read any.
    variables: dict[str, str]
    limits: object


class _SetUp(NamedTuple):
    conditions: _Conditions
    future: Future[StartedBinding]


class WorkerPool:
    """Holds a supervisor for each binding, package and platform that it is asked for."""

    def __init__(self, announce: Callable[[str], None] = lambda message: None, *, keep_warm: bool = False) -> None:
        """`announce` is told of each download or build. Without `keep_warm`, every run ends with its workers' exit."""
        require_supported_platform()
        require_room_for_workers()
        fill_closed_descriptors()
        # Python 3.11 fills this table on first use, with no lock, and uv and Ninja both look in it.
        sysconfig.get_config_vars()
        self.keep_warm = keep_warm
        self.cache = Cache(announce)
        # Only the set-ups in the background wait for `confirm`. The caller would be waiting for itself.
        self._set_up_cache = Cache(self._before_building)
        self._announce = announce
        self._confirmed = threading.Event()
        self._closed = False
        self._lock = threading.Lock()
        self._supervisors: list[Supervisor] = []
        self._set_ups: dict[tuple[str, PackageRequest, Platform], _SetUp] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, binding: str, wanted: PackageRequest, platform: Platform) -> Future[StartedBinding]:
        """Starts the binding in the background, unless it is running. Its downloads wait for `confirm`."""
        key = (binding, wanted, platform)
        conditions = _Conditions(stamps_of_package(wanted), {**os.environ, _IGNORED_VARIABLE: ""}, inherited_settings())
        with self._lock, reporting_shortages():
            earlier = self._set_ups.get(key)
            if earlier and earlier.conditions == conditions:
                return earlier.future
            future = in_background(lambda: self._set_up(binding, wanted, platform, conditions, earlier))
            self._set_ups[key] = _SetUp(conditions, future)
            return future

    def warm_up(self, packages: Mapping[str, PackageRequest], platform: Platform) -> None:
        """Starts each of these bindings, and does not wait for them."""
        for binding, wanted in packages.items():
            self.start(binding, wanted, platform)

    def forget_failures(self) -> None:
        """After a run: lets the next one try again to set up the bindings that failed, as on a network's fault."""
        with self._lock:
            for key, set_up in list(self._set_ups.items()):
                if set_up.future.done() and set_up.future.exception():
                    del self._set_ups[key]

    def confirm(self) -> None:
        """Says that the user's input is good, so that downloads are worth starting."""
        self._confirmed.set()

    def finish(self) -> list[str]:
        """Between runs: lets every worker exit as a program would.

        Returns a sentence for each worker that crashed or hung doing so, now or between two earlier runs. A fault that
        a run has recorded is not repeated. The pool can still be used.
        """
        with self._lock:
            supervisors = list(self._supervisors)
        # With no threads, since Python starts none once it has itself begun to exit.
        for supervisor in supervisors:
            supervisor.ask_to_exit()
        deadline = time.monotonic() + EXIT_SECONDS
        faults = []
        for supervisor in supervisors:
            # One that waited its turn behind a hung worker still needs a moment to be heard.
            supervisor.end_worker(max(deadline - time.monotonic(), 2))
            faults += supervisor.take_late_faults()
        return faults

    def abort(self) -> None:
        """Kills every worker at once, as when a run cannot go on. A later run starts new ones."""
        with self._lock:
            supervisors = list(self._supervisors)
            self._set_ups.clear()
        for supervisor in supervisors:
            supervisor.abort()

    def close(self) -> None:
        """Kills every worker, and stops any more from starting. To learn how they would exit, call `finish` first."""
        with self._lock:
            self._closed = True
        self._confirmed.set()
        self.abort()
        for supervisor in self._supervisors:
            supervisor.close()

    def _before_building(self, doing: str) -> None:
        self._confirmed.wait()
        if self._closed:
            raise AbortedError
        self._announce(doing)

    def _set_up(
        self, binding: str, wanted: PackageRequest, platform: Platform, conditions: _Conditions, earlier: _SetUp | None
    ) -> StartedBinding:
        if earlier and not earlier.future.exception():
            outdated = earlier.future.result().supervisor
            outdated.ask_to_exit()
            outdated.end_worker()

        title = f"The {declaration(binding).title} package {wanted.files[0].name if wanted.files else wanted.version}"
        is_published = not wanted.files and not wanted.native
        with reporting_shortages():
            launch = launch_for(binding, wanted, platform, self._set_up_cache)
            supervisor = Supervisor(
                launch, title, conditions.package_files, on_device=platform == "gpu", is_published=is_published
            )
            with self._lock:
                if self._closed:
                    raise AbortedError
                self._supervisors.append(supervisor)
            identity = supervisor.start()

        if is_published and not wanted.version.startswith(identity.ort_version.partition("-")[0]):
            raise MachineError(
                f"{title} loaded ONNX Runtime {identity.ort_version}, from {identity.native_path}",
                f"Take that copy off {' and '.join(LOADER_VARIABLES)}.",
            )
        return StartedBinding(supervisor, identity)


def stamps_of_package(wanted: PackageRequest) -> list[Stamp]:
    """The user's own files that a binding would run: its packages, and any native build under it."""
    stamps = [stamp_of(file) for file in wanted.files]
    if isinstance(wanted.native, Path):
        stamps += [stamp_of(file) for file in sorted(wanted.native.glob("libonnxruntime*.so*"))]
    elif wanted.native:
        stamps += stamps_of_package(wanted.native)
    return stamps

"""Sets bindings up in the background, and keeps their workers warm from run to run."""

import sysconfig
import threading
from collections.abc import Callable, Mapping
from typing import Self

from ort_parity.bindings import declaration
from ort_parity.core.observation import Identity
from ort_parity.core.platforms import Platform
from ort_parity.errors import MachineError
from ort_parity.execute.launching import launch_for
from ort_parity.execute.supervisor import AbortedError, Supervisor
from ort_parity.execute.threads import Background
from ort_parity.host.machine import require_supported_platform
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest


class WorkerPool:
    def __init__(self, announce: Callable[[str], None] = lambda message: None, *, keep_warm: bool = False) -> None:
        require_supported_platform()
        # Python 3.11 fills this table on first use, with no lock, and uv and Ninja both look in it.
        sysconfig.get_config_vars()
        # Otherwise a run ends by letting each worker exit, which is itself a test.
        self.keep_warm = keep_warm
        self._announce = announce
        self._confirmed = threading.Event()
        self._closed = False
        self._lock = threading.Lock()
        self._supervisors: list[Supervisor] = []
        self._members: dict[tuple[str, PackageRequest, Platform], Background[tuple[Supervisor, Identity]]] = {}
        self.cache = Cache(self._before_building)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.abort()
        for supervisor in self._supervisors:
            supervisor.close()

    def start(
        self, binding: str, wanted: PackageRequest, platform: Platform
    ) -> Background[tuple[Supervisor, Identity]]:
        """Starts the binding if it is in the cache. Filling the cache waits for `confirm`."""
        with self._lock:
            if (key := (binding, wanted, platform)) not in self._members:
                self._members[key] = Background(lambda: self._set_up(*key))
            return self._members[key]

    def warm_up(self, packages: Mapping[str, PackageRequest], platform: Platform) -> None:
        """Starts each of these bindings, and does not wait for them."""
        for binding, wanted in packages.items():
            self.start(binding, wanted, platform)

    def finish(self) -> list[str]:
        """Lets every worker exit as a program would. Returns a sentence for each one that crashed or hung doing so."""
        faults = filter(None, (supervisor.finish() for supervisor in self._supervisors))
        return [f"A worker failed at exit ({fault.observation.message})" for fault in faults]

    def confirm(self) -> None:
        """Says that the user's input is good, so that downloads are worth starting."""
        self._confirmed.set()

    def abort(self) -> None:
        with self._lock:
            self._closed = True
        self._confirmed.set()
        for supervisor in self._supervisors:
            supervisor.abort()

    def _before_building(self, doing: str) -> None:
        self._confirmed.wait()
        if self._closed:
            raise AbortedError
        self._announce(doing)

    def _set_up(self, binding: str, wanted: PackageRequest, platform: Platform) -> tuple[Supervisor, Identity]:
        title = f"The {declaration(binding).title} package {wanted.files[0].name if wanted.files else wanted.version}"
        supervisor = Supervisor(launch_for(binding, wanted, platform, self.cache), title, on_gpu=platform == "gpu")
        with self._lock:
            if self._closed:
                raise AbortedError
            self._supervisors.append(supervisor)
        identity = supervisor.start()
        if (
            not wanted.files
            and not wanted.native
            and not wanted.version.startswith(identity.ort_version.partition("-")[0])
        ):
            raise MachineError(
                f"{title} loaded ONNX Runtime {identity.ort_version}, from {identity.native_path}",
                "Take that copy off LD_PRELOAD and LD_LIBRARY_PATH.",
            )
        return supervisor, identity

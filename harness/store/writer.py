"""Writes a run folder as the run goes, so that it can be read after a kill."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ort_parity.core.values.digests import digest_of, digest_of_file, digest_of_text
from ort_parity.errors import writing
from ort_parity.execute.protocol import encode
from ort_parity.execute.supervisor import LoggedObservation
from ort_parity.store.folder import write_atomically
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import (
    CHECKS_FILE,
    HEADER_FILE,
    OBSERVATIONS_FILE,
    ExitFault,
    Header,
    MergeHeader,
    ObservationLine,
    Runtime,
    Seal,
    StoredCheck,
)


def write_header(folder: Path, header: Header | MergeHeader) -> None:
    write_atomically(folder / HEADER_FILE, msgspec.json.format(encode(header), indent=1))


class RunWriter:
    """May be used from several threads. `run` is what reading the folder back would give."""

    def __init__(self, folder: Path, header: Header) -> None:
        self.run = StoredRun(folder, header)
        self._lock = threading.Lock()
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            write_header(folder, header)
            self.run.tensors.folder.mkdir(exist_ok=True)
            for journal in (CHECKS_FILE, OBSERVATIONS_FILE):
                (folder / journal).touch()
        self._observations = folder / OBSERVATIONS_FILE

    def add_checks(self, checks: Sequence[StoredCheck]) -> None:
        self.run.checks.update((check.id, check) for check in checks)
        write_atomically(self.run.folder / CHECKS_FILE, b"".join(map(encode, self.run.checks.values())))

    def add_runtime(self, runtime: Runtime) -> None:
        with self._lock:
            self.run.header.runtimes.append(runtime)
            write_header(self.run.folder, self.run.header)

    def add_observation(self, check: str, binding: str, logged: LoggedObservation, seconds: float) -> None:
        entry = ObservationLine(
            check, binding, logged.observation, round(seconds, 4), self._log(check, binding, logged.log)
        )
        with self._lock, writing(self._observations), self._observations.open("ab") as journal:
            journal.write(encode(entry))
            self.run.add(entry)

    def add_exit_fault(self, binding: str, logged: LoggedObservation) -> None:
        fault = ExitFault(binding, logged.observation, self._log("exit", binding, logged.log))
        with self._lock:
            self.run.header.exit_faults.append(fault)

    def current_seal(self) -> Seal:
        return Seal(digest_of_file(self.run.folder / CHECKS_FILE), digest_of_file(self._observations))

    def seal(self) -> None:
        self.run.header.seal = self.current_seal()
        write_header(self.run.folder, self.run.header)

    def _log(self, check: str, binding: str, log: bytes) -> str:
        if not log.strip():
            return ""
        readable = re.sub(r"[^A-Za-z0-9]+", "-", check)[:100]
        path = self.run.folder / f"logs/{binding}-{readable}-{digest_of_text(check, digest_of([log]))[:8]}.log"
        with writing(path):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(log)
        return f"logs/{path.name}"

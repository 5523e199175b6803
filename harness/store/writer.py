"""Writes a run folder as the run goes, so that it can be read after a kill."""

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from ort_parity.core.manifest import LOGS_FOLDER, add_to_manifest
from ort_parity.core.values.digests import digest_of, digest_of_file, digest_of_text
from ort_parity.errors import writing
from ort_parity.execute.protocol import encode
from ort_parity.execute.supervisor import LoggedObservation
from ort_parity.host.files import append_to, atomic_write
from ort_parity.store.folder import require_vacant, unused_name
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import (
    CHECKS_FILE,
    HEADER_FILE,
    OBSERVATIONS_FILE,
    PARTS_FOLDER,
    ExitFault,
    Header,
    MergeHeader,
    ObservationLine,
    Runtime,
    Seal,
    StoredCheck,
)
from ort_parity.store.redacting import fragments_for, redact_header, redacted_line


def write_header(folder: Path, header: Header | MergeHeader) -> None:
    """Writes or replaces the folder's header. That of a merge must be written before any of its parts."""
    if isinstance(header, MergeHeader):
        # Whatever a header lists as a part, the next run deletes.
        for part in header.parts:
            require_vacant(folder / PARTS_FOLDER / part)
    with atomic_write(folder / HEADER_FILE) as file:
        file.write(msgspec.json.format(encode(header), indent=1))


def journal_of(records: Iterable[msgspec.Struct]) -> bytes:
    """The records as a journal holds them, one a line."""
    return b"".join(map(encode, records))


class RunWriter:
    """Records one run, with no secrets in it. May be used from several threads.

    `run` is what reading the folder back would give.
    """

    def __init__(self, folder: Path, header: Header) -> None:
        self.run = StoredRun(folder, header)
        self._lock = threading.Lock()
        self._observations = folder / OBSERVATIONS_FILE
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            # The header comes first: it is what marks the other files as a run's.
            self._write_header()
            add_to_manifest(folder, [])
            self.run.tensors.folder.mkdir(exist_ok=True)
            for journal in (CHECKS_FILE, OBSERVATIONS_FILE):
                append_to(folder / journal, b"")

    def add_checks(self, checks: Sequence[StoredCheck]) -> None:
        """Records checks that have been staged in this folder."""
        with self._lock:
            self.run.checks.update((check.id, check) for check in checks)
            with atomic_write(self.run.folder / CHECKS_FILE) as file:
                file.write(journal_of(self.run.checks.values()))

    def add_runtime(self, runtime: Runtime) -> None:
        """Records that a binding started, or why it could not."""
        with self._lock:
            self.run.header.runtimes.append(runtime)
            self._write_header()

    def add_observation(self, check: str, binding: str, logged: LoggedObservation, seconds: float) -> None:
        """Records what a binding did with a check, and what it printed."""
        with self._lock:
            log = self._write_log(check, binding, logged.log)
            line = ObservationLine(check, binding, logged.observation, round(seconds, 4), log)
            line = redacted_line(line, self.run.redactor, fragments_for(self.run.header, self.run.checks[check]))
            with writing(self._observations):
                append_to(self._observations, encode(line))
            self.run.add(line)

    def add_exit_fault(self, binding: str, logged: LoggedObservation) -> None:
        """Records that a binding's worker crashed or hung while exiting."""
        with self._lock:
            log = self._write_log("exit", binding, logged.log)
            self.run.header.exit_faults.append(ExitFault(binding, logged.observation, log))
            self._write_header()

    def add_opened_libraries(self, digests: Mapping[str, str]) -> None:
        """Records which builds of these libraries a binding's workers loaded. The seal writes them."""
        with self._lock:
            self.run.header.opened_digests.update(digests)

    def current_seal(self) -> Seal:
        """The seal that the run would get if it finished now."""
        return Seal(digest_of_file(self.run.folder / CHECKS_FILE), digest_of_file(self._observations))

    def seal(self) -> None:
        """Marks the run as finished."""
        with self._lock:
            self.run.header.seal = self.current_seal()
            self._write_header()

    def _write_header(self) -> None:
        redact_header(self.run.header, self.run.redactor)
        write_header(self.run.folder, self.run.header)

    def _write_log(self, check: str, binding: str, log: bytes) -> str:
        """Returns the log's path in the run folder, or "" if it is blank."""
        if not log.strip():
            return ""
        log = self.run.redactor.redact_bytes(log)
        readable_id = re.sub(r"[^A-Za-z0-9]+", "-", check)[:100]
        stem = f"{LOGS_FOLDER}/{binding}-{readable_id}-{digest_of_text(check, digest_of([log]))[:8]}"
        name = unused_name(self.run.folder, stem, ".log")
        path = self.run.folder / name
        with writing(path):
            add_to_manifest(self.run.folder, [name])
            path.parent.mkdir(exist_ok=True)
            append_to(path, log)
        return name

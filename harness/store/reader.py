"""Opens run folders. They may come from anyone, so nothing in one is used before it has been checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from ort_parity.core.git_lfs import is_lfs_pointer, refuse_lfs_pointers_in
from ort_parity.core.redaction import current_redactor
from ort_parity.core.values.digests import digest_of
from ort_parity.core.values.tensor_store import TensorStore
from ort_parity.errors import InputError, reading
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.records import (
    CHECKS_FILE,
    FORMAT,
    HEADER_FILE,
    OBSERVATIONS_FILE,
    PARTS_FOLDER,
    Header,
    MergeHeader,
    ObservationLine,
    StoredCheck,
)
from ort_parity.store.redacting import fragments_for, redact_header, redacted_line
from ort_parity.store.validation import DamageError, validate_merge, validate_run

T = TypeVar("T")

# A run keeps far less than this of any log.
_LONGEST_LOG = 1 << 20
_LONGEST_REASON = 300


class StoredRun:
    """One run: its header, checks and observations in memory, and its tensors and logs on disk."""

    def __init__(self, folder: Path, header: Header) -> None:
        self.folder = folder
        self.header = header
        self.tensors = TensorStore(folder)
        self.checks: dict[str, StoredCheck] = {}
        # By check id, in the order that they were made.
        self.lines: dict[str, list[ObservationLine]] = {}
        self.redactor = current_redactor()

    def add(self, line: ObservationLine) -> None:
        """Adds an observation, in memory only."""
        self.lines.setdefault(line.check, []).append(line)

    def all_lines(self) -> list[ObservationLine]:
        """The observations of every check."""
        return [line for lines in self.lines.values() for line in lines]

    def read_log(self, name: str) -> str:
        """A log's text, with no secrets. Empty if it is lost, which is no damage: no verdict rests on a log."""
        content = self.read_log_bytes(name)
        if content and is_lfs_pointer(self.folder / name):
            return "This log is a Git LFS pointer. Run `git lfs pull`."
        return content.decode(errors="replace")

    def read_log_bytes(self, name: str) -> bytes:
        """The same, with any bytes that are not UTF-8."""
        if not name:
            return b""
        try:
            with ConfinedFolder(self.folder).open(name) as file:
                return self.redactor.redact_bytes(file.read(_LONGEST_LOG))
        except OSError:
            return b""


class _Format(msgspec.Struct):
    """The one field that every release's header has."""

    format: int


def open_runs(folder: Path) -> list[StoredRun]:
    """The run in this folder, or each of the runs that were merged into it. Raises InputError at any damage."""
    confined = ConfinedFolder(folder)
    if not confined.has_entry(HEADER_FILE):
        with reading("run folder", folder):
            problem = f"it has no {HEADER_FILE}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a run folder: {problem}", "Name a folder that --out wrote.")
    with _reporting_damage(folder):
        header = _read_header(confined)
        if isinstance(header, Header):
            return [_read_run(confined, header)]
        validate_merge(header)
        return [_read_part(confined, f"{PARTS_FOLDER}/{part}") for part in header.parts]


@contextmanager
def _reporting_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise _damaged(folder, "a record is nested too deeply") from None
    except (DamageError, OSError, ValueError, msgspec.DecodeError) as error:
        refuse_lfs_pointers_in(folder)
        raise _damaged(folder, str(error)) from None


def _damaged(folder: Path, reason: str) -> InputError:
    # The reason may quote the record.
    reason = current_redactor().redact(reason)[:_LONGEST_REASON]
    return InputError(f"The run folder {folder} is damaged: {reason}", "Copy it afresh, or run it again.")


def _read_part(merged: ConfinedFolder, name: str) -> StoredRun:
    if not merged.has_folder(name):
        raise DamageError(f"{name} is missing, or is not a real folder")
    part = ConfinedFolder(merged.path / name)
    with _reporting_damage(part.path):
        header = _read_header(part)
        if isinstance(header, MergeHeader):
            raise DamageError("it is part of a merge, and is itself a merge")
        return _read_run(part, header)


def _read_header(folder: ConfinedFolder) -> Header | MergeHeader:
    content = folder.read(HEADER_FILE)
    format = msgspec.json.decode(content, type=_Format).format
    if format > FORMAT:
        raise InputError(
            f"{folder.path} has format {format}, from a later ort-parity", "Upgrade ort-parity to open it."
        )
    header: Header | MergeHeader = msgspec.json.decode(content, type=Header | MergeHeader)
    return header


def _read_run(folder: ConfinedFolder, header: Header) -> StoredRun:
    seal = header.seal
    checks = _read_journal(folder, CHECKS_FILE, StoredCheck, seal.checks_digest if seal else None)
    lines = _read_journal(folder, OBSERVATIONS_FILE, ObservationLine, seal.observations_digest if seal else None)
    validate_run(folder, header, checks, lines)
    run = StoredRun(folder.path, header)
    # Earlier releases wrote secrets into their records.
    redact_header(header, run.redactor)
    run.checks = {check.id: check for check in checks}
    for line in lines:
        run.add(redacted_line(line, run.redactor, fragments_for(header, run.checks[line.check])))
    return run


def _read_journal(folder: ConfinedFolder, name: str, type: type[T], sealed_digest: str | None) -> list[T]:
    """`sealed_digest` is None for a run that did not finish, whose journal may be missing or cut in mid-line."""
    if sealed_digest is None and not folder.has_entry(name):
        return []
    content = folder.read(name)
    if sealed_digest is None:
        content = content[: content.rfind(b"\n") + 1]
    elif digest_of([content]) != sealed_digest:
        raise DamageError(f"{name} has changed since the run finished")
    return msgspec.json.Decoder(type).decode_lines(content)

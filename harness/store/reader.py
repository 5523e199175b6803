"""Opens run folders, and finds any damage to them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from ort_parity.core.values.digests import digest_of, digest_of_file
from ort_parity.core.values.tensor_store import TensorStore, Value, tensors_in
from ort_parity.errors import InputError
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

T = TypeVar("T")


class StoredRun:
    def __init__(self, folder: Path, header: Header) -> None:
        self.folder = folder
        self.header = header
        self.tensors = TensorStore(folder)
        self.checks: dict[str, StoredCheck] = {}
        # By check id, in the order that they were made.
        self.lines: dict[str, list[ObservationLine]] = {}

    def add(self, entry: ObservationLine) -> None:
        self.lines.setdefault(entry.check, []).append(entry)

    def read_log(self, name: str) -> str:
        """Logs are only for reading, so a lost one is no damage."""
        path = self.folder / "logs" / Path(name).name
        return path.read_text("utf-8", errors="replace") if name and path.is_file() and not path.is_symlink() else ""


class _DamageError(Exception):
    pass


def open_runs(folder: Path) -> list[StoredRun]:
    """The run in this folder, or each of the runs that were merged into it."""
    if not (folder / HEADER_FILE).is_file():
        problem = f"it has no {HEADER_FILE}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a run folder: {problem}", "Name a folder that --out wrote.")
    try:
        header = _read_header(folder)
        if isinstance(header, Header):
            return [_read_run(folder, header)]
        return [run for part in header.parts for run in open_runs(folder / PARTS_FOLDER / Path(part).name)]
    except (_DamageError, OSError, ValueError) as error:
        raise InputError(f"The run folder {folder} is damaged: {error}", "Copy it afresh, or run it again.") from None


def _read_header(folder: Path) -> Header | MergeHeader:
    content = (folder / HEADER_FILE).read_bytes()
    format = msgspec.json.decode(content, type=dict).get("format")
    if isinstance(format, int) and format > FORMAT:
        raise InputError(f"{folder} has format {format}, from a later ort-parity", "Upgrade ort-parity to open it.")
    header: Header | MergeHeader = msgspec.json.decode(content, type=Header | MergeHeader)
    return header


def _read_run(folder: Path, header: Header) -> StoredRun:
    run, seal = StoredRun(folder, header), header.seal
    for check in _read_journal(folder / CHECKS_FILE, StoredCheck, seal.checks_digest if seal else None):
        run.checks[check.id] = check
    for entry in _read_journal(folder / OBSERVATIONS_FILE, ObservationLine, seal.observations_digest if seal else None):
        run.add(entry)
    for digest in {tensor.digest for value in _values(run) for tensor in tensors_in(value)}:
        path = run.tensors.folder / digest
        if not re.fullmatch("[0-9a-f]{32}", digest) or not path.is_file() or digest_of_file(path) != digest:
            raise _DamageError(f"tensors/{digest} is missing or altered")
    return run


def _read_journal(path: Path, type: type[T], sealed_digest: str | None) -> list[T]:
    content = path.read_bytes() if sealed_digest or path.exists() else b""
    if sealed_digest and digest_of([content]) != sealed_digest:
        raise _DamageError(f"{path.name} has changed since the run finished")
    # A killed run may have left its last line half written.
    return msgspec.json.Decoder(type).decode_lines(content[: content.rfind(b"\n") + 1])


def _values(run: StoredRun) -> Iterator[Value]:
    for check in run.checks.values():
        yield from check.inputs
        yield from check.expect.values.values() if check.expect else ()
    for entries in run.lines.values():
        for entry in entries:
            yield from entry.observation.values.values()

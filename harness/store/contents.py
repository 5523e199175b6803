"""Works out from a run's records which files in its folder are its own."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from ort_parity.core.manifest import FILES_FOLDER, TENSORS_FOLDER
from ort_parity.core.values.tensor_store import Tensor, Value, tensors_in
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.records import ExitFault, ObservationLine, StoredCheck


def values_in(checks: Iterable[StoredCheck], lines: Iterable[ObservationLine | ExitFault]) -> Iterator[Value]:
    """Every input, expected output and observed value."""
    for check in checks:
        yield from check.inputs
        if check.expect:
            yield from check.expect.values.values()
    for line in lines:
        yield from line.observation.values.values()


def distinct_tensors(values: Iterable[Value]) -> set[Tensor]:
    """The tensors in these values, each once."""
    return {tensor for value in values for tensor in tensors_in(value)}


def tensor_files(values: Iterable[Value]) -> set[str]:
    """The files that hold these values, relative to the run folder."""
    return {f"{TENSORS_FOLDER}/{tensor.digest}" for tensor in distinct_tensors(values)}


def log_files(lines: Iterable[ObservationLine | ExitFault]) -> set[str]:
    """The logs of these observations, relative to the run folder."""
    return {line.log for line in lines if line.log}


def staged_files(folder: ConfinedFolder, checks: Iterable[StoredCheck]) -> set[str]:
    """The models and libraries that the run folder holds for these checks, with the models' external data."""
    paths = {path for check in checks for path in check.files.values() if path.startswith(f"{FILES_FOLDER}/")}
    return {name for path in paths for name in with_external_data(folder, path) if folder.has_file(name)}


def with_external_data(folder: ConfinedFolder, path: str) -> list[str]:
    """A staged file's path, and then any paths beside it that it names as a model. None of them need exist."""
    parent = path.rpartition("/")[0]
    # Almost every file lies directly in FILES_FOLDER or alone in a folder, and need not be read.
    if parent == FILES_FOLDER or not folder.has_file(path) or folder.names_in(parent) == [path]:
        return [path]
    locations = {os.path.normpath(location) for location in _external_locations(folder.read(path))}
    names = {f"{parent}/{location}" for location in locations} - {path}
    return [path, *sorted(names)]


def _external_locations(content: bytes) -> Iterator[str]:
    """Where a model says that its external data is. Nothing, for a file that is no model."""
    from google.protobuf.message import DecodeError

    from ort_parity.core.values.onnx_protos import pb

    try:
        unvisited: list[Any] = [pb.ModelProto.FromString(content)]
    except DecodeError:
        return
    while unvisited:
        message = unvisited.pop()
        if isinstance(message, pb.TensorProto):
            # Protobuf gives bytes for text that is not UTF-8.
            yield from (os.fsdecode(entry.value) for entry in message.external_data if entry.key == "location")
        else:
            unvisited.extend(_inner_messages(message))


def _inner_messages(message: Any) -> Iterator[Any]:
    for field, value in message.ListFields():
        if not field.message_type:
            continue
        if isinstance(value, Iterable):
            yield from value
        else:
            yield value

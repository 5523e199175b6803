"""Tensors on disk, one file per distinct content, and the small records that refer to them."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from ort_parity.core.manifest import TENSORS_FOLDER, add_to_manifest
from ort_parity.core.values.data import Array, ChunkedArray, Data, Fact, Group, GroupKind, Shape
from ort_parity.core.values.digests import digest_of
from ort_parity.errors import writing
from ort_parity.host.files import write_once

# Below this, reading a file is quicker than mapping it.
_MAP_FROM_BYTES = 1 << 16


class Tensor(Struct, frozen=True, tag_field="is", tag="tensor"):
    """A stored Array. The digest of its bytes is also the name of its file."""

    type: str
    shape: Shape
    digest: str


class Compound(Struct, frozen=True, tag_field="is", tag="compound"):
    """A stored Group."""

    kind: GroupKind
    parts: "dict[str, Tensor | Compound | Fact]" = {}


Value: TypeAlias = Tensor | Compound | Fact


def tensors_in(value: Value) -> Iterator[Tensor]:
    """Every tensor in the value, however deeply it is nested."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Compound):
        for part in value.parts.values():
            yield from tensors_in(part)


class TensorStore:
    """The tensors of one run folder. Several processes may use it at once."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / TENSORS_FOLDER
        # Path objects cost more than the system calls here.
        self._run_folder = str(run_folder)
        self._prefix = f"{self.folder}/"

    def put(self, data: Data) -> Value:
        """Stores the data, and returns the record that refers to it."""
        if isinstance(data, Fact):
            return data
        if isinstance(data, Group):
            return Compound(data.kind, {name: self.put(part) for name, part in data.parts.items()})
        digest = digest_of(data.chunks())
        self._keep(digest, data)
        return Tensor(data.type, data.shape, digest)

    def get(self, value: Value) -> Data:
        """The data that a record refers to."""
        if isinstance(value, Fact):
            return value
        if isinstance(value, Compound):
            return Group(value.kind, {name: self.get(part) for name, part in value.parts.items()})
        return self.array(value)

    def array(self, tensor: Tensor) -> Array:
        """The tensor's bytes as a private view, so an op that writes to its input changes nothing for anyone else."""
        file = os.open(self._prefix + tensor.digest, os.O_RDONLY)
        try:
            size = os.fstat(file).st_size
            if size < _MAP_FROM_BYTES:
                data = memoryview(bytearray(os.read(file, size)))
            else:
                data = memoryview(mmap.mmap(file, size, access=mmap.ACCESS_COPY))
        finally:
            os.close(file)
        return Array(tensor.type, tensor.shape, data)

    def _keep(self, digest: str, array: Array | ChunkedArray) -> None:
        path = self._prefix + digest
        if os.access(path, os.F_OK):
            return
        with writing(self.folder):
            add_to_manifest(self._run_folder, [f"{TENSORS_FOLDER}/{digest}"])
            write_once(path, array.chunks())


class MemoryStore(TensorStore):
    """Keeps tensors in memory, for values that belong to no run."""

    def __init__(self) -> None:
        self._arrays: dict[str, memoryview] = {}

    def array(self, tensor: Tensor) -> Array:
        """The tensor's bytes, which are shared with whoever put them here."""
        return Array(tensor.type, tensor.shape, self._arrays[tensor.digest])

    def _keep(self, digest: str, array: Array | ChunkedArray) -> None:
        assert isinstance(array, Array)
        self._arrays[digest] = array.data

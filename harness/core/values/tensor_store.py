"""Tensors on disk, one file per distinct content, and the small records that refer to them."""

import fcntl
import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from ort_parity.core.values.data import Array, ChunkedArray, Data, Fact, Group, GroupKind, Shape
from ort_parity.core.values.digests import digest_of
from ort_parity.errors import writing

# Below this, reading a file is quicker than mapping it.
_MAP_FROM_BYTES = 1 << 16


class Tensor(Struct, frozen=True, tag_field="is", tag="tensor"):
    type: str
    shape: Shape
    digest: str


class Compound(Struct, frozen=True, tag_field="is", tag="compound"):
    """A stored Group."""

    kind: GroupKind
    parts: "dict[str, Tensor | Compound | Fact]" = {}


Value: TypeAlias = Tensor | Compound | Fact


def tensors_in(value: Value) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Compound):
        for part in value.parts.values():
            yield from tensors_in(part)


class TensorStore:
    """Safe to share between processes."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "tensors"
        # Path objects cost more than the system calls here.
        self._prefix = f"{self.folder}/"

    def put(self, data: Data) -> Value:
        if isinstance(data, Fact):
            return data
        if isinstance(data, Group):
            return Compound(data.kind, {name: self.put(part) for name, part in data.parts.items()})
        digest = digest_of(data.chunks())
        self._keep(digest, data)
        return Tensor(data.type, data.shape, digest)

    def get(self, value: Value) -> Data:
        if isinstance(value, Fact):
            return value
        if isinstance(value, Compound):
            return Group(value.kind, {name: self.get(part) for name, part in value.parts.items()})
        return self.array(value)

    def array(self, tensor: Tensor) -> Array:
        """A private copy-on-write view: an op that writes to its input changes nothing for anyone else."""
        file = os.open(self._prefix + tensor.digest, os.O_RDONLY)
        try:
            size = os.fstat(file).st_size
            small = size < _MAP_FROM_BYTES
            data = bytearray(os.read(file, size)) if small else mmap.mmap(file, size, access=mmap.ACCESS_COPY)
        finally:
            os.close(file)
        return Array(tensor.type, tensor.shape, memoryview(data))

    def _keep(self, digest: str, array: Array | ChunkedArray) -> None:
        if not os.access(self._prefix + digest, os.F_OK):
            with writing(self.folder):
                self._write(self._prefix + digest, array)

    @staticmethod
    def _write(path: str, array: Array | ChunkedArray) -> None:
        # Workers that agree arrive together. One writes while the rest wait, and take over if it dies.
        partial = path + ".part"
        with open(partial, "ab") as file:  # noqa: PTH123
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.access(path, os.F_OK):
                Path(partial).unlink(missing_ok=True)
                return
            if os.fstat(file.fileno()).st_size:
                file.truncate(0)
            file.writelines(array.chunks())
            file.flush()
            os.replace(partial, path)  # noqa: PTH105


class MemoryStore(TensorStore):
    """For values that belong to no run."""

    def __init__(self) -> None:
        self._arrays: dict[str, memoryview] = {}

    def array(self, tensor: Tensor) -> Array:
        return Array(tensor.type, tensor.shape, self._arrays[tensor.digest])

    def _keep(self, digest: str, array: Array | ChunkedArray) -> None:
        assert isinstance(array, Array)
        self._arrays[digest] = array.data

"""Reads and writes a `.tensors` file, in which `--update-outputs` keeps values of any kind, byte for byte.

docs/suites.md gives the layout. Users commit these files, so fields can be added but not changed.
"""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.values.data import Array, Data, Fact, Group, GroupKind, Shape
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError, reading
from ort_parity.suites.limits import require_room

_FORMAT = 1
_INDEX = "index.json"
_BYTES = "tensors.bin"
_DAMAGE = (zipfile.BadZipFile, zlib.error, msgspec.DecodeError, EOFError, KeyError, ValueError, RuntimeError)
_PARTS_NEEDED = {
    "map": {"keys", "values"},
    "sparse-coo": {"shape", "values", "indices"},
    "sparse-csr": {"shape", "values", "inner", "outer"},
}


class KeptValues(NamedTuple):
    """What the file holds."""

    iterations: Sequence[Mapping[str, Data]]
    # If any are inputs that were generated: the suite's keys that shaped them.
    generated_with: Mapping[str, Any] | None = None
    # True if all are, so that nothing of the user's is lost in generating them anew.
    is_renewable: bool = False
    # Of the model that they were generated for.
    model_digest: str = ""


class _Tensor(Struct, tag_field="is", tag="tensor"):
    type: str
    shape: Shape
    # Where it lies among the bytes.
    start: int
    end: int


class _Compound(Struct, tag_field="is", tag="compound"):
    kind: GroupKind
    parts: "dict[str, _Tensor | _Compound | Fact]"


class _Format(Struct):
    """The one field that every release's index has."""

    format: int


class _Index(_Format):
    iterations: list[dict[str, _Tensor | _Compound | Fact]]
    generated_with: Mapping[str, Any] | None = None
    is_renewable: bool = False
    model_digest: str = ""


def write_kept(file: BinaryIO, kept: KeptValues) -> None:
    """The same values give the same file, which holds no date."""
    with zipfile.ZipFile(file, "w") as archive:
        with archive.open(_member(_BYTES), "w", force_zip64=True) as content:
            size = 0

            def record(data: Data) -> _Tensor | _Compound | Fact:
                nonlocal size
                if isinstance(data, Fact):
                    return data
                if isinstance(data, Group):
                    return _Compound(data.kind, {name: record(part) for name, part in data.parts.items()})
                start = size
                size += sum(map(content.write, data.chunks()))
                return _Tensor(data.type, data.shape, start, size)

            iterations = [{name: record(data) for name, data in values.items()} for values in kept.iterations]
        index = _Index(_FORMAT, iterations, kept.generated_with, kept.is_renewable, kept.model_digest)
        archive.writestr(_member(_INDEX), msgspec.json.encode(index))


def read_kept(path: Path) -> KeptValues:
    """Raises InputError if the file is damaged, or is some other kind of file."""
    refuse_lfs_pointer(path)
    with reading("tensor file", path):
        if not path.is_file():
            raise InputError(f"{path} is not a regular file", "Name a file that --update-outputs wrote.")
        try:
            return _read_archive(path)
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or --update-outputs did not write it ({str(error)[:100]})",
                "Restore it, or delete it and update the suite's outputs.",
            ) from None


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _read_archive(path: Path) -> KeptValues:
    with zipfile.ZipFile(path) as archive:
        require_room(sum(member.file_size for member in archive.infolist()), str(path))
        text = archive.read(_INDEX)
        if msgspec.json.decode(text, type=_Format).format > _FORMAT:
            raise InputError(f"{path} is from a later ort-parity", "Upgrade ort-parity to read it.")
        index = msgspec.json.decode(text, type=_Index)
        content = memoryview(archive.read(_BYTES))
    if not index.iterations:
        raise ValueError("it holds no values")
    iterations = [{name: _data(record, content) for name, record in values.items()} for values in index.iterations]
    return KeptValues(iterations, index.generated_with, index.is_renewable, index.model_digest)


def _data(record: _Tensor | _Compound | Fact, content: memoryview) -> Data:
    if isinstance(record, Fact):
        return record
    if isinstance(record, _Compound):
        if not _PARTS_NEEDED.get(record.kind, set()) <= record.parts.keys():
            raise ValueError(f"a {record.kind} lacks a part")
        return Group(record.kind, {name: _data(part, content) for name, part in record.parts.items()})
    array = Array(record.type, record.shape, content[record.start : record.end])
    size = TYPES[array.type].size_in_bytes(array.count)
    if array.type == "string":
        size += int(np.frombuffer(array.data[:size], "<i8").sum())
    if min(array.shape, default=0) < 0 or size != len(array.data):
        raise ValueError("a tensor does not fill its shape")
    return array

"""Reads one tensor file, whatever its format."""

import re
from dataclasses import replace
from pathlib import Path

from ort_parity.core.git_lfs import is_lfs_pointer, refuse_lfs_pointer
from ort_parity.errors import InputError, reading
from ort_parity.suites.tensor_files.csv_files import TABLE_SUFFIXES, read_table
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration, Proto, Side
from ort_parity.suites.tensor_files.json_files import read_json
from ort_parity.suites.tensor_files.kept_files import read_kept
from ort_parity.suites.tensor_files.numpy_files import read_npy, read_npz, read_raw
from ort_parity.suites.tensor_files.protos import name_in
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, Source

_NPY_MAGIC = b"\x93NUMPY"
_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_BYTES_BEFORE_JSON = b"\xef\xbb\xbf \t\r\n"
_READABLE_SUFFIXES = (".npy", ".npz", ".pb", ".json", *TABLE_SUFFIXES)
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth")
_NUMBERED_PROTO = re.compile(r"(input|output)_([0-9]+)\.pb", re.IGNORECASE)


def is_tensor_file(path: Path) -> bool:
    """Whether a file in a folder claims to hold tensors, by its suffix or its first bytes. It may not be readable."""
    # macOS leaves `._x.npy` beside `x.npy`, with nothing but attributes in it.
    if path.suffix.lower() in (*_READABLE_SUFFIXES, *_PICKLE_SUFFIXES) and not path.name.startswith("._"):
        return True
    # A pointer hides the first bytes of the file that it stands for.
    return path.is_file() and (_first_bytes(path).startswith(_NPY_MAGIC) or is_lfs_pointer(path))


def side_of(path: Path) -> Side | None:
    """The side that a file of ONNX test data is for, as in `output_0.pb`. None for any other file."""
    numbered = _NUMBERED_PROTO.fullmatch(path.name)
    if not numbered:
        return None
    return "input" if numbered[1].lower() == "input" else "output"


def read_file(source: Source) -> list[Iteration]:
    """Every value in the file, by iteration, under the names that the file gives."""
    path = source.path
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file", "Save the tensors to one.")
    refuse_lfs_pointer(path)
    start = _first_bytes(path)
    suffix = path.suffix.lower()
    with reading("tensor file", path):
        if start.startswith(_NPY_MAGIC):
            if source.raw_layout:
                raise InputError(f"{path} is a .npy file, which states its own layout", "Give its path alone.")
            return [[FileValue(read_npy(path), str(path), hint=path.stem)]]
        if source.raw_layout:
            return [[FileValue(read_raw(path, source.raw_layout), str(path), hint=path.stem)]]
        if path.suffix == KEPT_SUFFIX:
            kept = read_kept(path).iterations
            return [[FileValue(data, f"{name!r} in {path}", name) for name, data in each.items()] for each in kept]
        if start.startswith(_ZIP_MAGICS):
            return [read_npz(path)]
        if suffix == ".pb":
            return [[_read_proto_file(path)]]
        starts_as_json = start.lstrip(_BYTES_BEFORE_JSON).startswith((b"[", b"{"))
        if suffix in TABLE_SUFFIXES or (suffix == ".txt" and not starts_as_json):
            return [[FileValue(read_table(path), str(path), hint=path.stem)]]
        if suffix == ".json" or starts_as_json:
            return read_json(path, source.runner)
    if suffix in _PICKLE_SUFFIXES:
        raise InputError(f"{path} is a pickle, and loading one can run any code", "Save the tensors with numpy.savez.")
    if not start:
        raise InputError(f"{path} is no .npy, .npz, .pb, JSON or CSV file: it is empty", "Save it again.")
    raise InputError(
        f"{path} is no .npy, .npz, .pb, JSON or CSV file",
        "If it is a raw dump, state its layout, as in FILE:float32[1,3,224,224].",
    )


def apply_name(source: Source, iterations: list[Iteration]) -> list[Iteration]:
    """What `NAME:PATH` asks for: it names a lone value, and picks one of several."""
    if source.name is None:
        return iterations
    if any(len(iteration) != 1 for iteration in iterations):
        iterations = [_values_named(source.name, iteration) for iteration in iterations]
        if not all(iterations):
            raise InputError(
                f"{source.path} holds several values, and none is named {source.name!r}", "Give the path alone."
            )
    return [[replace(value, name=source.name) for value in iteration] for iteration in iterations]


def _values_named(name: str, iteration: Iteration) -> Iteration:
    return [value for value in iteration if name == (value.name or value.hint)]


def _first_bytes(path: Path) -> bytes:
    with reading("tensor file", path), path.open("rb") as file:
        return file.read(8)


def _read_proto_file(path: Path) -> FileValue:
    content = path.read_bytes()
    numbered = _NUMBERED_PROTO.fullmatch(path.name)
    position = int(numbered[2]) if numbered else None
    return FileValue(Proto(content), str(path), name_in(content) or None, path.stem, position)

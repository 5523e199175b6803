"""Reads .npy, .npz and raw dumps."""

import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError, choices_remedy, reading
from ort_parity.host.shortages import shortage_behind
from ort_parity.suites.limits import HIGHEST_RANK, require_room
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration, Zipped
from ort_parity.suites.tensor_files.sources import RawLayout

_BIG_ENDIAN_FLAGS = ("big", "be")
_LITTLE_ENDIAN_FLAGS = ("little", "le")
_COLUMN_MAJOR_FLAGS = ("f", "fortran")
_ROW_MAJOR_FLAGS = ("c",)
# The keys that numpy.savez gives to arrays that are passed with no name.
_POSITIONAL_KEY = re.compile(r"arr_([0-9]{1,9})")
# Excel's and LibreOffice's files are zip files too.
_SPREADSHEET_MEMBERS = {"xl/workbook.xml", "content.xml"}
# A mapping keeps its file open, and a folder may hold more small files than a process can have open.
_SMALLEST_MAPPED_FILE = 4 << 20


def read_npy(path: Path) -> NDArray:
    """The array in a .npy file. A large one is mapped, not copied."""
    size = path.stat().st_size
    if size < _SMALLEST_MAPPED_FILE:
        with path.open("rb") as file:
            return read_npy_bytes(file, size, str(path))
    with _explaining_damage(path):
        array: NDArray = np.load(path, mmap_mode="r", allow_pickle=False)
    require_room(array.nbytes, str(path))
    return array


def read_npy_bytes(file: IO[bytes], size: int, origin: str) -> NDArray:
    """The array in an open .npy file of `size` bytes."""
    with _explaining_damage(origin):
        _read_header(file, size)
        file.seek(0)
        array: NDArray = np.lib.format.read_array(file, allow_pickle=False)
    return array


def _read_header(file: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it has Python objects")
    # NumPy allocates what the header claims before it reads, so a damaged one would look like a lack of memory.
    if math.prod(shape) * dtype.itemsize > size or any(each < 0 for each in shape):
        raise ValueError("its data does not fill its shape")
    return shape, dtype


def read_npz(path: Path) -> Iteration:
    """The header of each array in a .npz file, under its key. `inflated` reads the arrays themselves."""
    with _explaining_damage(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if _SPREADSHEET_MEMBERS.intersection(archive.namelist()):
            raise InputError(f"{path} is a spreadsheet", "Save it as CSV.")
        if not all(member.filename.endswith(".npy") for member in members):
            raise InputError(
                f"{path} is a zip file but no .npz; if it is PyTorch's, it is a pickle",
                "Save the tensors with numpy.savez.",
            )
        require_room(sum(member.file_size for member in members), str(path))
        # numpy.savez gives this name to a single array passed with none.
        is_unnamed = archive.namelist() == ["arr_0.npy"]
        values = []
        for member in members:
            key = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                zipped = Zipped(path, member.filename, *_read_header(file, member.file_size))
            if is_unnamed:
                values.append(FileValue(zipped, f"{key} in {path}", hint=key))
            else:
                values.append(FileValue(zipped, f"{key} in {path}", key, key, _position_of(key)))
    return values


def _position_of(key: str) -> int | None:
    numbered = _POSITIONAL_KEY.fullmatch(key)
    return int(numbered[1]) if numbered else None


def inflated(values: Iteration) -> Iteration:
    """The values, with the array in place of each header from a .npz file."""
    headers_by_path: dict[Path, list[Zipped]] = {}
    for value in values:
        if isinstance(value.content, Zipped):
            headers_by_path.setdefault(value.content.path, []).append(value.content)
    arrays: dict[Zipped, NDArray] = {}
    for path, headers in headers_by_path.items():
        with reading("tensor file", path), _explaining_damage(path), zipfile.ZipFile(path) as archive:
            for header in headers:
                member = archive.getinfo(header.member)
                with archive.open(member) as file:
                    arrays[header] = read_npy_bytes(file, member.file_size, str(path))
    return [
        replace(value, content=arrays[value.content]) if isinstance(value.content, Zipped) else value
        for value in values
    ]


def read_raw(path: Path, layout: RawLayout) -> NDArray:
    """The array in a file of bare elements, which must fill the stated shape exactly."""
    dtype = dtype_of(_raw_element(layout.type.lstrip("<>")))
    is_big_endian, is_column_major = _raw_order(layout)
    shape = _raw_shape(layout.shape)
    size = path.stat().st_size
    expected = math.prod(shape) * dtype.itemsize
    if size != expected:
        raise InputError(
            f"{path} has {size:,} bytes, and {layout.type}[{layout.shape}] takes {expected:,}",
            "Correct the type or the shape.",
        )
    # An empty array's other sizes must still be ones that can be indexed.
    require_room(math.prod(each or 1 for each in shape) * dtype.itemsize, str(path))
    flat: NDArray = np.memmap(path, dtype, "r") if size else np.empty(0, dtype)
    if is_big_endian:
        flat = flat.byteswap()
    return flat.reshape(shape, order="F" if is_column_major else "C")


def _raw_element(spelling: str) -> str:
    """Takes NumPy's name, ONNX's, or NumPy's short code, such as f4."""
    elements = [element for element in TYPES.values() if element.bits >= 8 and element.kind != "string"]
    for element in elements:
        if spelling in (element.name, element.onnx_name):
            return element.name
        if element.in_numpy and spelling == np.dtype(element.name).str[1:]:
            return element.name
    names = [element.name for element in elements]
    raise InputError(f"A raw dump cannot have the type {spelling!r}", choices_remedy(spelling, names))


def _raw_order(layout: RawLayout) -> tuple[bool, bool]:
    """Whether the dump is big-endian, and whether it is column-major."""
    is_big_endian = layout.type.startswith(">")
    is_column_major = False
    for flag in layout.flags.lower().replace("-endian", "").split(":")[1:]:
        if flag in (*_BIG_ENDIAN_FLAGS, *_LITTLE_ENDIAN_FLAGS):
            is_big_endian = flag in _BIG_ENDIAN_FLAGS
        elif flag in (*_COLUMN_MAJOR_FLAGS, *_ROW_MAJOR_FLAGS):
            is_column_major = flag in _COLUMN_MAJOR_FLAGS
        else:
            raise InputError(f"{flag!r} is no byte order or memory layout", "Choose from: big, little, C, F.")
    return is_big_endian, is_column_major


def _raw_shape(text: str) -> tuple[int, ...]:
    sizes = [size.strip() for size in text.split(",") if size.strip()]
    if len(sizes) > HIGHEST_RANK or not all(size.isdecimal() and len(size) < 20 for size in sizes):
        raise InputError(f"[{text}] is not a shape", "Write it as [1,3,224,224].")
    return tuple(map(int, sizes))


@contextmanager
def _explaining_damage(origin: object) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        if shortage_behind(error):
            raise
        # NumPy passes on whatever its header parser, zipfile or zlib raised.
        reason = str(error)
        if "Python objects" in reason:
            raise InputError(
                f"{origin} holds Python objects, and unpickling them can run any code",
                "Save a plain array: for strings, array.astype(str).",
            ) from None
        raise InputError(f"{origin} is damaged or truncated ({reason[:100]})", "Save it again.") from None

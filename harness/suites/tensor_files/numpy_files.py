"""Reads .npy, .npz and raw dumps."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.limits import require_room
from ort_parity.suites.tensor_files.found import Found, Iteration

# Under NumPy's name, ONNX's, and NumPy's short code, such as f4.
_RAW_TYPES = {
    spelling: element.name
    for element in TYPES.values()
    if element.bits >= 8 and element.kind != "string"
    for spelling in (
        element.name,
        element.onnx_name,
        np.dtype(element.name).str[1:] if element.in_numpy else element.name,
    )
}
_BYTE_ORDERS = {"big": ">", "be": ">", "little": "<", "le": "<"}
_LAYOUTS = {"c": "C", "f": "F", "fortran": "F"}


def read_npy(source: Path | io.BytesIO, origin: object = None) -> NDArray:
    with _understood(origin or source):
        array: NDArray = np.load(source, mmap_mode="r" if isinstance(source, Path) else None, allow_pickle=False)
        require_room(array.nbytes, str(origin or source))
        return array


def read_npz(path: Path) -> Iteration:
    with _understood(path), np.load(path, allow_pickle=False) as archive:
        members = archive.zip.infolist()
        if not all(member.filename.endswith(".npy") for member in members):
            raise InputError(
                f"{path} is a zip file but no .npz; if it is PyTorch's, it is a pickle",
                "Save the tensors with numpy.savez.",
            )
        require_room(sum(member.file_size for member in members), str(path))
        # numpy.savez gives this name to a single array passed with none.
        return [
            Found(archive[key], f"{key} in {path}", None if archive.files == ["arr_0"] else key, key)
            for key in archive.files
        ]


def read_raw(path: Path, type: str, shape_text: str, flag_text: str) -> NDArray:
    order, layout = type[0] if type[0] in "<>" else "<", "C"
    if (name := type.lstrip("<>")) not in _RAW_TYPES:
        raise InputError(
            f"A raw dump cannot have the type {name!r}", choices_remedy(name, dict.fromkeys(_RAW_TYPES.values()))
        )
    for flag in flag_text.lower().replace("-endian", "").split(":")[1:]:
        if flag not in (*_BYTE_ORDERS, *_LAYOUTS):
            raise InputError(f"{flag!r} is no byte order or memory layout", "Choose from: big, little, C, F.")
        order, layout = _BYTE_ORDERS.get(flag, order), _LAYOUTS.get(flag, layout)
    sizes = [size.strip() for size in shape_text.split(",") if size.strip()]
    if not all(size.isdecimal() for size in sizes) or len(sizes) > 32:
        raise InputError(f"[{shape_text}] is not a shape", "Write it as [1,3,224,224].")
    dtype, shape = dtype_of(_RAW_TYPES[name]), tuple(map(int, sizes))
    if (size := path.stat().st_size) != (expected := math.prod(shape) * dtype.itemsize):
        raise InputError(
            f"{path} has {size:,} bytes, and {name}[{shape_text}] takes {expected:,}", "Correct the type or the shape."
        )
    require_room(size, str(path))
    flat: NDArray = np.memmap(path, dtype, "r") if size else np.empty(0, dtype)
    flat = flat.byteswap() if order == ">" else flat
    return flat.reshape(shape[::-1]).T if layout == "F" else flat.reshape(shape)


@contextmanager
def _understood(origin: object) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        # NumPy passes on whatever its header parser, zipfile or zlib raised.
        if "object" in str(error).lower() and ("pickle" in str(error) or "Python objects" in str(error)):
            raise InputError(
                f"{origin} holds Python objects, and unpickling them can run any code",
                "Save a plain array: for strings, array.astype(str).",
            ) from None
        raise InputError(f"{origin} is damaged or truncated ({str(error)[:100]})", "Save it again.") from None

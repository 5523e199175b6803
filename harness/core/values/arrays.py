"""Conversions between Array and NumPy."""

from typing import Any, TypeAlias, assert_never

import numpy as np
import numpy.typing as npt

from ort_parity.core.values.data import NOTHING, Array, ChunkedArray, Data, Fact, Group, from_elements, sequence_of
from ort_parity.core.values.element_types import TYPES

NDArray: TypeAlias = npt.NDArray[Any]


def dtype_of(type: str) -> np.dtype[Any]:
    """The NumPy type that holds this element type. Strings are Python objects."""
    if type == "string":
        return np.dtype(object)
    if not TYPES[type].in_numpy:
        # Slow to import, so it waits until one of its types has to be decoded.
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, type))
        return dtype
    return np.dtype(type)


def type_of(array: NDArray) -> str:
    """The element type of a NumPy array."""
    return "string" if array.dtype.kind in "OUST" else array.dtype.name


def from_numpy(array: NDArray) -> Array:
    """A NumPy array of any byte order and memory layout as an Array. It shares the memory where it can."""
    type = type_of(array)
    if type == "string":
        return from_elements(type, array.shape, [_utf8(item) for item in array.ravel().tolist()])
    if array.dtype.byteorder == ">":
        array = array.astype(array.dtype.newbyteorder("<"))
    return from_bits(type, array)


def from_bits(type: str, bits: NDArray) -> Array:
    """An array of `type` whose elements have these bit patterns."""
    raw = np.ascontiguousarray(bits).reshape(-1).view(np.uint8)
    width = TYPES[type].bits
    if width < 8:
        # NumPy gives each narrow element a byte, and ONNX packs several into one.
        low_bits = np.unpackbits(raw[:, None], axis=1, count=width, bitorder="little")
        raw = np.packbits(low_bits, bitorder="little")
    return Array(type, bits.shape, raw.data)


def to_bits(array: Array) -> NDArray:
    """The elements as a flat array that is equal exactly where their bits are."""
    if array.type == "string":
        return np.fromiter(array.elements(), object, array.count)
    width = TYPES[array.type].bits
    if width > 64:
        # No integer type is this wide.
        return np.frombuffer(array.data, f"V{width // 8}")
    if width >= 8:
        return np.frombuffer(array.data, f"u{width // 8}")
    bits = np.unpackbits(np.frombuffer(array.data, np.uint8), count=array.count * width, bitorder="little")
    return np.packbits(bits.reshape(-1, width), axis=1, bitorder="little").reshape(-1)


def decode(type: str, bits: NDArray) -> NDArray:
    """The values that `to_bits` stands for. Bytes that are not UTF-8 survive as lone surrogates."""
    if type == "string":
        return np.fromiter((item.decode(errors="surrogateescape") for item in bits), object, len(bits))
    return bits.view(dtype_of(type))


def as_numbers(type: str, bits: NDArray) -> NDArray:
    """Like `decode`, but in a wider NumPy type where a shift gives one, which spares importing ml_dtypes."""
    element = TYPES[type]
    if element.kind in ("int", "uint") and element.bits < 8:
        # Shifting up and back down extends the sign.
        spare = 8 - element.bits
        return np.asarray((bits << spare).view(f"{element.kind}8") >> spare)
    if type in ("bfloat16", "float8_e5m2"):
        # Each is the upper half of the float that is twice as wide.
        wide_size = 2 * element.bits // 8
        return np.asarray(bits.astype(f"u{wide_size}") << element.bits).view(f"f{wide_size}")
    return decode(type, bits)


def to_numpy(array: Array) -> NDArray:
    """An Array as a NumPy array. It shares the memory where it can."""
    return decode(array.type, to_bits(array)).reshape(array.shape)


def as_data(item: object) -> Data:
    """A Python value as Data: an array, a list of them for a sequence, or None for an empty optional."""
    if isinstance(item, Array | ChunkedArray | Group | Fact):
        return item
    if item is None:
        return NOTHING
    if isinstance(item, list):
        return sequence_of(map(as_data, item))
    return from_numpy(np.asarray(item))


def strings(*items: str | bytes) -> NDArray:
    """A NumPy vector of these texts, each kept whole."""
    # An object array, since NumPy's own string types drop trailing NULs.
    return np.array(items, dtype=object)


def as_plain(data: Data) -> Any:
    """A copy of the value in NumPy arrays, lists and dicts, as the Python binding would return it."""
    if isinstance(data, Array):
        return to_numpy(data).copy()
    assert isinstance(data, Group)
    match data.kind:
        case "none":
            return None
        case "sequence":
            return [_plain_part(part) for part in data.parts.values()]
        case "map":
            keys = to_numpy(data.array("keys")).tolist()
            values = to_numpy(data.array("values")).tolist()
            return dict(zip(keys, values, strict=True))
        case "sparse-coo" | "sparse-csr":
            return {name: _plain_part(part) for name, part in data.parts.items()}
        case _:
            assert_never(data.kind)


def _plain_part(part: Data) -> Any:
    return part.value if isinstance(part, Fact) else as_plain(part)


def _utf8(item: str | bytes) -> bytes:
    return item if isinstance(item, bytes) else item.encode(errors="surrogateescape")

"""Values in memory. Free of NumPy, so that a worker pays for that import only if its binding does."""

import ctypes
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from struct import pack, unpack_from
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from ort_parity.core.values.element_types import TYPES

Shape: TypeAlias = tuple[int, ...]
GroupKind: TypeAlias = Literal["sequence", "map", "sparse-coo", "sparse-csr", "none"]


@dataclass(frozen=True, slots=True)
class Array:
    """A tensor's bytes, little-endian and row-major, as ONNX Runtime lays them out.

    Strings are each element's length as an int64, then all their UTF-8 bytes.
    """

    type: str
    shape: Shape
    data: memoryview

    @property
    def count(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def address(self) -> int:
        """Where the bytes lie, for native code. They must be writable."""
        return ctypes.addressof((ctypes.c_char * len(self.data)).from_buffer(self.data))

    def chunks(self) -> Iterator[memoryview]:
        """The bytes in one piece, so that an Array can be read as a ChunkedArray is."""
        yield self.data

    def elements(self) -> list[bytes]:
        """Each element's own bytes."""
        if self.type == "string":
            lengths: Sequence[int] = unpack_from(f"<{self.count}q", self.data)
            start = 8 * self.count
        else:
            lengths = [TYPES[self.type].bits // 8] * self.count
            start = 0
        raw = bytes(self.data)
        return [raw[begin:end] for begin, end in pairwise(accumulate(lengths, initial=start))]


@dataclass(frozen=True, slots=True)
class ChunkedArray:
    """A tensor that is read a piece at a time, because a whole copy would cost too much memory."""

    type: str
    shape: Shape
    chunks: Callable[[], Iterator[memoryview]]


@dataclass(frozen=True, slots=True)
class Group:
    """A value made of named parts: a sequence, a map, a sparse tensor, or an empty optional."""

    kind: GroupKind
    parts: Mapping[str, "Data"] = field(default_factory=dict)

    def array(self, part: str) -> Array:
        """The part of this name, which must be an Array."""
        found = self.parts[part]
        assert isinstance(found, Array)
        return found


class Fact(Struct, frozen=True, tag_field="is", tag="fact"):
    """Something a binding said that is no tensor, such as a model's metadata, as JSON."""

    value: Any


Data: TypeAlias = Array | ChunkedArray | Group | Fact

NOTHING = Group("none")


def view_at(address: int, size: int) -> memoryview:
    """A view of native memory, valid only as long as its owner is."""
    if size == 0:
        # An empty tensor's address may be null.
        return memoryview(bytearray())
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


def from_elements(type: str, shape: Shape, elements: Sequence[bytes]) -> Array:
    """An Array made from each element's own bytes."""
    lengths = pack(f"<{len(elements)}q", *map(len, elements)) if type == "string" else b""
    return Array(type, shape, memoryview(lengths + b"".join(elements)))


def sequence_of(items: Iterable[Data]) -> Group:
    """A sequence, whose parts are named by their positions."""
    return Group("sequence", {str(index): item for index, item in enumerate(items)})


def map_of(keys: Array, values: Array) -> Group:
    """A map, with its entries ordered by key: Java's HashMap keeps no order, and ONNX promises none."""
    pairs = list(zip(keys.elements(), values.elements(), strict=True))
    if keys.type == "string":
        pairs.sort()
    else:
        pairs.sort(key=lambda pair: int.from_bytes(pair[0], "little", signed=True))
    shape = (len(pairs),)
    return Group(
        "map",
        {
            "keys": from_elements(keys.type, shape, [key for key, _ in pairs]),
            "values": from_elements(values.type, shape, [value for _, value in pairs]),
        },
    )


def sparse_of(kind: GroupKind, dense_shape: Sequence[int], values: Array, **indices: Array) -> Group:
    """A sparse tensor. Its index arrays are `indices` for COO, and `inner` and `outer` for CSR."""
    return Group(kind, {"shape": Fact(list(dense_shape)), "values": values, **indices})


def dense_shape(sparse: Group) -> list[int]:
    """The shape of the dense tensor that a sparse one stands for."""
    shape = sparse.parts["shape"]
    assert isinstance(shape, Fact)
    return list(shape.value)


def arrays_in(data: Data) -> Iterator[Array]:
    """Every Array in a value, however deeply it is nested."""
    if isinstance(data, Array):
        yield data
    elif isinstance(data, Group):
        for part in data.parts.values():
            yield from arrays_in(part)

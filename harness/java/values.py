"""Carries values into and out of the Java binding."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, assert_never

import jpype
import jpype.nio

from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import (
    Array,
    ChunkedArray,
    Data,
    Group,
    Shape,
    dense_shape,
    map_of,
    sequence_of,
    sparse_of,
    view_at,
)
from ort_parity.core.values.element_types import BY_ONNX_NAME, TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.execute.adapter import UnsupportedError, declared_shape

_LARGEST_BUFFER = 2**31 - 9
_CHUNK_BYTES = 1 << 18
# OnnxJavaType's names. Its numbers are not ONNX's.
_JAVA_TYPES = {
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "float16": "FLOAT16",
    "bfloat16": "BFLOAT16",
    "int8": "INT8",
    "int16": "INT16",
    "int32": "INT32",
    "int64": "INT64",
    "uint8": "UINT8",
    "bool": "BOOL",
    "string": "STRING",
}
_TYPES_BY_JAVA_TYPE = {java_type: name for name, java_type in _JAVA_TYPES.items()}
# What a Java array or boxed value of each primitive holds, as far as Java can tell.
_PRIMITIVES = {
    "float32": "Float",
    "float64": "Double",
    "int8": "Byte",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "bool": "Boolean",
    "string": "String",
}
_TYPES_BY_CLASS = {java_name.lower(): name for name, java_name in _PRIMITIVES.items()} | {"integer": "int32"}


@cache
def java(class_name: str) -> Any:
    """A Java class, by its full name."""
    return jpype.JClass(class_name)


def direct_buffer(data: memoryview) -> Any:
    """A ByteBuffer over the same memory, in the byte order that ONNX Runtime assumes."""
    buffer = jpype.nio.convertToDirectBuffer(data) if len(data) else java("java.nio.ByteBuffer").allocateDirect(0)
    return buffer.order(java("java.nio.ByteOrder").LITTLE_ENDIAN)


def describe(node: Any) -> str:
    """One of a session's inputs or outputs, as `name: type`."""
    return f"{node.getName()}: {_declared_type(node.getInfo())}"


def _declared_type(info: Any) -> ValueType:
    if isinstance(info, java("ai.onnxruntime.TensorInfo")):
        if not hasattr(info, "getDimensionNames"):
            raise UnsupportedError("this release of the Java binding has no TensorInfo.getDimensionNames()")
        return TensorType(_element_type(info), declared_shape(info.getShape(), info.getDimensionNames()))
    if isinstance(info, java("ai.onnxruntime.MapInfo")):
        return ContainerType("map", TensorType(_type_named(info.valueType)), _type_named(info.keyType))
    if isinstance(info, java("ai.onnxruntime.SequenceInfo")):
        item = _declared_type(info.mapInfo) if info.sequenceOfMaps else TensorType(_type_named(info.sequenceType))
        return ContainerType("sequence", item)
    raise NotImplementedError(f"there is no notation for the type {info}")


def _type_named(java_type: Any) -> str:
    name = str(java_type.name())
    if name == "UNKNOWN":
        raise UnsupportedError("Java reports this element type as UNKNOWN")
    return _TYPES_BY_JAVA_TYPE[name]


def _element_type(info: Any) -> str:
    name = str(info.onnxType.name()).rpartition("_")[2].lower()
    if name not in BY_ONNX_NAME:
        raise UnsupportedError("Java reports this tensor's element type as UNDEFINED, and cannot read it")
    return BY_ONNX_NAME[name].name


def _longs(numbers: Shape | list[int]) -> Any:
    return jpype.JArray(jpype.JLong)(list(numbers))


def _packed(type: str, shape: Shape, value: Any) -> Array:
    """A copy of a boxed value, or of arrays nested to any depth."""
    return Array(type, shape, memoryview(bytes(java("ortparity.Bridge").pack(value))))


def _check_size(size: int) -> None:
    if size > _LARGEST_BUFFER:
        raise UnsupportedError("Java cannot carry a tensor of 2 GiB or more: a ByteBuffer does not hold it")


class Values:
    """Converts between our values and the binding's. `as_arrays` picks Java arrays in place of buffers."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._create = java("ai.onnxruntime.OnnxTensor").createTensor
        self._chunk = memoryview(bytearray(_CHUNK_BYTES))
        self._chunk_buffer = direct_buffer(self._chunk)

    def new(self, data: Data, *, as_arrays: bool) -> Any:
        """An input that holds this value, or None for an empty optional, which Java leaves out."""
        if isinstance(data, Array):
            return self._new_from_arrays(data) if as_arrays else self._new_from_buffer(data)
        assert isinstance(data, Group)
        match data.kind:
            case "none":
                return None
            case "sequence" | "map":
                raise UnsupportedError(f"Java cannot take a {data.kind} as an input")
            case "sparse-coo" | "sparse-csr":
                return self._new_sparse(data)
            case _:
                assert_never(data.kind)

    def read(self, value: Any, *, as_arrays: bool) -> Data:
        """An output's value."""
        if isinstance(value, java("ai.onnxruntime.OnnxTensor")):
            return self._read_arrays(value) if as_arrays else self._read_buffer(value)
        if isinstance(value, java("ai.onnxruntime.OnnxSequence")):
            return sequence_of(self._read_and_close(item) for item in value.getValue())
        if isinstance(value, java("ai.onnxruntime.OnnxMap")):
            info, entries = value.getInfo(), value.getValue()
            shape = (entries.size(),)
            keys = _packed(_type_named(info.keyType), shape, entries.keySet().toArray())
            return map_of(keys, _packed(_type_named(info.valueType), shape, entries.values().toArray()))
        if isinstance(value, java("ai.onnxruntime.OnnxSparseTensor")):
            return self._read_sparse(value)
        raise NotImplementedError(f"there is no way to read an output of {type(value)}")

    def _borrow(self, array: Array) -> Any:
        _check_size(len(array.data))
        # By address: the JVM would otherwise keep the file mapped until it next collects.
        return direct_buffer(view_at(array.address, len(array.data)))

    def _java_type(self, array: Array) -> Any:
        if array.type not in _JAVA_TYPES:
            raise UnsupportedError(f"Java cannot make a tensor of {array.type}")
        return java("ai.onnxruntime.OnnxJavaType").valueOf(_JAVA_TYPES[array.type])

    def _strings(self, array: Array) -> Any:
        return java("ortparity.Bridge").strings(self._borrow(array), array.count)

    def _new_from_buffer(self, array: Array) -> Any:
        if array.type == "string":
            return self._create(self._env, self._strings(array), _longs(array.shape))
        java_type = self._java_type(array)
        return self._create(self._env, self._borrow(array), _longs(array.shape), java_type)

    def _new_from_arrays(self, array: Array) -> Any:
        if array.type not in _PRIMITIVES:
            raise UnsupportedError(f"Java has no array type that makes a tensor of {array.type}")
        if array.type == "string":
            flat = self._strings(array)
        else:
            flat = jpype.JArray(getattr(jpype, f"J{_PRIMITIVES[array.type]}"))(to_numpy(array).ravel())
        if len(array.shape) > 1:
            return self._create(self._env, java("ai.onnxruntime.OrtUtil").reshape(flat, _longs(array.shape)))
        if array.shape:
            return self._create(self._env, flat)
        # A scalar goes in boxed.
        return self._create(self._env, java("java.lang.reflect.Array").get(flat, 0))

    def _read_buffer(self, tensor: Any) -> Data:
        info = tensor.getInfo()
        type, shape = _element_type(info), tuple(map(int, info.getShape()))
        if type == "string":
            return _packed(type, shape, tensor.getValue())
        _check_size(TYPES[type].size_in_bytes(math.prod(shape)))
        copy = tensor.getByteBuffer()
        return ChunkedArray(type, shape, lambda: self._chunks_of(copy))

    def _chunks_of(self, copy: Any) -> Iterator[memoryview]:
        """Each piece is valid until the next is taken. The buffer is on the Java heap, out of Python's reach."""
        content, size = copy.array(), copy.limit()
        for offset in range(0, size, _CHUNK_BYTES):
            length = min(_CHUNK_BYTES, size - offset)
            self._chunk_buffer.clear()
            self._chunk_buffer.put(content, offset, length)
            yield self._chunk[:length]

    def _read_arrays(self, tensor: Any) -> Data:
        """Takes the type and shape from the arrays alone, since those are all that such a program sees."""
        value = inner = tensor.getValue()
        class_name = str(value.getClass().getSimpleName())
        shape = []
        for _ in range(class_name.count("[]")):
            shape.append(len(inner))
            inner = inner[0] if len(inner) else []
        return _packed(_TYPES_BY_CLASS[class_name.rstrip("[]").lower()], tuple(shape), value)

    def _read_and_close(self, item: Any) -> Data:
        try:
            return self.read(item, as_arrays=False)
        finally:
            item.close()

    def _new_sparse(self, data: Group) -> Any:
        values = data.array("values")
        java_type = self._java_type(values)
        typed = self._borrow(values)
        if TYPES[values.type].bits > 8:
            # The 16-bit floats travel as shorts.
            typed = getattr(typed, f"as{_PRIMITIVES.get(values.type, 'Short')}Buffer")()
        common_arguments = (typed, _longs(dense_shape(data)), java_type, values.count)
        sparse = "ai.onnxruntime.OnnxSparseTensor"
        if data.kind == "sparse-coo":
            indices = data.array("indices")
            tensor = java(f"{sparse}$COOTensor")(
                self._borrow(indices).asLongBuffer(), _longs(indices.shape), *common_arguments
            )
        else:
            outer, inner = (self._borrow(data.array(part)).asLongBuffer() for part in ("outer", "inner"))
            tensor = java(f"{sparse}$CSRCTensor")(outer, inner, *common_arguments)
        return java(sparse).createSparseTensor(self._env, tensor)

    def _read_sparse(self, tensor: Any) -> Data:
        def part(type: str, shape: Any, buffer: Any) -> Array:
            return _packed(type, tuple(map(int, shape)), buffer.array())

        info = tensor.getInfo()
        shape = [int(size) for size in info.getShape()]
        values = part(_element_type(info), tensor.getValuesShape(), tensor.getValuesBuffer())
        indices = part("int64", tensor.getIndicesShape(), tensor.getIndicesBuffer())
        if str(tensor.getSparseTensorType().name()) == "COO":
            return sparse_of("sparse-coo", shape, values, indices=indices)
        inner = part("int64", tensor.getInnerIndicesShape(), tensor.getInnerIndicesBuffer())
        return sparse_of("sparse-csr", shape, values, inner=inner, outer=indices)

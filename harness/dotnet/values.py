"""Carries values into and out of the .NET binding."""

import math
from typing import Any, NamedTuple, assert_never

from ort_parity.core.values.data import NOTHING, Array, Data, Group, Shape, map_of, sequence_of, view_at
from ort_parity.core.values.element_types import BY_ONNX_CODE, TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.execute.adapter import UnsupportedError, declared_shape

_LARGEST_SPAN = 2**31 - 1
# The C# struct for each element type that has one.
_STRUCTS = {
    "float32": "Single",
    "float64": "Double",
    "float16": "Float16",
    "bfloat16": "BFloat16",
    "int8": "SByte",
    "int16": "Int16",
    "int32": "Int32",
    "int64": "Int64",
    "uint8": "Byte",
    "uint16": "UInt16",
    "uint32": "UInt32",
    "uint64": "UInt64",
    "bool": "Boolean",
    "string": "String",
}
_TYPES_BY_STRUCT = {struct: name for name, struct in _STRUCTS.items()}
# OnnxValueType's numbers, which are ONNX's.
_UNKNOWN, _TENSOR, _SEQUENCE, _MAP, _SPARSE, _OPTIONAL = 0, 1, 2, 3, 5, 6


class Namespaces(NamedTuple):
    """The .NET namespaces that the adapter uses, and our own Bridge class."""

    system: Any
    collections: Any
    ort: Any
    tensors: Any
    bridge: Any


def describe(name: str, metadata: Any) -> str:
    """One of a session's inputs or outputs, as `name: type`."""
    return f"{name}: {_declared_type(metadata, with_shape=True)}"


def _declared_type(metadata: Any, *, with_shape: bool = False) -> ValueType:
    kind = int(metadata.OnnxValueType)
    if kind == _SEQUENCE:
        return ContainerType("sequence", _declared_type(metadata.AsSequenceMetadata().ElementMeta))
    if kind == _OPTIONAL:
        return ContainerType("optional", _declared_type(metadata.AsOptionalMetadata().ElementMeta))
    if kind == _MAP:
        entries = metadata.AsMapMetadata()
        return ContainerType("map", _declared_type(entries.ValueMetadata), BY_ONNX_CODE[int(entries.KeyDataType)].name)
    if kind in (_TENSOR, _SPARSE):
        shape = declared_shape(metadata.Dimensions, metadata.SymbolicDimensions) if with_shape else None
        return TensorType(BY_ONNX_CODE[int(metadata.ElementDataType)].name, shape)
    raise NotImplementedError(f"there is no notation for the type {metadata.OnnxValueType}")


class Values:
    """Converts between our values and the binding's: OrtValues, or on the second route NamedOnnxValues."""

    def __init__(self, namespaces: Namespaces) -> None:
        self._system, self._collections, self._ort, self._tensors, self._bridge = namespaces

    def new(self, data: Data) -> Any:
        """An OrtValue that holds this value, or None for an empty optional, which .NET leaves out."""
        if isinstance(data, Array):
            return self._new_tensor(data)
        assert isinstance(data, Group)
        match data.kind:
            case "none":
                return None
            case "sequence":
                items = self._list(self._ort.OrtValue, [self.new(item) for item in data.parts.values()])
                return self._ort.OrtValue.CreateSequence(items)
            case "map":
                return self._bridge.Map(self.new(data.parts["keys"]), self.new(data.parts["values"]))
            case "sparse-coo" | "sparse-csr":
                raise UnsupportedError(".NET cannot make a sparse tensor")
            case _:
                assert_never(data.kind)

    def read(self, value: Any) -> Data:
        """An OrtValue's value. A numeric tensor's is valid only as long as the OrtValue is."""
        kind = int(value.OnnxType)
        if kind == _TENSOR:
            return self._read_tensor(value)
        if kind == _SPARSE:
            raise UnsupportedError(".NET cannot read a sparse tensor")
        if kind in (_UNKNOWN, _OPTIONAL):
            return NOTHING
        if kind == _SEQUENCE:
            return sequence_of(self._read_part(value, index) for index in range(value.GetValueCount()))
        if kind == _MAP:
            keys, values = self._read_part(value, 0), self._read_part(value, 1)
            assert isinstance(keys, Array) and isinstance(values, Array)
            return map_of(keys, values)
        raise NotImplementedError(f"there is no way to read an output of {value.OnnxType}")

    def new_named(self, name: str, data: Data) -> Any:
        """A NamedOnnxValue that holds a copy of this value, or None for an empty optional."""
        named = self._ort.NamedOnnxValue
        if isinstance(data, Array):
            shape = self._system.Array[self._system.Int32](data.shape)
            return self._bridge.Dense[self._struct(data.type)](name, self._elements(data), shape)
        assert isinstance(data, Group)
        match data.kind:
            case "none":
                return None
            case "sequence":
                items = self._list(named, [self.new_named(name, item) for item in data.parts.values()])
                return named.CreateFromSequence[named](name, items)
            case "map":
                return self._new_named_map(name, data.array("keys"), data.array("values"))
            case "sparse-coo" | "sparse-csr":
                raise UnsupportedError(".NET cannot make a sparse tensor")
            case _:
                assert_never(data.kind)

    def read_named(self, value: Any) -> Data:
        """A copy of a NamedOnnxValue's value."""
        kind = int(value.ValueType)
        if kind == _SEQUENCE:
            return sequence_of(map(self.read_named, value.AsEnumerable[self._ort.NamedOnnxValue]()))
        content = value.Value
        types = [_TYPES_BY_STRUCT[argument.Name] for argument in content.GetType().GetGenericArguments()]
        if kind == _MAP:
            shape = (content.Count,)
            return map_of(self._packed(types[0], shape, content.Keys), self._packed(types[1], shape, content.Values))
        return self._packed(types[0], tuple(self._bridge.Shape[self._struct(types[0])](content)), content)

    def _new_named_map(self, name: str, keys: Array, values: Array) -> Any:
        types = self._struct(keys.type), self._struct(values.type)
        entries = self._collections.Dictionary[types]()
        for key, value in zip(self._elements(keys), self._elements(values), strict=True):
            entries[key] = value
        return self._ort.NamedOnnxValue.CreateFromMap[types](name, entries)

    def _struct(self, type: str) -> Any:
        if type not in _STRUCTS:
            raise UnsupportedError(f".NET cannot make a tensor of {type}")
        # The binding has 16-bit floats of its own.
        namespace = self._ort if type in ("float16", "bfloat16") else self._system
        return getattr(namespace, _STRUCTS[type])

    def _list(self, item_type: Any, items: list[Any]) -> Any:
        return self._collections.List[item_type](self._system.Array[item_type](items))

    def _elements(self, array: Array) -> Any:
        copy = self._bridge.Strings if array.type == "string" else self._bridge.Numbers[self._struct(array.type)]
        return copy(array.address, array.count)

    def _packed(self, type: str, shape: Shape, elements: Any) -> Array:
        pack = self._bridge.PackStrings if type == "string" else self._bridge.Pack[self._struct(type)]
        return Array(type, shape, memoryview(bytes(pack(elements))))

    def _new_tensor(self, array: Array) -> Any:
        shape = self._system.Array[self._system.Int64](array.shape)
        if array.type == "string":
            return self._bridge.StringTensor(self._elements(array), shape)
        if array.type not in _STRUCTS:
            raise UnsupportedError(f".NET cannot make a tensor of {array.type}")
        return self._ort.OrtValue.CreateTensorValueWithData(
            self._ort.OrtMemoryInfo.DefaultInstance,
            self._tensors.TensorElementType(TYPES[array.type].onnx_code),
            shape,
            self._system.IntPtr(self._system.Int64(array.address)),
            len(array.data),
        )

    def _read_tensor(self, value: Any) -> Array:
        info = value.GetTensorTypeAndShape()
        element, shape = BY_ONNX_CODE[int(info.ElementDataType)], tuple(info.Shape)
        if element.name == "string":
            return self._packed("string", shape, value.GetStringTensorAsArray())
        size = element.size_in_bytes(math.prod(shape))
        if size > _LARGEST_SPAN:
            raise UnsupportedError(".NET cannot read a tensor of 2 GiB or more: a span of bytes does not hold it")
        return Array(element.name, shape, view_at(self._bridge.Address(value), size))

    def _read_part(self, container: Any, index: int) -> Data:
        part = container.GetValue(index, self._ort.OrtAllocator.DefaultInstance)
        try:
            data = self.read(part)
            # Copied, since a tensor's bytes go when the part does.
            return Array(data.type, data.shape, memoryview(bytes(data.data))) if isinstance(data, Array) else data
        finally:
            part.Dispose()

"""Reads ONNX's own serialised values."""

import math
from typing import Any, assert_never

from google.protobuf.message import DecodeError

from ort_parity.core.values.arrays import from_numpy, to_numpy
from ort_parity.core.values.data import Array, from_elements
from ort_parity.core.values.element_types import BY_ONNX_CODE
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ContainerType, ValueType


def name_in(content: bytes) -> str:
    """The name of the tensor, if that is what this is."""
    try:
        tensor = pb.TensorProto.FromString(content)
    except DecodeError:
        return ""
    return tensor.name if tensor.data_type and isinstance(tensor.name, str) else ""


def is_tensor(content: bytes) -> bool:
    """Whether this is a whole tensor, as against a sequence, a map or an optional."""
    try:
        tensor_array(pb.TensorProto.FromString(content))
    except (DecodeError, ValueError, TypeError):
        return False
    return True


def read_proto(content: bytes, declared: ValueType | None) -> Any:
    """An array, or a list, dict or None for a container. Raises ValueError if it is damaged."""
    try:
        if isinstance(declared, ContainerType):
            return _read_container(content, declared)
        return to_numpy(tensor_array(pb.TensorProto.FromString(content)))
    except (DecodeError, TypeError, IndexError) as error:
        raise ValueError(f"it is not a serialised {declared or 'tensor'} ({error})") from None


def _read_container(content: bytes, declared: ContainerType) -> Any:
    import onnx

    match declared.kind:
        case "sequence":
            return onnx.numpy_helper.to_list(onnx.SequenceProto.FromString(content))
        case "map":
            return onnx.numpy_helper.to_dict(onnx.MapProto.FromString(content))
        case "optional":
            return onnx.numpy_helper.to_optional(onnx.OptionalProto.FromString(content))
        case _:
            assert_never(declared.kind)


def tensor_array(tensor: "pb.TensorProto") -> Array:
    """The tensor's value. Raises ValueError if it is damaged, or keeps its data in another file."""
    element = BY_ONNX_CODE.get(tensor.data_type)
    shape = tuple(tensor.dims)
    if not element or any(size < 0 for size in shape) or tensor.data_location == tensor.EXTERNAL:
        raise ValueError("it is not a serialised tensor with its data inside it")
    count = math.prod(shape)
    if element.name == "string":
        if len(tensor.string_data) != count:
            raise ValueError("its data does not fill its shape")
        return from_elements("string", shape, tensor.string_data)
    if tensor.HasField("raw_data"):
        content = tensor.raw_data
        if len(content) != element.size_in_bytes(count):
            raise ValueError("its data does not fill its shape")
        return Array(element.name, shape, memoryview(content))
    # The rarer encodings, one for each type, are worth the slow import.
    from onnx import numpy_helper

    return from_numpy(numpy_helper.to_array(tensor))

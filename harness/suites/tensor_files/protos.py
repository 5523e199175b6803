"""Reads ONNX's own serialised values."""

import math
from typing import Any

from google.protobuf.message import DecodeError

from ort_parity.core.values.arrays import from_numpy, to_numpy
from ort_parity.core.values.data import Array, from_elements
from ort_parity.core.values.element_types import BY_ONNX_CODE
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ContainerType, ValueType

_CONTAINER_READERS = {"sequence": "to_list", "map": "to_dict", "optional": "to_optional"}


def name_in(content: bytes) -> str:
    """The name of the tensor, if that is what this is."""
    try:
        tensor = pb.TensorProto.FromString(content)
    except DecodeError:
        return ""
    return tensor.name if tensor.data_type and isinstance(tensor.name, str) else ""


def read_proto(content: bytes, declared: ValueType | None) -> Any:
    """An array, or a list, dict or None for a container. Raises ValueError if it is damaged."""
    try:
        if not isinstance(declared, ContainerType):
            return to_numpy(tensor_array(pb.TensorProto.FromString(content)))
        import onnx

        proto = getattr(onnx, f"{declared.kind.title()}Proto").FromString(content)
        return getattr(onnx.numpy_helper, _CONTAINER_READERS[declared.kind])(proto)
    except (DecodeError, TypeError, IndexError) as error:
        raise ValueError(f"it is not a serialised {declared or 'tensor'} ({error})") from None


def tensor_array(tensor: "pb.TensorProto") -> Array:
    element, shape = BY_ONNX_CODE.get(tensor.data_type), tuple(tensor.dims)
    if not element or min(shape, default=0) < 0 or tensor.data_location == tensor.EXTERNAL:
        raise ValueError("it is not a serialised tensor with its data inside it")
    if element.name == "string" and len(tensor.string_data) == math.prod(shape):
        return from_elements("string", shape, tensor.string_data)
    if tensor.HasField("raw_data") or element.name == "string":
        content = tensor.raw_data
        if len(content) != element.size_in_bytes(math.prod(shape)) or element.name == "string":
            raise ValueError("its data does not fill its shape")
        return Array(element.name, shape, memoryview(content))
    # The rarer encodings, one for each type, are worth the slow import.
    from onnx import numpy_helper

    return from_numpy(numpy_helper.to_array(tensor))

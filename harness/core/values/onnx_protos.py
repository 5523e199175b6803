"""ONNX's protobuf classes, without `import onnx`, which alone takes longer than a small check."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES


def _load_generated_module() -> Any:
    package = importlib.util.find_spec("onnx")
    assert package and package.origin
    spec = importlib.util.spec_from_file_location("onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as pb
else:
    pb = _load_generated_module()

__all__ = ["pb", "tensor_proto"]


def tensor_proto(name: str, array: Array) -> "pb.TensorProto":
    proto = pb.TensorProto(name=name, dims=array.shape, data_type=TYPES[array.type].onnx_code)
    if array.type == "string":
        proto.string_data.extend(array.elements())
    else:
        proto.raw_data = bytes(array.data)
    return proto

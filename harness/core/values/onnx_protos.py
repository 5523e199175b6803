"""ONNX's protobuf classes, as `pb.ModelProto` and so on, without the cost of `import onnx`."""

from types import SimpleNamespace
from typing import TYPE_CHECKING

from google.protobuf import descriptor_pool, message_factory

from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.onnx_schema import onnx_schema

__all__ = ["pb", "tensor_proto"]


def _message_classes() -> SimpleNamespace:
    # onnx uses the default pool too. Whichever of us comes second gets the same classes, so the objects mix freely.
    schema = descriptor_pool.Default().AddSerializedFile(onnx_schema())
    classes = {}
    for name, descriptor in schema.message_types_by_name.items():
        message_class = message_factory.GetMessageClass(descriptor)
        # The factory's classes belong to no module, so a program that went on to import onnx could not pickle a model.
        if not str(message_class.__module__).startswith("onnx"):
            message_class.__module__ = "onnx"
        classes[name] = message_class
    return SimpleNamespace(**classes)


if TYPE_CHECKING:
    import onnx as pb
else:
    pb = _message_classes()


def tensor_proto(name: str, array: Array) -> "pb.TensorProto":
    """The array as a TensorProto with its data inside it."""
    proto = pb.TensorProto(name=name, dims=array.shape, data_type=TYPES[array.type].onnx_code)
    if array.type == "string":
        proto.string_data.extend(array.elements())
    else:
        proto.raw_data = bytes(array.data)
    return proto

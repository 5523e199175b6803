"""The declared type of a model's input or output."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from ort_parity.core.values.data import Data, Fact, Group, dense_shape
from ort_parity.core.values.element_types import BY_ONNX_CODE, TYPES

if TYPE_CHECKING:
    from ort_parity.core.values.onnx_protos import pb

# A size, a symbolic name, or None where the model does not say.
Dimension: TypeAlias = int | str | None


@dataclass(frozen=True)
class TensorType:
    element: str
    shape: tuple[Dimension, ...] | None = None
    sparse: bool = False

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ",".join("?" if size is None else str(size) for size in self.shape)
        return f"{'sparse ' if self.sparse else ''}{self.element}[{sizes}]"


@dataclass(frozen=True)
class ContainerType:
    kind: Literal["sequence", "optional", "map"]
    item: "ValueType"
    key: str = ""

    def __str__(self) -> str:
        return f"{self.kind}({self.key + ', ' if self.key else ''}{self.item})"


@dataclass(frozen=True)
class OpaqueType:
    """A type that no binding can make a value of."""

    name: str
    domain: str = ""

    def __str__(self) -> str:
        return f"opaque({self.name})"


ValueType: TypeAlias = TensorType | ContainerType | OpaqueType


def type_of_data(data: Data) -> ValueType:
    assert not isinstance(data, Fact)
    if not isinstance(data, Group):
        return TensorType(data.type, data.shape)
    if data.kind == "sequence":
        item = type_of_data(data.parts["0"])
        return ContainerType("sequence", TensorType(item.element) if isinstance(item, TensorType) else item)
    if data.kind == "map":
        return ContainerType("map", TensorType(data.array("values").type), data.array("keys").type)
    return TensorType(data.array("values").type, tuple(dense_shape(data)), sparse=True)


def read_type(proto: "pb.TypeProto") -> ValueType:
    match proto.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type" as field:
            tensor = getattr(proto, field)
            if tensor.elem_type not in BY_ONNX_CODE:
                return OpaqueType(f"element type {tensor.elem_type}")
            shape = tuple(map(_read_dimension, tensor.shape.dim)) if tensor.HasField("shape") else None
            return TensorType(BY_ONNX_CODE[tensor.elem_type].name, shape, sparse=field != "tensor_type")
        case "sequence_type":
            return ContainerType("sequence", read_type(proto.sequence_type.elem_type))
        case "optional_type":
            return ContainerType("optional", read_type(proto.optional_type.elem_type))
        case "map_type" if proto.map_type.key_type in BY_ONNX_CODE:
            key = BY_ONNX_CODE[proto.map_type.key_type].name
            return ContainerType("map", read_type(proto.map_type.value_type), key)
    return OpaqueType(proto.opaque_type.name or "no type", proto.opaque_type.domain)


def write_type(type: ValueType, proto: "pb.TypeProto") -> None:
    match type:
        case TensorType():
            tensor = proto.sparse_tensor_type if type.sparse else proto.tensor_type
            tensor.elem_type = TYPES[type.element].onnx_code
            if type.shape is not None:
                tensor.shape.SetInParent()
                for size in type.shape:
                    tensor.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
        case ContainerType(kind="map"):
            proto.map_type.key_type = TYPES[type.key].onnx_code
            write_type(type.item, proto.map_type.value_type)
        case ContainerType():
            write_type(type.item, getattr(proto, f"{type.kind}_type").elem_type)
        case OpaqueType():
            proto.opaque_type.name, proto.opaque_type.domain = type.name, type.domain


def _read_dimension(dimension: "pb.TensorShapeProto.Dimension") -> Dimension:
    # Some exporters write -1 for "any size".
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return dimension.dim_value
    return dimension.dim_param or None

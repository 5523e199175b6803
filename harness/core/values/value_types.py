"""The declared type of a model's input or output."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias, assert_never

from ort_parity.core.values.data import Data, Fact, Group, dense_shape
from ort_parity.core.values.element_types import BY_ONNX_CODE, TYPES

if TYPE_CHECKING:
    from ort_parity.core.values.onnx_protos import pb

# A size, a symbolic name, or None where the model does not say.
Dimension: TypeAlias = int | str | None
_TensorTypeProto: TypeAlias = "pb.TypeProto.Tensor | pb.TypeProto.SparseTensor"


@dataclass(frozen=True)
class TensorType:
    """A tensor's element type and shape. The shape is None where even the rank is not declared."""

    element: str
    shape: tuple[Dimension, ...] | None = None
    sparse: bool = False

    def __str__(self) -> str:
        dense = f"{self.element}[{_spell_shape(self.shape)}]"
        return f"sparse {dense}" if self.sparse else dense


@dataclass(frozen=True)
class ContainerType:
    """A sequence, optional or map of `item`. Only a map has `key`, the element type of its keys."""

    kind: Literal["sequence", "optional", "map"]
    item: "ValueType"
    key: str = ""

    def __str__(self) -> str:
        if self.key:
            return f"{self.kind}({self.key}, {self.item})"
        return f"{self.kind}({self.item})"


@dataclass(frozen=True)
class OpaqueType:
    """A type that no binding can make a value of."""

    name: str
    domain: str = ""

    def __str__(self) -> str:
        return f"opaque({self.name})"


ValueType: TypeAlias = TensorType | ContainerType | OpaqueType


def is_optional(type: ValueType | None) -> bool:
    """Whether an input of this type may be left out."""
    return isinstance(type, ContainerType) and type.kind == "optional"


def type_of_data(data: Data) -> ValueType:
    """The type that a model would declare for this value. Raises ValueError for an empty optional, which has none."""
    assert not isinstance(data, Fact)
    if not isinstance(data, Group):
        return TensorType(data.type, data.shape)
    match data.kind:
        case "sequence":
            item = type_of_data(data.parts["0"])
            if isinstance(item, TensorType):
                # The other items may have other shapes.
                item = TensorType(item.element)
            return ContainerType("sequence", item)
        case "map":
            return ContainerType("map", TensorType(data.array("values").type), data.array("keys").type)
        case "sparse-coo" | "sparse-csr":
            return TensorType(data.array("values").type, tuple(dense_shape(data)), sparse=True)
        case "none":
            raise ValueError("an empty optional does not show its type")
        case _:
            assert_never(data.kind)


def read_type(proto: "pb.TypeProto") -> ValueType:
    """The type that a model declares. Whatever has no value that a binding could make is an OpaqueType."""
    match proto.WhichOneof("value"):
        case "tensor_type":
            return _read_tensor_type(proto.tensor_type, sparse=False)
        case "sparse_tensor_type":
            return _read_tensor_type(proto.sparse_tensor_type, sparse=True)
        case "sequence_type":
            return ContainerType("sequence", read_type(proto.sequence_type.elem_type))
        case "optional_type":
            return ContainerType("optional", read_type(proto.optional_type.elem_type))
        case "map_type" if proto.map_type.key_type in BY_ONNX_CODE:
            key = BY_ONNX_CODE[proto.map_type.key_type].name
            return ContainerType("map", read_type(proto.map_type.value_type), key)
        case _:
            return OpaqueType(proto.opaque_type.name or "no type", proto.opaque_type.domain)


def write_type(type: ValueType, proto: "pb.TypeProto") -> None:
    """Fills an empty TypeProto with the type."""
    match type:
        case TensorType():
            _write_tensor_type(type, proto.sparse_tensor_type if type.sparse else proto.tensor_type)
        case ContainerType():
            _write_container_type(type, proto)
        case OpaqueType():
            proto.opaque_type.name = type.name
            proto.opaque_type.domain = type.domain
        case _:
            assert_never(type)


def _write_tensor_type(type: TensorType, proto: _TensorTypeProto) -> None:
    proto.elem_type = TYPES[type.element].onnx_code
    if type.shape is None:
        return
    # A scalar has a shape too, with no dimensions.
    proto.shape.SetInParent()
    for size in type.shape:
        if isinstance(size, str):
            proto.shape.dim.add(dim_param=size)
        else:
            proto.shape.dim.add(dim_value=size)


def _write_container_type(type: ContainerType, proto: "pb.TypeProto") -> None:
    match type.kind:
        case "sequence":
            write_type(type.item, proto.sequence_type.elem_type)
        case "optional":
            write_type(type.item, proto.optional_type.elem_type)
        case "map":
            proto.map_type.key_type = TYPES[type.key].onnx_code
            write_type(type.item, proto.map_type.value_type)
        case _:
            assert_never(type.kind)


def _read_tensor_type(proto: _TensorTypeProto, *, sparse: bool) -> ValueType:
    if proto.elem_type not in BY_ONNX_CODE:
        return OpaqueType(f"element type {proto.elem_type}")
    shape = tuple(map(_read_dimension, proto.shape.dim)) if proto.HasField("shape") else None
    return TensorType(BY_ONNX_CODE[proto.elem_type].name, shape, sparse)


def _read_dimension(dimension: "pb.TensorShapeProto.Dimension") -> Dimension:
    # Some exporters write -1 for "any size".
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return dimension.dim_value
    return dimension.dim_param or None


def _spell_shape(shape: tuple[Dimension, ...] | None) -> str:
    if shape is None:
        return "..."
    return ",".join("?" if size is None else str(size) for size in shape)

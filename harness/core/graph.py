"""A small description of an ONNX model. Protobuf is loaded only to serialise it, so listing checks is quick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ort_parity.core.values.arrays import as_data
from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType, ValueType, type_of_data, write_type

if TYPE_CHECKING:
    from ort_parity.core.values.onnx_protos import pb

CUSTOM_DOMAIN = "test.customop"
EXTERNAL_DATA_FILE = "weights.bin"
# The newest that every supported ONNX Runtime release reads.
_IR_VERSION = 9
_OPSETS = {"": 19, "ai.onnx.ml": 3}
# The first that has 4-bit integers, and the version of the format that goes with it.
FOUR_BIT_OPSET = 21
_FOUR_BIT_IR_VERSION = 10


@dataclass(frozen=True)
class Node:
    """One node of a graph: an op, the names of its inputs and outputs, and its attributes."""

    op: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    domain: str = ""


def node(op: str, inputs: str, outputs: str, domain: str = "", **attributes: Any) -> Node:
    """A node, with the names of its inputs and of its outputs separated by spaces."""
    return Node(op, inputs.split(), outputs.split(), attributes, domain)


def custom(op: str, inputs: str, outputs: str, **attributes: Any) -> Node:
    """Like `node`, for an op of the bundled library."""
    return node(op, inputs, outputs, CUSTOM_DOMAIN, **attributes)


def cast(input: str, output: str, type: str) -> Node:
    """A node that converts to this element type."""
    return node("Cast", input, output, to=TYPES[type].onnx_code)


@dataclass(frozen=True, eq=False)
class Graph:
    """A whole model."""

    nodes: Sequence[Node]
    inputs: Mapping[str, ValueType]
    outputs: Mapping[str, ValueType]
    initializers: Mapping[str, Array] = field(default_factory=dict)
    # Whether the initializers go in a file beside the model.
    external_data: bool = False
    # By domain, in place of the usual versions.
    opsets: Mapping[str, int] = field(default_factory=dict)
    # Further ModelProto fields, merged in last.
    extra: Mapping[str, Any] = field(default_factory=dict)
    # Denotations for symbolic dimensions, by name.
    denotations: Mapping[str, str] = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        """The model's file, then any that must lie beside it, by name."""
        model = _model_proto(self)
        beside = {}
        if self.external_data:
            beside[EXTERNAL_DATA_FILE] = _move_data_out(model.graph.initializer)
        return {"model.onnx": model.SerializeToString(deterministic=True), **beside}


@dataclass(frozen=True)
class Case:
    """A model, inputs for it, and the right outputs, worked out without ONNX Runtime."""

    model: Graph
    inputs: Mapping[str, Data]
    outputs: Mapping[str, Data]
    # False if the outputs involve rounding, and so need a tolerance.
    exact: bool = True


def case(
    nodes: Node | Sequence[Node],
    inputs: Mapping[str, object],
    outputs: Mapping[str, object],
    *,
    types: Mapping[str, ValueType] | None = None,
    exact: bool = True,
    **graph: Any,
) -> Case:
    """A Case around these nodes. `graph` holds further fields of its Graph.

    Each input and output is declared as the type of its value, unless `types` says otherwise.
    """
    if isinstance(nodes, Node):
        nodes = [nodes]
    feed = {name: as_data(item) for name, item in inputs.items()}
    expected = {name: as_data(item) for name, item in outputs.items()}
    model = Graph(nodes, _declared_types(feed, types or {}), _declared_types(expected, types or {}), **graph)
    return Case(model, feed, expected, exact)


def _declared_types(values: Mapping[str, Data], given: Mapping[str, ValueType]) -> dict[str, ValueType]:
    return {name: given.get(name) or type_of_data(value) for name, value in values.items()}


def _model_proto(graph: Graph) -> "pb.ModelProto":
    from ort_parity.core.values.onnx_protos import pb, tensor_proto

    model = pb.ModelProto(ir_version=_IR_VERSION, graph={"name": "check"})
    opsets = {**_OPSETS, **graph.opsets}
    if opsets[""] == FOUR_BIT_OPSET:
        model.ir_version = _FOUR_BIT_IR_VERSION
    for domain in sorted({"", *(each.domain for each in graph.nodes)}):
        model.opset_import.add(domain=domain, version=opsets.get(domain, 1))
    for index, each in enumerate(graph.nodes):
        added = model.graph.node.add(
            op_type=each.op, name=f"{each.op}_{index}", domain=each.domain, input=each.inputs, output=each.outputs
        )
        added.attribute.extend(_attribute(name, value) for name, value in each.attributes.items())
    for name, type in graph.inputs.items():
        _declare(model.graph.input.add(name=name), type, graph.denotations)
    for name, type in graph.outputs.items():
        _declare(model.graph.output.add(name=name), type, graph.denotations)
    model.graph.initializer.extend(tensor_proto(name, array) for name, array in graph.initializers.items())
    model.MergeFrom(pb.ModelProto(**graph.extra))
    return model


def _declare(info: "pb.ValueInfoProto", type: ValueType, denotations: Mapping[str, str]) -> None:
    write_type(type, info.type)
    if denotations:
        for dimension in info.type.tensor_type.shape.dim:
            dimension.denotation = denotations.get(dimension.dim_param, "")


def _attribute(name: str, value: Any) -> "pb.AttributeProto":
    from ort_parity.core.values.onnx_protos import pb, tensor_proto

    match value:
        case int():
            return pb.AttributeProto(name=name, type="INT", i=value)
        case float():
            return pb.AttributeProto(name=name, type="FLOAT", f=value)
        case str():
            return pb.AttributeProto(name=name, type="STRING", s=value.encode())
        case [int(), *_]:
            return pb.AttributeProto(name=name, type="INTS", ints=value)
        case [float(), *_]:
            return pb.AttributeProto(name=name, type="FLOATS", floats=value)
        case [str(), *_]:
            return pb.AttributeProto(name=name, type="STRINGS", strings=[text.encode() for text in value])
        case Array():
            return pb.AttributeProto(name=name, type="TENSOR", t=tensor_proto(name, value))
        case TensorType():
            proto = pb.AttributeProto(name=name, type="TYPE_PROTO")
            write_type(value, proto.tp)
            return proto
        case _:
            raise TypeError(f"{value!r} cannot be the value of the attribute {name}")


def _move_data_out(tensors: "Sequence[pb.TensorProto]") -> bytes:
    """Points each tensor at the external data file, and returns that file's content."""
    stored = b""
    for tensor in tensors:
        place = {"location": EXTERNAL_DATA_FILE, "offset": len(stored), "length": len(tensor.raw_data)}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        stored += tensor.raw_data
        tensor.ClearField("raw_data")
        tensor.data_location = tensor.EXTERNAL
    return stored

"""A small description of an ONNX model. Protobuf is loaded only to serialise it, so listing checks is quick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ort_parity.core.values.arrays import as_data
from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.value_types import TensorType, ValueType, type_of_data, write_type

if TYPE_CHECKING:
    from ort_parity.core.values.onnx_protos import pb

CUSTOM_DOMAIN = "test.customop"
EXTERNAL_DATA_FILE = "weights.bin"
# The newest that every supported ONNX Runtime release reads.
_IR_VERSION = 10
_OPSETS = {"": 21, "ai.onnx.ml": 3}


@dataclass(frozen=True)
class Node:
    op: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    domain: str = ""


def node(op: str, inputs: str, outputs: str, domain: str = "", **attributes: Any) -> Node:
    """Names are separated by spaces."""
    return Node(op, inputs.split(), outputs.split(), attributes, domain)


def custom(op: str, inputs: str, outputs: str, **attributes: Any) -> Node:
    return node(op, inputs, outputs, CUSTOM_DOMAIN, **attributes)


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: Sequence[Node]
    inputs: Mapping[str, ValueType]
    outputs: Mapping[str, ValueType]
    initializers: Mapping[str, Array] = field(default_factory=dict)
    external_data: bool = False
    opsets: Mapping[str, int] = field(default_factory=dict)
    # Further ModelProto fields, merged in last.
    extra: Mapping[str, Any] = field(default_factory=dict)
    # Denotations for symbolic dimensions, by name.
    denotations: Mapping[str, str] = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        """The model's file, then any that must lie beside it."""
        from ort_parity.core.values.onnx_protos import pb, tensor_proto

        model = pb.ModelProto(ir_version=_IR_VERSION, graph={"name": "check"})
        for domain in sorted({"", *(step.domain for step in self.nodes)}):
            model.opset_import.add(domain=domain, version=self.opsets.get(domain, _OPSETS.get(domain, 1)))
        for index, step in enumerate(self.nodes):
            added = model.graph.node.add(
                op_type=step.op, name=f"{step.op}_{index}", domain=step.domain, input=step.inputs, output=step.outputs
            )
            added.attribute.extend(_attribute(name, value) for name, value in step.attributes.items())
        for declared, infos in ((self.inputs, model.graph.input), (self.outputs, model.graph.output)):
            for name, type in declared.items():
                write_type(type, infos.add(name=name).type)
                for dimension in infos[-1].type.tensor_type.shape.dim if self.denotations else ():
                    dimension.denotation = self.denotations.get(dimension.dim_param, "")
        model.graph.initializer.extend(tensor_proto(name, array) for name, array in self.initializers.items())
        model.MergeFrom(pb.ModelProto(**self.extra))
        beside = {EXTERNAL_DATA_FILE: _move_out(model.graph.initializer)} if self.external_data else {}
        return {"model.onnx": model.SerializeToString(deterministic=True), **beside}


@dataclass(frozen=True)
class Case:
    """A model, inputs for it, and the right outputs, worked out without ONNX Runtime."""

    model: Graph
    inputs: Mapping[str, Data]
    outputs: Mapping[str, Data]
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
    """Declares each input and output as the type of its value, unless `types` says otherwise."""
    feed, answers = ({name: as_data(item) for name, item in side.items()} for side in (inputs, outputs))
    input_types, output_types = (
        {name: (types or {}).get(name) or type_of_data(side[name]) for name in side} for side in (feed, answers)
    )
    model = Graph([nodes] if isinstance(nodes, Node) else nodes, input_types, output_types, **graph)
    return Case(model, feed, answers, exact)


def _attribute(name: str, value: Any) -> "pb.AttributeProto":
    from ort_parity.core.values.onnx_protos import pb, tensor_proto

    if isinstance(value, Array):
        return pb.AttributeProto(name=name, type="TENSOR", t=tensor_proto(name, value))
    if isinstance(value, TensorType):
        proto = pb.AttributeProto(name=name, type="TYPE_PROTO")
        write_type(value, proto.tp)
        return proto
    items = value if isinstance(value, list) else [value]
    kind = {int: "int", float: "float", str: "string"}[type(items[0])]
    items = [item.encode() if kind == "string" else item for item in items]
    fields: dict[str, Any] = {f"{kind}s": items} if isinstance(value, list) else {kind[0]: items[0]}
    return pb.AttributeProto(name=name, type=kind.upper() + "S" * isinstance(value, list), **fields)


def _move_out(tensors: "Sequence[pb.TensorProto]") -> bytes:
    stored = b""
    for tensor in tensors:
        place = {"location": EXTERNAL_DATA_FILE, "offset": len(stored), "length": len(tensor.raw_data)}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        stored += tensor.raw_data
        tensor.ClearField("raw_data")
        tensor.data_location = tensor.EXTERNAL
    return stored

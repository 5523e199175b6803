"""Cuts consecutive nodes out of a model, as a model of their own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ort_parity.core.values.data import Data, Group
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import type_of_data, write_type
from ort_parity.suites.model_nodes import all_nodes

# Before this, every initializer had to be an input too.
_OLDEST_IR_VERSION = 4


class Subgraph(NamedTuple):
    """A serialised model, and the inputs to run it on."""

    model: bytes
    feed: dict[str, Data]


def working_nodes(model: "pb.ModelProto") -> list["pb.NodeProto"]:
    """All the nodes but the constants, which go along with whichever node uses them."""
    return [node for node in model.graph.node if node.op_type != "Constant"]


def cut(model: "pb.ModelProto", nodes: Sequence["pb.NodeProto"], values: Mapping[str, Data]) -> Subgraph | None:
    """A model of just these nodes, fed from `values`. None if it has no output, or an input cannot be fed."""
    graph = model.graph
    used = _names_used(nodes)
    constants = [node for node in graph.node if node.op_type == "Constant" and used.intersection(node.output)]
    weights = [tensor for tensor in graph.initializer if tensor.name in used and tensor.name not in values]

    # A name that is used but is not in the outer graph belongs to a node's own subgraph.
    in_outer_graph = _names_made(graph.node) | {declared.name for declared in graph.input}
    provided = _names_made([*constants, *nodes]) | {tensor.name for tensor in weights}
    inputs = sorted((used & in_outer_graph) - provided)
    outputs = _outputs_of(graph, nodes)
    if not outputs or not all(_can_be_fed(values.get(name)) for name in inputs):
        return None

    part = pb.ModelProto(
        ir_version=max(model.ir_version, _OLDEST_IR_VERSION), opset_import=model.opset_import, functions=model.functions
    )
    part.graph.name = graph.name
    part.graph.node.extend([*constants, *nodes])
    part.graph.initializer.extend(weights)
    for name in inputs:
        write_type(type_of_data(values[name]), part.graph.input.add(name=name).type)
    for name in outputs:
        part.graph.output.add(name=name)
    return Subgraph(part.SerializeToString(), {name: values[name] for name in inputs})


def _outputs_of(graph: "pb.GraphProto", nodes: Sequence["pb.NodeProto"]) -> list[str]:
    """What the nodes make for the rest of the graph, or as its outputs, in the order that they make it."""
    made = _names_made(nodes)
    other_nodes = [node for node in graph.node if not made.intersection(node.output)]
    wanted = _names_used(other_nodes) | {declared.name for declared in graph.output}
    return [name for node in nodes for name in node.output if name in wanted]


def _can_be_fed(value: Data | None) -> bool:
    # An empty sequence or optional does not show what type it holds.
    is_empty_container = isinstance(value, Group) and not value.parts
    return value is not None and not is_empty_container


def _names_used(nodes: Iterable["pb.NodeProto"]) -> set[str]:
    # An empty name stands for an optional input that is left out.
    return {name for node in all_nodes(nodes) for name in node.input if name}


def _names_made(nodes: Iterable["pb.NodeProto"]) -> set[str]:
    return {name for node in nodes for name in node.output if name}

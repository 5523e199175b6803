"""Cuts a run of nodes out of a model."""

from collections.abc import Iterable, Mapping, Sequence

from ort_parity.core.values.data import Data, Group
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import type_of_data, write_type
from ort_parity.suites.provider_checks import all_nodes


def working_nodes(model: "pb.ModelProto") -> list["pb.NodeProto"]:
    """Constants go along with whichever node uses them."""
    return [node for node in model.graph.node if node.op_type != "Constant"]


def cut(
    model: "pb.ModelProto", nodes: Sequence["pb.NodeProto"], tensors: Mapping[str, Data]
) -> tuple[bytes, dict[str, Data]] | None:
    """A model of just these nodes, and its feed; or None if it needs a value that `tensors` lacks."""
    graph = model.graph
    made, used = {name for node in nodes for name in node.output}, _names_used(nodes)
    constants = [node for node in graph.node if node.op_type == "Constant" and node.output[0] in used]
    weights = [tensor for tensor in graph.initializer if tensor.name in used and tensor.name not in tensors]
    outer = {name for node in graph.node for name in node.output} | {each.name for each in graph.input}
    needed = sorted(
        (used & outer) - made - {node.output[0] for node in constants} - {tensor.name for tensor in weights} - {""}
    )
    if any(
        name not in tensors or (isinstance(tensors[name], Group) and not getattr(tensors[name], "parts", None))
        for name in needed
    ):
        return None
    wanted = {each.name for each in graph.output} | _names_used(
        node for node in graph.node if not made & set(node.output)
    )
    part = pb.ModelProto(
        ir_version=max(model.ir_version, 4), opset_import=model.opset_import, functions=model.functions
    )
    part.graph.name = graph.name
    part.graph.node.extend([*constants, *nodes])
    part.graph.initializer.extend(weights)
    for name in needed:
        write_type(type_of_data(tensors[name]), part.graph.input.add(name=name).type)
    for name in (name for node in nodes for name in node.output if name and name in wanted):
        part.graph.output.add(name=name)
    return (part.SerializeToString(), {name: tensors[name] for name in needed}) if part.graph.output else None


def _names_used(nodes: Iterable["pb.NodeProto"]) -> set[str]:
    return {name for node in all_nodes(nodes) for name in node.input}

"""Makes a variant of a model whose profile shows which of its branches ran."""

from collections.abc import Iterable
from typing import NamedTuple

from ort_parity.core import labels
from ort_parity.core.files import Extended
from ort_parity.core.model_facts import Branch
from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.model_nodes import STANDARD_DOMAINS, custom_ops_in, functions_called_by, nodes_of

_IF_BRANCHES = {"then_branch": "the then branch", "else_branch": "the else branch"}
_LOOPS = ("Loop", "Scan", "SequenceMap")
_LARGEST_MODEL = 1 << 30


class MarkedModel(NamedTuple):
    """A model with a node in each branch that is named after the branch's number."""

    # None if the model is too large to be copied for this.
    file: Extended | None
    branches: tuple[Branch, ...]


def with_marked_branches(model: ModelFile) -> MarkedModel | None:
    """None if the model has no If, and no custom op in a loop."""
    if not any(node.op_type in ("If", *_LOOPS) for node in nodes_of(model.proto)):
        return None
    found = _BranchFinder(model.proto)
    if not found.branches:
        return None
    if model.file.size > _LARGEST_MODEL:
        return MarkedModel(None, tuple(found.branches))
    variant = pb.ModelProto()
    variant.CopyFrom(model.proto)
    for number, graph in enumerate(_BranchFinder(variant).graphs):
        _add_marker(graph, labels.branch_marker(number))
    file = Extended(model.file, variant.SerializeToString(deterministic=True), replaces=True)
    return MarkedModel(file, tuple(found.branches))


def _add_marker(graph: "pb.GraphProto", name: str) -> None:
    # A Constant becomes a weight and never runs, so another node reads it.
    zero = pb.TensorProto(data_type=pb.TensorProto.FLOAT, float_data=[0])
    constant = graph.node.add(op_type="Constant", output=[f"{name} in"])
    constant.attribute.add(name="value", type=pb.AttributeProto.TENSOR, t=zero)
    graph.node.add(op_type="Identity", name=name, input=[f"{name} in"], output=[f"{name} out"])


class _BranchFinder:
    """Lists the branches of the graph, and of the functions that it calls."""

    def __init__(self, model: "pb.ModelProto") -> None:
        self._model = model
        self.branches: list[Branch] = []
        # In the same order.
        self.graphs: list[pb.GraphProto] = []
        self._find_in(model.graph.node, None)
        for function in functions_called_by(model, model.graph.node):
            self._find_in(function.node, None)

    def _find_in(self, nodes: Iterable["pb.NodeProto"], inside: int | None) -> None:
        for index, node in enumerate(nodes):
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    self._add_subgraph(node, node.name or f"#{index}", attribute, inside)

    def _add_subgraph(
        self, node: "pb.NodeProto", node_name: str, attribute: "pb.AttributeProto", inside: int | None
    ) -> None:
        custom_ops = custom_ops_in(self._model, attribute.g.node)
        part = ""
        if node.domain in STANDARD_DOMAINS and node.op_type == "If":
            part = _IF_BRANCHES.get(attribute.name, "")
        # A profile of a long loop is slow, so one is made only for the sake of a custom op.
        if node.domain in STANDARD_DOMAINS and node.op_type in _LOOPS and custom_ops:
            part = "the body"
        if part:
            self.branches.append(Branch(f"{part} of {node_name} ({node.op_type})", custom_ops, inside))
            self.graphs.append(attribute.g)
            inside = len(self.branches) - 1
        self._find_in(attribute.g.node, inside)

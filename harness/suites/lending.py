"""Makes a variant of a model that shows whether a custom op writes to a weight or an inner tensor that it is given."""

from collections.abc import Collection

from ort_parity.core import labels
from ort_parity.core.files import Extended
from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.exposing import not_portable
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.model_nodes import custom_nodes

# The first whose Identity takes every type that all the bindings can read.
_IDENTITY_OPSET = 13


def with_lent_copies(model: ModelFile, fed: Collection[str]) -> tuple[Extended, list[str]] | None:
    """The variant, and the outputs that it adds. None if the custom ops take nothing but the inputs in `fed`.

    Each tensor that they take is copied twice. They get the lent copy, and nothing touches the kept one.
    """
    graph = model.proto.graph
    skipped = {"", *fed, *not_portable(graph)}
    if all(name in skipped for node in custom_nodes(model.proto, graph.node) for name in node.input):
        return None

    variant = pb.ModelProto()
    variant.CopyFrom(model.proto)
    copies: dict[str, list[pb.NodeProto]] = {}
    for node in custom_nodes(variant, variant.graph.node):
        for index, name in enumerate(node.input):
            if name not in skipped:
                copies[name] = [_copy(name, labels.KEPT), _copy(name, labels.LENT)]
                node.input[index] = labels.LENT + name
    # ONNX Runtime puts the nodes in order itself.
    added = [node for pair in copies.values() for node in pair]
    variant.graph.node.extend(added)
    outputs = [node.output[0] for node in added]
    variant.graph.output.extend(pb.ValueInfoProto(name=name) for name in outputs)
    if all(opset.domain not in ("", "ai.onnx") for opset in variant.opset_import):
        variant.opset_import.add(domain="", version=_IDENTITY_OPSET)
    return Extended(model.file, variant.SerializeToString(deterministic=True), replaces=True), outputs


def _copy(name: str, label: str) -> "pb.NodeProto":
    return pb.NodeProto(op_type="Identity", input=[name], output=[label + name])

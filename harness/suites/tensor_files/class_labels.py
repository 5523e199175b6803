"""Turns an array of probabilities, as `predict_proba` returns it, into the maps that a ZipMap node makes of them."""

from collections.abc import Sequence
from typing import TypeAlias

from ort_parity.core.values.onnx_protos import pb

# In the order of the columns that the ZipMap node is given.
Labels: TypeAlias = Sequence[int] | Sequence[str]


def class_labels(model: "pb.ModelProto") -> dict[str, Labels]:
    """The labels of each value that a ZipMap node makes, by the value's name."""
    labels: dict[str, Labels] = {}
    for node in model.graph.node:
        if node.op_type == "ZipMap" and node.output:
            labels[node.output[0]] = _labels_of(node)
        elif node.op_type == "Identity" and node.input and node.output and node.input[0] in labels:
            labels[node.output[0]] = labels[node.input[0]]
    return labels


def _labels_of(node: "pb.NodeProto") -> Labels:
    for attribute in node.attribute:
        if attribute.name == "classlabels_strings" and attribute.strings:
            return [label.decode(errors="surrogateescape") for label in attribute.strings]
        if attribute.name == "classlabels_int64s" and attribute.ints:
            return list(attribute.ints)
    return []

"""Turns an array of probabilities, as `predict_proba` returns it, into the maps that a ZipMap node makes of them."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ort_parity.core.values.arrays import from_numpy, to_numpy
from ort_parity.core.values.data import Array, Group, map_of, sequence_of
from ort_parity.core.values.onnx_protos import pb
from ort_parity.errors import InputError, listing
from ort_parity.suites.tensor_files.file_values import FileValue, Proto, Zipped
from ort_parity.suites.tensor_files.protos import is_tensor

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


def is_array(value: FileValue) -> bool:
    """Whether the value is an array or plain lists of numbers, as against the list of maps that ZipMap gives."""
    content = value.content
    if isinstance(content, Proto):
        return is_tensor(content.content)
    if isinstance(content, list | tuple):
        return bool(content) and not isinstance(content[0], Mapping | Group)
    return isinstance(content, np.ndarray | Zipped)


def require_column_for_each(labels: Labels, shape: Sequence[int], origin: str) -> None:
    """Raises InputError unless an array of this shape has a row for each item and a column for each class."""
    if len(shape) != 2 or shape[1] != len(labels):
        raise InputError(
            f"{origin} has the shape {list(shape)}, and the model has {len(labels)} classes",
            f"Give a row for each item, with a column for each of {listing(map(str, labels))}, as predict_proba does.",
        )


def zip_maps(probabilities: Array, labels: Labels) -> Group:
    """A map from label to probability for each row. Where a label repeats, its last column counts, as in ZipMap."""
    columns = {label: column for column, label in enumerate(labels)}
    keys = np.array(list(columns), object if isinstance(labels[0], str) else np.int64)
    # Every row's entries are put in the same order, so that is worked out once.
    first = map_of(from_numpy(keys), from_numpy(np.array(list(columns.values()))))
    rows = to_numpy(probabilities)[:, to_numpy(first.array("values"))]
    return sequence_of(Group("map", {"keys": first.array("keys"), "values": from_numpy(row)}) for row in rows)

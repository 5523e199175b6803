"""Finds and changes the parts of a model, in its branches too."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


class NotApplicableError(Exception):
    """The model has no part that this kind of mutation changes."""


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                yield from graphs_in(attribute.g)


def attribute_of(node: onnx.NodeProto, name: str) -> onnx.AttributeProto | None:
    return next((each for each in node.attribute if each.name == name), None)


def set_attribute(node: onnx.NodeProto, name: str, value) -> None:
    attribute = attribute_of(node, name)
    if attribute is None:
        attribute = node.attribute.add()
    attribute.CopyFrom(helper.make_attribute(name, value))


def label(node: onnx.NodeProto) -> str:
    return f"{node.op_type} {node.name or node.output[0]}"


class Editor:
    """Edits a model in place."""

    def __init__(self, model: onnx.ModelProto, weights_folder: Path, real_feeds: list[dict], seed: str) -> None:
        self.model = model
        self.real_feeds = real_feeds
        self.random = random.Random(seed)
        # The graphs in which `nodes` looks.
        self.graphs = list(graphs_in(model.graph))
        self._weights_folder = weights_folder
        self._added = 0
        self.constants = {tensor.name: tensor for graph in self.graphs for tensor in graph.initializer}
        for node in self.nodes("Constant"):
            if node.attribute[0].name == "value":
                self.constants[node.output[0]] = node.attribute[0].t

    def pick(self, choices: Sequence):
        if len(choices) == 0:
            raise NotApplicableError
        return choices[self.random.randrange(len(choices))]

    def nodes(self, *op_types: str) -> list[onnx.NodeProto]:
        """The nodes of these types, or all."""
        return [node for graph in self.graphs for node in graph.node if not op_types or node.op_type in op_types]

    def real_values(self, input_name: str) -> np.ndarray:
        return np.concatenate([feed[input_name].ravel() for feed in self.real_feeds])

    def read(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self.constants[name], str(self._weights_folder)).copy()

    def write(self, name: str, array: np.ndarray) -> None:
        tensor = self.constants[name]
        tensor.CopyFrom(numpy_helper.from_array(np.asarray(array), tensor.name))

    def add_constant(self, array) -> str:
        name = self._new_name()
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def insert_before(self, node: onnx.NodeProto, position: int, op_type: str, *operands, **attributes) -> None:
        """Passes one input of the node through a new op, whose other inputs are these constants."""
        added = self._new_node(op_type, node.input[position], operands, **attributes)
        node.input[position] = added.output[0]
        for graph in self.graphs:
            for index, each in enumerate(graph.node):
                if each is node:
                    graph.node.insert(index, added)
                    return

    def filter_input(self, input_name: str, op_type: str, *operands, **attributes) -> None:
        """Passes an input of the model through a new op, before those of any earlier call."""
        added = self._new_node(op_type, input_name, operands, **attributes)
        for node in self.nodes():
            node.input[:] = [added.output[0] if name == input_name else name for name in node.input]
        self.model.graph.node.insert(0, added)

    def _new_node(self, op_type: str, source: str, operands, **attributes) -> onnx.NodeProto:
        return helper.make_node(op_type, [source, *map(self.add_constant, operands)], [self._new_name()], **attributes)

    def _new_name(self) -> str:
        self._added += 1
        return f"mutation_{self._added}"

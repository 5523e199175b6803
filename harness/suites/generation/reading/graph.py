"""A model's nodes as one flat list, with its subgraphs and its functions' bodies written out in place."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ort_parity.core.values.arrays import NDArray, as_numbers, to_bits
from ort_parity.core.values.element_types import BY_ONNX_CODE
from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.model_nodes import custom_nodes
from ort_parity.suites.tensor_files.protos import tensor_array

# The op of a node that only an op library provides, whatever it is called.
CUSTOM = "(custom)"
# Two nodes that are not in the model. The first hands a value into or out of a subgraph or a function.
LINK = "(link)"
# This takes what decides whether a loop goes round again.
LOOP_CONDITION = "(loop condition)"

# Functions that call each other can make a small file stand for any number of nodes.
_MOST_NODES = 100_000
_DEEPEST_NESTING = 24
_LONGEST_CONSTANT = 1 << 20
_MOST_FOLDED = 8
_WITH_SUBGRAPHS = ("If", "Loop", "Scan", "SequenceMap")
_KEEP_VALUES = (LINK, "Identity", "Cast", "CastLike", "Unsqueeze", "Squeeze", "Reshape", "Expand")
_KEEP_SHAPE = {LINK, "Identity", "Cast", "CastLike", "DequantizeLinear", "QuantizeLinear", "Mul", "Div", "Sub"}
_KEEP_SHAPE |= {"Neg", "Relu", "Tanh", "Sigmoid", "Exp", "Softmax", "LayerNormalization", "LpNormalization"}
_TYPED_FIELDS = {"float32": "float_data", "float64": "double_data", "int64": "int64_data", "uint64": "uint64_data"}

_Attributes = Mapping[str, "pb.AttributeProto"]


@dataclass(slots=True)
class Node:
    """One node. Its tensors' names are unique in the whole model, and empty where one is left out."""

    op: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    proto: "pb.NodeProto | None" = None
    # In a function's body: the attributes of the call.
    callers: _Attributes = field(default_factory=dict)

    def input(self, slot: int) -> str:
        """The name of the tensor in this place."""
        return self.inputs[slot] if slot < len(self.inputs) else ""

    def attribute(self, name: str) -> "pb.AttributeProto":
        """The attribute, or an empty one."""
        for attribute in self.proto.attribute if self.proto else ():
            if attribute.name == name:
                return self.callers.get(attribute.ref_attr_name, attribute)
        return pb.AttributeProto()

    def integer(self, name: str, default: int = 0) -> int:
        """An attribute that is one integer."""
        attribute = self.attribute(name)
        return attribute.i if attribute.name else default

    def numbers(self, *names: str) -> NDArray:
        """The first of these attributes that has numbers, in a list or in a tensor."""
        for attribute in map(self.attribute, names):
            if attribute.HasField("t") and (values := _values_of(attribute.t)) is not None:
                return values.reshape(-1)
            if attribute.ints or attribute.floats:
                return np.array(attribute.ints[:] or attribute.floats[:])
        return np.zeros(0, np.int64)

    def texts(self, *names: str) -> list[str]:
        """The first of these attributes that has strings, in a list or in a tensor."""
        for attribute in map(self.attribute, names):
            if items := attribute.strings or attribute.t.string_data:
                return [item.decode(errors="replace") for item in items]
        return []


class Graph:
    """The nodes, in an order in which they could run, and the constants."""

    def __init__(self, model: "pb.ModelProto", fed: Iterable[str]) -> None:
        self.nodes: list[Node] = []
        # A tensor that comes out of an If has one for each branch.
        self.producers: dict[str, list[Node]] = defaultdict(list)
        self.consumers: dict[str, list[Node]] = defaultdict(list)
        # False if it is too large, or nested too deeply, to be read to the end.
        self.is_complete = True
        self._model = model
        self._functions = {(each.domain, each.name, each.overload): each for each in model.functions}
        self._is_custom: dict[tuple[str, str], bool] = {}
        self._tensors = {tensor.name: tensor for tensor in model.graph.initializer}
        self._scopes = 0
        for name in fed:
            self._tensors.pop(name, None)
        self._add_nodes(model.graph.node, None, {}, 0)
        self.has_branches = any(node.op == "If" for node in self.nodes)

    def constant(self, name: str) -> NDArray | None:
        """The tensor's value, if it is known without running the model, and is not very large."""
        for _ in range(_MOST_FOLDED):
            if name in self._tensors:
                return _values_of(self._tensors[name])
            node = self.only_producer(name)
            if node and node.op == "Constant":
                return _value_of_constant(node)
            if not node or node.op not in _KEEP_VALUES:
                break
            name = node.input(0)
        return None

    def constant_shape(self, name: str, *, joins: bool = True) -> tuple[int, ...] | None:
        """The shape of a weight, also behind the nodes that dequantise it, and one Concat unless `joins` is False."""
        is_transposed = False
        for _ in range(_MOST_FOLDED):
            node = self.only_producer(name)
            tensor = node.attribute("value").t if node and node.op == "Constant" else self._tensors.get(name)
            if tensor is not None:
                return tuple(tensor.dims[::-1] if is_transposed else tensor.dims)
            if node and node.op == "Concat" and joins and not is_transposed:
                return self._joined_shape(node)
            if not node or node.op not in (*_KEEP_SHAPE, "Transpose"):
                break
            is_transposed ^= node.op == "Transpose"
            name = node.input(0)
        return None

    def only_producer(self, name: str) -> Node | None:
        """The node that makes this tensor, if there is exactly one."""
        producers = self.producers.get(name, ())
        return producers[0] if len(producers) == 1 else None

    def _joined_shape(self, concat: Node) -> tuple[int, ...] | None:
        shapes = [shape for name in concat.inputs if (shape := self.constant_shape(name, joins=False))]
        if len(shapes) != len(concat.inputs) or len({len(shape) for shape in shapes}) != 1:
            return None
        joined = concat.integer("axis") % len(shapes[0])
        return tuple(sum(sizes) if axis == joined else sizes[0] for axis, sizes in enumerate(zip(*shapes, strict=True)))

    def _add(self, node: Node) -> None:
        self.nodes.append(node)
        for name in node.inputs:
            self.consumers[name].append(node)
        for name in node.outputs:
            if name:
                self.producers[name].append(node)

    def _add_nodes(
        self, protos: Iterable["pb.NodeProto"], names: MutableMapping[str, str] | None, callers: _Attributes, depth: int
    ) -> None:
        """`names` gives the unique name of each tensor in a subgraph or a function. In the main graph, it is None."""
        for proto in protos:
            if len(self.nodes) + self._scopes > _MOST_NODES or depth > _DEEPEST_NESTING:
                self.is_complete = False
                return
            node = Node(proto.op_type, proto.input[:], proto.output[:], proto, callers)
            if names is not None:
                node.inputs = [names.get(name, name) for name in node.inputs]
                node.outputs = [self._renamed(name, names) for name in node.outputs]
            function = self._functions.get((proto.domain, proto.op_type, proto.overload)) if self._functions else None
            if function is not None:
                self._add_call(node, function, depth + 1)
            elif proto.domain and self._needs_library(proto):
                self._add(Node(CUSTOM, node.inputs, node.outputs))
            else:
                if node.op in _WITH_SUBGRAPHS:
                    for attribute in ("then_branch", "else_branch") if node.op == "If" else ("body",):
                        self._add_subgraph(node, node.attribute(attribute).g, names, depth + 1)
                self._add(node)

    def _add_call(self, call: Node, function: "pb.FunctionProto", depth: int) -> None:
        assert call.proto
        self._scopes += 1
        attributes = {default.name: default for default in function.attribute_proto}
        attributes |= {each.name: call.attribute(each.name) for each in call.proto.attribute}
        attributes.pop("", None)
        names = {name: call.input(slot) for slot, name in enumerate(function.input)}
        self._add_nodes(function.node, names, attributes, depth)
        for inner, outer in zip(function.output, call.outputs, strict=False):
            self._add(Node(LINK, [names.get(inner, "")], [outer]))

    def _add_subgraph(
        self, owner: Node, body: "pb.GraphProto", outer_names: MutableMapping[str, str] | None, depth: int
    ) -> None:
        names = ChainMap({}, outer_names or {})
        for tensor in body.initializer:
            self._tensors[self._renamed(tensor.name, names)] = tensor
        inputs = [self._renamed(each.name, names) for each in body.input]
        # A loop's first input is its counter, which is not the number of turns.
        for slot in range(owner.op == "Loop", len(inputs)):
            self._add(Node(LINK, [owner.input(slot)], [inputs[slot]]))
        self._add_nodes(body.node, names, owner.callers, depth)
        outputs = [names.get(each.name, each.name) for each in body.output]
        if owner.op == "Loop":
            self._add(Node(LOOP_CONDITION, outputs[:1], []))
            for carried, next_turn in zip(outputs, inputs[1:], strict=False):
                self._add(Node(LINK, [carried], [next_turn]))
            outputs = outputs[1:]
        for inner, outer in zip(outputs, owner.outputs, strict=False):
            self._add(Node(LINK, [inner], [outer]))

    def _renamed(self, name: str, names: MutableMapping[str, str]) -> str:
        if not name:
            return ""
        self._scopes += 1
        names[name] = f"\0{self._scopes}"
        return names[name]

    def _needs_library(self, proto: "pb.NodeProto") -> bool:
        op = (proto.domain, proto.op_type)
        if op not in self._is_custom:
            self._is_custom[op] = bool(custom_nodes(self._model, [proto]))
        return self._is_custom[op]


def _value_of_constant(node: Node) -> NDArray | None:
    if node.attribute("value").HasField("t"):
        return _values_of(node.attribute("value").t)
    if node.attribute("value_float").name:
        return np.array(node.attribute("value_float").f)
    if node.attribute("value_int").name:
        return np.array(node.attribute("value_int").i)
    if node.attribute("value_string").name:
        return np.array(node.attribute("value_string").s.decode(errors="replace"), object)
    values = node.numbers("value_floats", "value_ints")
    return values if len(values) else None


def _values_of(tensor: "pb.TensorProto") -> NDArray | None:
    """Numbers as float64 or int64, and strings as objects."""
    element = BY_ONNX_CODE.get(tensor.data_type)
    if not element or element.kind == "complex" or not 0 < math.prod(tensor.dims) <= _LONGEST_CONSTANT:
        return None
    try:
        if element.kind == "string":
            return np.array([item.decode(errors="replace") for item in tensor.string_data], object).reshape(tensor.dims)
        if tensor.HasField("raw_data"):
            values = as_numbers(element.name, to_bits(tensor_array(tensor)))
        else:
            # `tensor_array` would import onnx for these, which takes longer than all the rest.
            values = np.array(getattr(tensor, _TYPED_FIELDS.get(element.name, "int32_data"))[:])
            if element.kind == "float" and element.bits < 32:
                values = as_numbers(element.name, values.astype(np.uint16 if element.bits == 16 else np.uint8))
        return values.astype(np.float64 if element.kind == "float" else np.int64).reshape(tensor.dims)
    except ValueError:
        return None

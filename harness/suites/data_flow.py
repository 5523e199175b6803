"""Follows values through a model's graph: which inputs reach each output, and which custom ops reach none."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence

from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.model_nodes import all_nodes, custom_ops, custom_ops_in, functions_called_by

# They read a tensor's shape and none of its values.
_SHAPE_READERS = ("Shape", "Size")


def inputs_reaching_outputs(graph: "pb.GraphProto", fed: Collection[str]) -> dict[str, tuple[str, ...]]:
    """By output: the fed inputs whose values reach it. An output that none reaches is left out."""
    readers: dict[str, list[pb.NodeProto]] = {}
    for node in graph.node:
        # An inner tensor's shape may well depend on values, as NonZero's does.
        if node.op_type in _SHAPE_READERS and not node.domain and all(name in fed for name in node.input):
            continue
        for name in _names_read(node):
            readers.setdefault(name, []).append(node)

    # By tensor: a bit for each input that reaches it.
    bits = {name: 1 << number for number, name in enumerate(fed)}
    # Nodes need not be in order, so a tensor is visited again whenever more inputs are found to reach it.
    waiting = deque(fed)
    while waiting:
        name = waiting.popleft()
        for node in readers.get(name, ()):
            for output in filter(None, node.output):
                if bits[name] & ~bits.get(output, 0):
                    bits[output] = bits.get(output, 0) | bits[name]
                    waiting.append(output)
    return {
        output.name: tuple(name for number, name in enumerate(fed) if bits[output.name] >> number & 1)
        for output in graph.output
        if output.name in bits
    }


def unused_custom_ops(model: "pb.ModelProto", compared: Collection[str]) -> tuple[str, ...]:
    """The ops of the custom nodes whose results reach no compared tensor, or never leave their subgraph or function."""
    if not custom_ops(model):
        return ()
    unused = _unused_nodes(model.graph.node, compared)
    for function in functions_called_by(model, model.graph.node):
        unused += _unused_nodes(function.node, function.output)
    return custom_ops_in(model, unused)


def _unused_nodes(nodes: Sequence["pb.NodeProto"], outputs: Iterable[str]) -> list["pb.NodeProto"]:
    producers = {output: node for node in nodes for output in node.output}
    needed = set()
    waiting = list(outputs)
    while waiting:
        name = waiting.pop()
        if name not in needed and name in producers:
            needed.add(name)
            waiting += _names_read(producers[name])
    unused = [node for node in nodes if needed.isdisjoint(node.output)]
    for node in nodes:
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                unused += _unused_nodes(attribute.g.node, [output.name for output in attribute.g.output])
    return unused


def _names_read(node: "pb.NodeProto") -> set[str]:
    """A subgraph may read any tensor around it, or hand one straight back."""
    names: set[str] = set()
    for inner in all_nodes([node]):
        names.update(inner.input)
        for attribute in inner.attribute:
            if attribute.type == attribute.GRAPH:
                names.update(output.name for output in attribute.g.output)
    return names - {""}

"""Reads from a model's nodes what it needs beyond ONNX Runtime: custom ops, and locales."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ort_parity.core.values.onnx_protos import pb

STANDARD_DOMAINS = ("", "ai.onnx")
_BUILT_IN_DOMAINS = (
    *STANDARD_DOMAINS,
    "ai.onnx.ml",
    "ai.onnx.preview",
    "ai.onnx.preview.training",
    "com.microsoft",
    "com.microsoft.nchwc",
)
# ONNX Runtime's, for a StringNormalizer that names none.
_DEFAULT_LOCALE = "en_US.UTF-8"

_Attributes = Mapping[str, "pb.AttributeProto"]


def all_nodes(nodes: Iterable["pb.NodeProto"]) -> Iterator["pb.NodeProto"]:
    """These nodes, and those of every subgraph inside them."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                yield from all_nodes(attribute.g.node)


def nodes_of(model: "pb.ModelProto") -> list["pb.NodeProto"]:
    """Every node of the graph, of its functions, and of their subgraphs."""
    nodes = list(all_nodes(model.graph.node))
    for function in model.functions:
        nodes += all_nodes(function.node)
    return nodes


def custom_ops(model: "pb.ModelProto") -> list[str]:
    """The names of the ops that only an op library can provide, sorted."""
    return sorted({node.op_type for node in custom_nodes(model, nodes_of(model))})


def custom_nodes(model: "pb.ModelProto", nodes: Iterable["pb.NodeProto"]) -> list["pb.NodeProto"]:
    """Those of these nodes of the model whose op only an op library can provide."""
    functions = {(function.domain, function.name) for function in model.functions}
    return [
        node for node in nodes if node.domain not in _BUILT_IN_DOMAINS and (node.domain, node.op_type) not in functions
    ]


def custom_ops_in(model: "pb.ModelProto", nodes: Sequence["pb.NodeProto"]) -> tuple[str, ...]:
    """The custom ops among these nodes, in their subgraphs and in the functions that they call, sorted."""
    reached = list(all_nodes(nodes))
    for function in functions_called_by(model, nodes):
        reached += all_nodes(function.node)
    return tuple(sorted({node.op_type for node in custom_nodes(model, reached)}))


def functions_called_by(model: "pb.ModelProto", nodes: Iterable["pb.NodeProto"]) -> Iterator["pb.FunctionProto"]:
    """Each once, whether it is called directly or through others."""
    uncalled = {(each.domain, each.name, each.overload): each for each in model.functions}
    bodies = [nodes]
    while bodies and uncalled:
        for node in all_nodes(bodies.pop()):
            function = uncalled.pop((node.domain, node.op_type, node.overload), None)
            if function:
                bodies.append(function.node)
                yield function


def named_locales(model: "pb.ModelProto") -> tuple[str, ...]:
    """The locales that ONNX Runtime opens by name for the model's StringNormalizer nodes, sorted."""
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}
    locales = set()
    # A function's body is read once for each set of attributes that it is called with, since those can name a locale.
    bodies: list[tuple[Iterable[pb.NodeProto], _Attributes]] = [(model.graph.node, {})]
    calls_seen = set()
    while bodies:
        nodes, callers_attributes = bodies.pop()
        for node in all_nodes(nodes):
            callee = (node.domain, node.op_type, node.overload)
            if node.op_type == "StringNormalizer" and node.domain in STANDARD_DOMAINS:
                locales.add(_locale_opened(_attributes_of(node, callers_attributes)))
            elif callee in functions:
                attributes = {default.name: default for default in functions[callee].attribute_proto}
                attributes |= _attributes_of(node, callers_attributes)
                call = (callee, frozenset((name, each.SerializeToString()) for name, each in attributes.items()))
                if call not in calls_seen:
                    calls_seen.add(call)
                    bodies.append((functions[callee].node, attributes))
    return tuple(sorted(locales - {""}))


def _attributes_of(node: "pb.NodeProto", callers_attributes: _Attributes) -> _Attributes:
    attributes = {}
    for attribute in node.attribute:
        if not attribute.ref_attr_name:
            attributes[attribute.name] = attribute
        elif attribute.ref_attr_name in callers_attributes:
            attributes[attribute.name] = callers_attributes[attribute.ref_attr_name]
    return attributes


def _locale_opened(attributes: _Attributes) -> str:
    """Empty if it opens none by name. Only a node that is case-sensitive and has nothing to do opens none at all."""
    is_case_sensitive = "is_case_sensitive" in attributes and attributes["is_case_sensitive"].i != 0
    changes_case = "case_change_action" in attributes and attributes["case_change_action"].s != b"NONE"
    has_stopwords = "stopwords" in attributes and len(attributes["stopwords"].strings) > 0
    if is_case_sensitive and not changes_case and not has_stopwords:
        return ""
    if "locale" not in attributes:
        return _DEFAULT_LOCALE
    # ONNX Runtime hands it on as a C string.
    return attributes["locale"].s.partition(b"\0")[0].decode(errors="replace")

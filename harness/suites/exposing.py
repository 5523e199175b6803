"""Makes a model's inner tensors into outputs."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ort_parity.core.files import File
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.onnx_protos import pb
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.model_file import ModelFile

# Exposing what these make would only show that some binding cannot read a sequence, a map or an optional.
_CONTAINER_MAKERS = (
    "Optional",
    "SequenceConstruct",
    "SequenceEmpty",
    "SequenceErase",
    "SequenceInsert",
    "SequenceMap",
    "SplitToSequence",
    "ZipMap",
)
# Nor can every binding open a model with an output of this type or any later one.
_FIRST_NARROW_TYPE = TYPES["float8_e4m3fn"].onnx_code


class Exposure(NamedTuple):
    """A model with inner tensors added to its outputs."""

    file: File
    # Every output, old and new, in the order that the graph computes them, with the node that does.
    producers: dict[str, str]


def expose(model: ModelFile, patterns: Sequence[str]) -> Exposure:
    """Adds the tensors that these names or wildcards pick. Raises InputError for a pattern that picks none."""
    graph = model.proto.graph
    producers = _producers(graph)
    skipped = not_portable(graph)
    # Polygraphy's spelling of "everything".
    if list(patterns) == ["mark", "all"]:
        patterns = ["*"]

    chosen: set[str] = set()
    for pattern in patterns:
        if pattern in producers:
            chosen.add(pattern)
            continue
        matching = {name for name in producers if fnmatchcase(name, pattern)} - skipped
        if not matching:
            raise InputError(
                f"No tensor of the model matches --onnx-outputs {pattern!r}",
                choices_remedy(pattern, producers) + " Quote a '*'.",
            )
        chosen |= matching

    added = [{"name": name} for name in producers if name in chosen and name not in model.outputs]
    # Protobuf merges messages that are laid end to end, so the model need not be written out again.
    file = model.to_run(pb.ModelProto(graph={"output": added}).SerializeToString())
    return Exposure(file, {name: node for name, node in producers.items() if name in chosen or name in model.outputs})


def _producers(graph: "pb.GraphProto") -> dict[str, str]:
    """Each tensor that a node computes, in order, and that node as a report names it."""
    producers = {}
    for index, node in enumerate(graph.node):
        node_name = node.name or f"#{index}"
        # An optional output that is left out has an empty name.
        for output in filter(None, node.output):
            producers[output] = f"{node_name} ({node.op_type})"
    return producers


def not_portable(graph: "pb.GraphProto") -> set[str]:
    """The tensors that some binding could not give as outputs, which a wildcard therefore skips."""
    names = {tensor.name for tensor in graph.initializer if tensor.data_type >= _FIRST_NARROW_TYPE}
    names |= {each.name for each in graph.value_info if each.type.tensor_type.elem_type >= _FIRST_NARROW_TYPE}
    for node in graph.node:
        asks_for_narrow_type = any(_type_named_by(attribute) >= _FIRST_NARROW_TYPE for attribute in node.attribute)
        # Its output has the type of its last input, the zero point.
        quantizes_to_narrow_type = node.op_type == "QuantizeLinear" and names.intersection(node.input[-1:])
        if asks_for_narrow_type or quantizes_to_narrow_type or node.op_type in _CONTAINER_MAKERS:
            names.update(node.output)
    return names


def _type_named_by(attribute: "pb.AttributeProto") -> int:
    """The element type that an attribute casts to, or that its tensor has. 0 for any other attribute."""
    return attribute.i if attribute.name in ("to", "output_dtype") else attribute.t.data_type

"""Makes a model's inner tensors into outputs."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ort_parity.core.files import Extended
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
# Nor can .NET open a model with an output of this type or any later one.
_FIRST_NARROW_TYPE = TYPES["float8_e4m3fn"].onnx_code


class Exposure(NamedTuple):
    file: Extended
    # Every output, old and new, in the order that the graph computes them, with the node that does.
    producers: dict[str, str]


def expose(model: ModelFile, patterns: Sequence[str]) -> Exposure:
    graph = model.proto.graph
    producers = {
        output: f"{node.name or f'#{index}'} ({node.op_type})"
        for index, node in enumerate(graph.node)
        for output in node.output
        if output
    }
    uncarried = _uncarried(graph)
    chosen: set[str] = set()
    for pattern in ["*"] if list(patterns) == ["mark", "all"] else patterns:
        matching = {pattern} & producers.keys() or {
            name for name in producers if fnmatchcase(name, pattern)
        } - uncarried
        if not matching:
            raise InputError(
                f"No tensor of the model matches --onnx-outputs {pattern!r}",
                choices_remedy(pattern, producers) + " Quote a '*'.",
            )
        chosen |= matching
    added = [{"name": name} for name in producers if name in chosen and name not in model.outputs]
    # Protobuf merges messages that are laid end to end, so the model need not be written out again.
    file = Extended(model.file, pb.ModelProto(graph={"output": added}).SerializeToString())
    return Exposure(file, {name: node for name, node in producers.items() if name in chosen or name in model.outputs})


def _uncarried(graph: "pb.GraphProto") -> set[str]:
    narrow = {tensor.name for tensor in graph.initializer if tensor.data_type >= _FIRST_NARROW_TYPE}
    narrow |= {each.name for each in graph.value_info if each.type.tensor_type.elem_type >= _FIRST_NARROW_TYPE}
    for node in graph.node:
        typed_narrow = any(
            (each.i if each.name in ("to", "output_dtype") else each.t.data_type) >= _FIRST_NARROW_TYPE
            for each in node.attribute
        )
        quantised_narrow = node.op_type == "QuantizeLinear" and node.input[-1] in narrow
        if typed_narrow or quantised_narrow or node.op_type in _CONTAINER_MAKERS:
            narrow.update(node.output)
    return narrow

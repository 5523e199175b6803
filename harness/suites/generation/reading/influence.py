"""Finds the tensors whose values can decide a size, an index, a divisor or a branch, by walking back from those."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from ort_parity.core.values.element_types import BY_ONNX_CODE
from ort_parity.suites.generation.reading.graph import CUSTOM, LOOP_CONDITION, Graph, Node

_Slots = Mapping[str, tuple[int, ...]]

# The inputs of each op whose values decide how much memory or time it takes.
SIZE_SLOTS: _Slots = {
    "Range": (0, 1, 2),
    "Resize": (1, 2, 3),
    "Col2Im": (1, 2),
    "STFT": (1, 3),
    "MelWeightMatrix": (0, 1),
    "CropAndResize": (3,),
    **dict.fromkeys(("ConstantOfShape", "Loop", "HannWindow", "HammingWindow", "BlackmanWindow"), (0,)),
    **dict.fromkeys(("Expand", "Reshape", "Tile", "Upsample", "Pad", "OneHot", "TopK", "CenterCropPad"), (1,)),
    **dict.fromkeys(("AffineGrid", "DFT", "SplitToSequence", "RoiAlign", "MaxRoiPool"), (1,)),
    **dict.fromkeys(("MaxUnpool", "NonMaxSuppression", "ConvTransposeWithDynamicPads"), (2,)),
    **dict.fromkeys(("BeamSearch", "WhisperBeamSearch", "GreedySearch", "Sampling"), (1, 2, 3, 4)),
}
_INDEX_SLOTS: _Slots = {
    "Slice": (1, 2, 3, 4),
    "OneHot": (0,),
    "RoiAlign": (2,),
    "SequenceInsert": (2,),
    "TensorScatter": (2,),
    "RotaryEmbedding": (1, 3),
    **dict.fromkeys(("Gather", "GatherElements", "GatherND", "GatherBlockQuantized", "ArrayFeatureExtractor"), (1,)),
    **dict.fromkeys(("Scatter", "ScatterElements", "ScatterND", "SequenceAt", "SequenceErase", "MaxUnpool"), (1,)),
    **dict.fromkeys(("Split", "Trilu", "BitShift", "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"), (1,)),
}
_DIVISOR_SLOTS: _Slots = {"Div": (1,), "Mod": (1,), "Reciprocal": (0,)}
_MOST_TABLES = 32
_SHAPE_ONLY = {"Shape", "Size"}
# However large the inputs of these are, their outputs are not. Sigmoid is left out, since a model that speaks adds up
# dozens of them for the length of each sound.
_BOUNDED = {"Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual", "IsNaN", "IsInf", "Sign"}
_BOUNDED |= {"Softmax", "ArgMax", "ArgMin", "NonZero", "NonMaxSuppression", "Sin", "Cos", *_SHAPE_ONLY}


@dataclass(frozen=True)
class Influence:
    """The names of the tensors that have a bearing on each."""

    sizes: set[str]
    loops: set[str]
    indices: set[str]
    divisors: set[str]
    branches: set[str]
    custom_ops: set[str]
    # For each tensor that has a bearing on which row of a constant table is read: the rows of the longest such table.
    table_rows: dict[str, int]


def read_influence(graph: Graph) -> Influence:
    """Which tensors have a bearing on what."""
    to_custom_ops = [name for node in graph.nodes if node.op == CUSTOM for name in node.inputs]
    return Influence(
        sizes=_upstream(graph, _in_slots(graph, SIZE_SLOTS), _BOUNDED),
        loops=_upstream(graph, _in_slots(graph, {LOOP_CONDITION: (0,)}), _SHAPE_ONLY),
        indices=_upstream(graph, _in_slots(graph, _INDEX_SLOTS), {*_BOUNDED, "Mod"}),
        divisors=_upstream(graph, _in_slots(graph, _DIVISOR_SLOTS), _BOUNDED, of_integers=True),
        branches=_upstream(graph, _in_slots(graph, {"If": (0,)}), _SHAPE_ONLY),
        custom_ops=_upstream(graph, to_custom_ops, _BOUNDED),
        table_rows=_table_rows(graph),
    )


def _table_rows(graph: Graph) -> dict[str, int]:
    indices: dict[int, list[str]] = defaultdict(list)
    for node in graph.nodes:
        # These refuse an index that is out of range, so a wrong guess costs only its set.
        if node.op in ("Gather", "GatherND") and (shape := graph.constant_shape(node.input(0))):
            indices[shape[node.integer("axis") % len(shape)]].append(node.input(1))
    rows_by_tensor: dict[str, int] = {}
    for rows in sorted(indices)[-_MOST_TABLES:]:
        rows_by_tensor |= dict.fromkeys(_upstream(graph, indices[rows], _BOUNDED, of_integers=True), rows)
    return rows_by_tensor


def _in_slots(graph: Graph, slots: _Slots) -> list[str]:
    return [node.input(slot) for node in graph.nodes if node.op in slots for slot in slots[node.op]]


def _upstream(graph: Graph, names: Iterable[str], stops: Collection[str], *, of_integers: bool = False) -> set[str]:
    """These tensors, and those that they are made from, but not through the ops in `stops`."""
    found = set(names)
    waiting = list(found)
    while waiting:
        for node in graph.producers.get(waiting.pop(), ()):
            if node.op in stops or (of_integers and _makes_floats(node)):
                continue
            # The second input of CastLike gives only a type, and the condition of If only a choice.
            for name in node.inputs[: {"CastLike": 1, "If": 0}.get(node.op)]:
                if name not in found:
                    found.add(name)
                    waiting.append(name)
    return found - {""}


def _makes_floats(node: Node) -> bool:
    element = BY_ONNX_CODE.get(node.integer("to")) if node.op == "Cast" else None
    return node.op == "DequantizeLinear" or (element is not None and element.kind == "float")

"""Reads what a graph asks of its inputs' sizes, beyond what it declares."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from ort_parity.core.values.value_types import Dimension
from ort_parity.suites.generation.clues import SizeNeed
from ort_parity.suites.generation.reading.graph import LINK, Graph, Node
from ort_parity.suites.generation.reading.trees import TREE_OPS

COMPARISONS = ("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")
# By op: the place of its weights.
CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "FusedConv": 1, "QLinearConv": 3}
PRODUCTS = {"MatMul": 1, "MatMulInteger": 1, "FusedMatMul": 1, "Gemm": 1, "QLinearMatMul": 3, "QGemm": 3}
PRODUCTS |= {"MatMulNBits": 1, "DynamicQuantizeMatMul": 1, "MatMulIntegerToFloat": 1, "Attention": 1}

_ARITHMETIC = {"Add", "Sub", "Mul", "Div"}
_KEEP_SHAPE = {LINK, "Identity", "Cast", "Scaler", "Imputer", "Normalizer", "Relu", "Clip", *_ARITHMETIC}
_KEEP_SHAPE |= {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear", "BatchNormalization"}
_POOLS = ("MaxPool", "AveragePool", "LpPool")
# After these, a tensor's sides no longer shrink with the input's.
_END_OF_STRIDES = {"Shape", "ConvTranspose", "Resize", "Upsample", "GlobalAveragePool", "GlobalMaxPool", *PRODUCTS}
_MOVE_POSITIONS = {LINK, "Identity", "Cast", "Unsqueeze", "Squeeze", "Reshape", "Expand", "Tile", "Add", "Mul", "Slice"}
_MOST_STEPS = 32
_FEWEST_POSITIONS = 4
_LONGEST_SOUND = 1 << 16
_LONGEST_SIDE = 1024
_LARGEST_TESTED_SIZE = 4096
_LARGEST_NEEDED_SIZE = 1 << 18


class FixedSize(NamedTuple):
    """A size that an axis must have, and the rank that its tensor most likely has."""

    axis: int
    size: int
    rank: int


class Strides(NamedTuple):
    """What the convolutions so far do to the last axis, and their stride along the one before it."""

    axes: int = 0
    stride: int = 1
    least_side: int = 1
    height_stride: int = 1
    is_padded: bool = False


def fixed_size(graph: Graph, name: str) -> FixedSize | None:
    """The number of channels or features that the first weights which an input meets are for."""
    for node in _first_users(graph, name):
        weights = graph.constant_shape(node.input((CONVOLUTIONS | PRODUCTS).get(node.op, 0)))
        if node.op in CONVOLUTIONS and weights:
            return FixedSize(1, weights[1] * node.integer("group", 1), len(weights))
        if node.op in ("MatMul", "MatMulInteger", "Gemm") and weights and len(weights) == 2:
            return None if node.integer("transA") else FixedSize(-1, weights[node.integer("transB")], 2)
        if features := _features_of(node):
            return FixedSize(-1, features, 2)
    return None


def broadcast_size(graph: Graph, name: str, declared: Mapping[str, Sequence[Dimension] | None]) -> FixedSize | None:
    """A size that some other operand fixes, in an input that meets no weights. `declared` has the inputs' shapes."""
    for node in graph.consumers.get(name, ()):
        if node.op == "MatMul" and node.input(1) == name and len(declared[name] or ()) > 1:
            left = declared.get(node.input(0)) or graph.constant_shape(node.input(0))
            if left and isinstance(left[-1], int):
                return FixedSize(-2, left[-1], 2)
    for node in _first_users(graph, name):
        other = graph.constant_shape(node.input(1)) or ()
        if node.op in ("LSTM", "GRU", "RNN") and other:
            return FixedSize(-1, other[-1], 3)
        long_axes = [axis for axis in range(-len(other), 0) if other[axis] > 1]
        if node.op in (*_ARITHMETIC, "LayerNormalization") and long_axes:
            return FixedSize(long_axes[-1], other[long_axes[-1]], max(len(other), 2))
    return None


def size_needs(graph: Graph, name: str) -> Iterator[SizeNeed]:
    """What the first ops that an input meets need of its sizes."""
    # Arithmetic may broadcast the input to a larger shape, whose sizes are no longer its own.
    for node in _first_users(graph, name, _KEEP_SHAPE - _ARITHMETIC):
        if node.op not in ("Reshape", "TopK", "Gather", "ArrayFeatureExtractor"):
            continue
        operand = graph.constant(node.input(1))
        if operand is None:
            continue
        if node.op == "Reshape":
            # A zero stands for one of the input's own sizes.
            need = SizeNeed(multiple=abs(math.prod(operand.reshape(-1)[:_MOST_STEPS].tolist())) or 1)
        elif node.op == "TopK":
            need = SizeNeed(node.integer("axis", -1), least=int(operand.max()))
        else:
            axis = node.integer("axis") if node.op == "Gather" else -1
            need = SizeNeed(axis, least=max(int(operand.max()) + 1, -int(operand.min())))
        if isinstance(need.multiple, int) and max(need.least, need.multiple) <= _LARGEST_NEEDED_SIZE:
            yield need


def map_keys(graph: Graph, name: str) -> list[int] | list[str]:
    """The keys that a DictVectorizer looks for in an input."""
    for node in _first_users(graph, name):
        if node.op == "DictVectorizer":
            return node.texts("string_vocabulary") or node.numbers("int64_vocabulary").tolist()
    return []


def strides_after(graph: Graph, name: str) -> Strides:
    """What the longest chain of convolutions and pools does to an input."""
    reached = {name: Strides()}
    for node in graph.nodes:
        before = [reached[each] for each in node.inputs if each in reached]
        if before and node.op not in _END_OF_STRIDES:
            reached |= dict.fromkeys(node.outputs, _through(node, max(before), graph))
    axes = next((each.axes for each in reached.values() if each.axes), 0)
    least_side = max(each.least_side for each in reached.values())
    longest = _LONGEST_SOUND if axes == 1 else _LONGEST_SIDE
    return Strides(
        axes,
        max(each.stride for each in reached.values()),
        least_side if least_side <= longest else 1,
        max(each.height_stride for each in reached.values()),
    )


def most_positions(graph: Graph) -> int | None:
    """The rows of the smallest table that is indexed by a token's position, or cut to the number of tokens."""
    counts: list[int] = []
    for node in graph.nodes:
        if node.op == "EmbedLayerNormalization":
            counts += (graph.constant_shape(node.input(3)) or ())[:1]
        elif node.op == "Gather" and (table := graph.constant_shape(node.input(0))):
            if len(table) == 2 and _counts_up(graph, node.input(1)):
                counts.append(table[0])
        elif node.op == "Slice" and (table := graph.constant_shape(node.input(0))):
            axes = graph.constant(node.input(3))
            if len(table) > 1 and node.input(2) and graph.constant(node.input(2)) is None:
                counts.append(table[0 if axes is None else axes.flat[0]])
    return min((count for count in counts if count >= _FEWEST_POSITIONS), default=None)


def tested_size(graph: Graph, comparison: Node) -> tuple[str, int | None, int] | None:
    """The tensor, its axis and the size, where this compares a dimension with a constant. `Size` has no axis."""
    for slot in (0, 1):
        size, picking = graph.constant(comparison.input(1 - slot)), _maker(graph, comparison.input(slot))
        if size is None or not picking or not 0 <= size.flat[0] <= _LARGEST_TESTED_SIZE:
            continue
        if picking.op == "Size":
            return _same_shaped_source(graph, picking.input(0)), None, int(size.flat[0])
        shape, axis = picking, 0
        if picking.op in ("Gather", "Slice"):
            index, measuring = graph.constant(picking.input(1)), _maker(graph, picking.input(0))
            if index is None or not measuring:
                continue
            shape, axis = measuring, int(index.flat[0])
        if shape.op == "Shape":
            return _same_shaped_source(graph, shape.input(0)), shape.integer("start") + axis, int(size.flat[0])
    return None


def _same_shaped_source(graph: Graph, name: str) -> str:
    for _ in range(_MOST_STEPS):
        node = graph.only_producer(name)
        if not node or node.op not in _KEEP_SHAPE:
            break
        name = node.input(0)
    return name


def _first_users(graph: Graph, name: str, through: Container[str] = _KEEP_SHAPE) -> Iterator[Node]:
    """The nodes whose first input has the same shape as this tensor."""
    names = [name]
    for each in names:
        for node in graph.consumers.get(each, ()):
            if node.inputs[0] == each:
                yield node
                if node.op in through and len(names) < _MOST_STEPS:
                    names += node.outputs[:1]


def _features_of(node: Node) -> int:
    """How many features a classical model takes, or 0."""
    if node.op in TREE_OPS:
        return max(node.attribute("nodes_featureids").ints, default=-1) + 1
    if node.op == "Scaler" and len(node.attribute("scale").floats) > 1:
        return len(node.attribute("scale").floats)
    if node.op in ("LinearClassifier", "LinearRegressor"):
        return len(node.attribute("coefficients").floats) // max(len(node.attribute("intercepts").floats), 1)
    if node.op in ("SVMClassifier", "SVMRegressor"):
        return len(node.attribute("support_vectors").floats) // max(count_of_support_vectors(node), 1)
    return 0


def count_of_support_vectors(node: Node) -> int:
    """How many an SVM has."""
    return node.integer("n_supports") or sum(node.attribute("vectors_per_class").ints)


def _through(node: Node, before: Strides, graph: Graph) -> Strides:
    if node.op == "Pad":
        return before._replace(is_padded=True)
    if node.op == "STFT":
        frame = graph.constant(node.input(3))
        window = graph.constant_shape(node.input(2)) or (1,)
        return Strides(1, 1, window[0] if frame is None else int(frame.flat[0]))
    if node.op not in CONVOLUTIONS and node.op not in _POOLS:
        return before
    weights = graph.constant_shape(node.input(CONVOLUTIONS.get(node.op, 1))) or ()
    kernel = node.attribute("kernel_shape").ints[:] or weights[2:]
    if not kernel or max(before.stride, before.height_stride) > _LONGEST_SOUND:
        return before
    pads = node.attribute("pads").ints[:] or [0] * 2 * len(kernel)
    lost = (kernel[-1] - 1) * (node.attribute("dilations").ints[-1:] or [1])[0] - pads[len(kernel) - 1] - pads[-1]
    if before.is_padded or node.attribute("auto_pad").s.startswith(b"SAME"):
        lost = 0
    down, across = [1, 1, *node.attribute("strides").ints][-2:]
    return Strides(
        before.axes or len(kernel),
        before.stride * max(across, 1),
        before.least_side + max(lost, 0) * before.stride,
        before.height_stride * max(down, 1),
    )


def _counts_up(graph: Graph, name: str) -> bool:
    """Whether a tensor holds 0, 1, 2 and so on, perhaps shifted."""
    names = [name]
    for each in names:
        node = graph.only_producer(each)
        if node and node.op in ("Range", "CumSum"):
            return True
        if node and node.op in _MOVE_POSITIONS and len(names) < _MOST_STEPS:
            names += node.inputs[: 2 if node.op in ("Add", "Mul") else 1]
    return False


def _maker(graph: Graph, name: str) -> Node | None:
    """The node that makes a scalar, behind any that only pass it on."""
    for _ in range(_MOST_STEPS):
        node = graph.only_producer(name)
        if not node or node.op not in (LINK, "Identity", "Cast", "Squeeze", "Unsqueeze", "Reshape"):
            return node
        name = node.input(0)
    return None

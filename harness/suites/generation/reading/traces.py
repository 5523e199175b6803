"""Follows the inputs' columns through the nodes that only move, cast, scale or shift them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.element_types import BY_ONNX_CODE
from ort_parity.suites.generation.reading.graph import LINK, Graph, Node

# More columns than this are not told apart.
WIDEST = 1 << 16

_KEEP_VALUES = {LINK, "Identity", "CastLike", "Dropout", "Imputer", "DictVectorizer", "OptionalGetElement"}
_KEEP_VALUES |= {"Clip", "Relu", "Floor", "Ceil", "Round", "Expand", "Tile", "StringNormalizer", "SequenceAt"}
_KEEP_VALUES |= {"QuantizeLinear", "DequantizeLinear"}
_MIX_COLUMNS = {"Transpose", "Pad", "SpaceToDepth", "DepthToSpace", "Resize", "GatherElements", "GatherND", "Compress"}
_SUMMARISE = {"ReduceMax", "ReduceMin", "ReduceMean", "ReduceSum", "ReduceL1", "ReduceL2", "CumSum"}
_SUMMARISE |= {"Tokenizer", "StringSplit", "DynamicQuantizeLinear"}
# What comes out of these is no longer the input, but has as many columns, which a later Concat must know.
_KEEP_WIDTH = {"LabelEncoder", "CategoryMapper", "Binarizer", "Normalizer", "Log", "Exp", "Sqrt", "Pow", "Sigmoid"}
_KEEP_WIDTH |= {"Tanh", "IsNaN", "Not", "Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}


@dataclass(frozen=True)
class Trace:
    """Says of a tensor that at each place on its last axis, it holds `scale * x + offset`, for a column x."""

    # Counted through all the inputs, with -1 for a place that holds something else.
    columns: NDArray
    scales: NDArray
    offsets: NDArray
    rank: int
    is_whole: bool
    # False once the last axis is another, so that the tensor holds those columns but not in those places.
    is_in_order: bool = True
    # True if the tensor is only a sum, a maximum or a part of the values.
    is_summary: bool = False

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def is_unchanged(self) -> NDArray:
        """For each place, whether it is neither scaled nor shifted."""
        return np.asarray((self.scales == 1) & (self.offsets == 0))

    def in_input_units(self, values: NDArray | float) -> NDArray:
        """For each place, the input that gives it this value."""
        return np.asarray((values - self.offsets) / self.scales)

    def lines_up_with(self, constant: NDArray) -> bool:
        """Whether a constant has one element for each place."""
        return self.is_in_order and constant.size >= len(self) > 1 and constant.shape[-1] == constant.size

    def for_places(self, constant: NDArray) -> NDArray:
        """For each place, the element of a constant that meets it, or else a middling one."""
        flat = constant.reshape(-1)
        if self.lines_up_with(constant):
            return flat[: len(self)]
        return np.full(len(self), np.sort(flat)[len(flat) // 2])

    def at(self, places: NDArray) -> "Trace":
        """The trace of these places alone."""
        return replace(self, columns=self.columns[places], scales=self.scales[places], offsets=self.offsets[places])

    def mapped(self, scale: NDArray | float, offset: NDArray | float) -> "Trace":
        """The trace after multiplying, and then adding."""
        scales, offsets = self.scales * scale, self.offsets * scale + offset
        is_lost = ~np.isfinite(scales) | ~np.isfinite(offsets) | (scales == 0)
        return replace(
            self,
            columns=np.where(is_lost, -1, self.columns),
            scales=np.where(is_lost, 1, scales),
            offsets=np.where(is_lost, 0, offsets),
        )

    def mixed(self) -> "Trace":
        """The trace after the elements have moved."""
        return replace(self, is_in_order=len(self) == 1)


def trace_of(columns: NDArray, rank: int, *, is_whole: bool = False) -> Trace:
    """The trace of these columns as they are."""
    return Trace(columns, np.ones(len(columns)), np.zeros(len(columns)), rank, is_whole)


def follow(node: Node, traces: Sequence[Trace | None], graph: Graph) -> Sequence[Trace | None]:
    """The traces of a node's outputs, given those of its inputs."""
    if node.op in ("Add", "Sub", "Mul", "Div"):
        return [_arithmetic(node, traces, graph)]
    if node.op in ("Concat", "FeatureVectorizer"):
        return [_joined(node, traces)]
    if node.op in ("Where", "Min", "Max"):
        operands = [trace for trace in traces[node.op == "Where" :] if trace]
        # The one that is most nearly the input, as in `where(i < 0, i + rows, i)`.
        return [max(operands, key=lambda each: ((each.columns >= 0).any(), each.is_unchanged.all()), default=None)]
    if not traces[0]:
        return []
    if node.op == "Split":
        return _split(node, traces[0], graph)
    return [_follow_first(node, traces[0], graph)]


def _follow_first(node: Node, trace: Trace, graph: Graph) -> Trace | None:
    if node.op in _KEEP_VALUES:
        return trace
    if node.op in _MIX_COLUMNS:
        return trace.mixed()
    if node.op == "Abs":
        return replace(trace, is_summary=True)
    if node.op in _SUMMARISE:
        return replace(trace.mixed(), is_summary=True)
    if node.op in _KEEP_WIDTH:
        return _other_values(len(trace), trace.rank)
    match node.op:
        case "Cast":
            return replace(trace, is_whole=BY_ONNX_CODE[node.integer("to")].kind in ("int", "uint"))
        case "Neg":
            return trace.mapped(-1, 0)
        case "Scaler":
            shifted = trace.mapped(1, -trace.for_places(node.numbers("offset")))
            return replace(shifted.mapped(trace.for_places(node.numbers("scale")), 0), is_whole=False)
        case "OneHotEncoder":
            categories = len(node.numbers("cats_int64s")) or len(node.texts("cats_strings"))
            return _other_values(len(trace) * categories, trace.rank + 1)
        case "TfIdfVectorizer":
            return _other_values(int(node.numbers("ngram_indexes").max()) + 1, 2)
        case "MatMul" | "Gemm" if any(user.op == "Concat" for user in graph.consumers.get(node.outputs[0], ())):
            weights = graph.constant_shape(node.input(1))
            return _other_values(weights[node.integer("transB") - 1], trace.rank) if weights else None
        case "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze":
            return _reshaped(node, trace, graph)
        case "Gather" | "ArrayFeatureExtractor":
            return _gathered(node, trace, graph)
        case "Slice":
            return _sliced(node, trace, graph)
        case _:
            return None


def _other_values(width: int, rank: int) -> Trace | None:
    return trace_of(np.full(width, -1), rank) if 0 < width <= WIDEST else None


def _arithmetic(node: Node, traces: Sequence[Trace | None], graph: Graph) -> Trace | None:
    if traces[0] and traces[1] and traces[0].is_in_order and traces[1].is_in_order:
        return _other_values(max(len(traces[0]), len(traces[1])), max(traces[0].rank, traces[1].rank))
    slot = 0 if traces[0] else 1
    trace, constant = traces[slot], graph.constant(node.input(1 - slot))
    if not trace or constant is None:
        return None
    operand = trace.for_places(constant).astype(np.float64)
    if node.op == "Add":
        return trace.mapped(1, operand)
    if node.op == "Sub":
        return trace.mapped(-1, operand) if slot else trace.mapped(1, -operand)
    if node.op == "Mul":
        return trace.mapped(operand, 0)
    return None if slot else trace.mapped(1 / operand, 0)


def _joined(node: Node, traces: Sequence[Trace | None]) -> Trace | None:
    parts = [trace for trace in traces if trace]
    is_side_by_side = node.op == "FeatureVectorizer" or _is_last_axis(node.integer("axis"), parts[0])
    if is_side_by_side and not all(part.is_summary for part in parts):
        # A summary among the columns must not hide the others.
        traces = [_without_summary(trace) if trace else None for trace in traces]
        parts = [trace for trace in traces if trace]
    if is_side_by_side and traces[0]:
        # After a tensor of unknown width, no place is known.
        known = next((slot for slot, trace in enumerate(traces) if not trace), len(traces))
        parts = parts[:known]
    if sum(map(len, parts)) > WIDEST:
        return None
    return Trace(
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.scales for part in parts]),
        np.concatenate([part.offsets for part in parts]),
        max(parts[0].rank, 2) if node.op == "FeatureVectorizer" else parts[0].rank,
        parts[0].is_whole,
        is_in_order=is_side_by_side and bool(traces[0]) and all(part.is_in_order for part in parts),
        is_summary=any(part.is_summary for part in parts),
    )


def _without_summary(trace: Trace) -> Trace | None:
    if not trace.is_summary:
        return trace
    return _other_values(len(trace), trace.rank) if trace.is_in_order else None


def _reshaped(node: Node, trace: Trace, graph: Graph) -> Trace:
    if node.op == "Flatten":
        return replace(trace, rank=2)
    if node.op == "Reshape":
        shape = graph.constant(node.input(1))
        if shape is None:
            return trace.mixed()
        keeps_columns = shape.flat[-1] in (len(trace), 0) or (shape.flat[-1] == -1 and shape.size > 1)
        return replace(trace if keeps_columns else trace.mixed(), rank=shape.size)
    axes = _operand(node, 1, "axes", graph)
    if node.op == "Squeeze":
        return replace(trace, rank=trace.rank - len(axes))
    wider = replace(trace, rank=trace.rank + len(axes))
    return wider.mixed() if any(_is_last_axis(axis, wider) for axis in axes) else wider


def _gathered(node: Node, trace: Trace, graph: Graph) -> Trace:
    indices = graph.constant(node.input(1))
    is_of_columns = node.op == "ArrayFeatureExtractor" or _is_last_axis(node.integer("axis"), trace)
    rank = trace.rank if indices is None or node.op != "Gather" else trace.rank + indices.ndim - 1
    if not is_of_columns or len(trace) == 1:
        return replace(trace, rank=rank)
    if indices is None or not trace.is_in_order:
        return trace.mixed()
    return replace(trace.at(indices.reshape(-1)[:WIDEST]), rank=rank)


def _sliced(node: Node, trace: Trace, graph: Graph) -> Trace:
    starts, ends = _operand(node, 1, "starts", graph), _operand(node, 2, "ends", graph)
    axes = _operand(node, 3, "axes", graph) or range(len(starts))
    steps = _operand(node, 4, "steps", graph) or [1] * len(starts)
    if not starts or not ends or not trace.is_in_order or len(trace) == 1:
        return trace.mixed()
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        if _is_last_axis(axis, trace):
            trace = trace.at(np.arange(len(trace))[start:end:step])
    return trace


def _split(node: Node, trace: Trace, graph: Graph) -> list[Trace]:
    count = len(node.outputs)
    if not _is_last_axis(node.integer("axis"), trace) or not trace.is_in_order or len(trace) == 1:
        return [trace] * count
    sizes = _operand(node, 1, "split", graph) or [-(-len(trace) // count)] * count
    return [trace.at(places) for places in np.split(np.arange(len(trace)), np.cumsum(sizes)[:-1])]


def _operand(node: Node, slot: int, attribute: str, graph: Graph) -> list[int]:
    """Integers that newer opsets take as an input, and older ones as an attribute."""
    values = graph.constant(node.input(slot))
    return list((node.numbers(attribute) if values is None else values).reshape(-1)[:WIDEST].tolist())


def _is_last_axis(axis: int, trace: Trace) -> bool:
    return axis in (-1, trace.rank - 1)

"""Gathers all that a graph says about its inputs."""

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from ort_parity.core.values.data import Shape
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ContainerType, Dimension, TensorType, ValueType
from ort_parity.suites.generation.clues import InputClues, ModelClues
from ort_parity.suites.generation.dimensions import name_of
from ort_parity.suites.generation.reading import sizes
from ort_parity.suites.generation.reading.graph import Graph
from ort_parity.suites.generation.reading.influence import Influence, read_influence
from ort_parity.suites.generation.reading.traces import WIDEST, Trace, follow, trace_of
from ort_parity.suites.generation.reading.trees import joined_splits
from ort_parity.suites.generation.reading.uses import UseReader
from ort_parity.suites.generation.shapes import tensor_inside

# What reading a node raises if its attributes or its constants make no sense. ONNX Runtime will say what is wrong.
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError)
# Following a node costs about as much as this many of its columns do.
_COLUMNS_FOR_EACH_NODE = 1000
_MOST_COLUMNS_FOLLOWED = 4_000_000
_MOST_SETTINGS = 8
_MOST_STEPS = 64
_MOST_COLUMNS = 1 << 20
_MOST_CONVOLVED_INPUTS = 4
# How large a value that decides a size may be: alone, and among several, which may be multiplied.
_LARGEST_SCALAR = 256
_LARGEST_OF_SEVERAL = 8


def read_clues(
    model: "pb.ModelProto", types: Mapping[str, ValueType], stated: Mapping[str, Shape], dims: Mapping[str, int]
) -> ModelClues:
    """The clues to each input that holds tensors. `stated` and `dims` are the shapes and sizes that the user gave."""
    tensors = {name: tensor for name, type in types.items() if (tensor := tensor_inside(type))}
    if not tensors:
        return ModelClues({})
    with np.errstate(all="ignore"):
        graph = Graph(model, types)
        influence = read_influence(graph)
        shapes = _shapes(graph, tensors, stated, dims)
        clues = ModelClues({})
        first_column = 0
        for name, shape in shapes.items():
            widest = WIDEST if first_column < _MOST_COLUMNS else 1
            keys = _keys(graph, name, types[name])[:widest]
            last = stated.get(name, shape)[-1] if shape else 1
            size = len(keys) or (last if isinstance(last, int) else dims.get(name_of(last), 1))
            width = size if 0 < size <= widest else 1
            clues.inputs[name] = InputClues((width,) if keys else shape, width, first_column, keys=keys)
            first_column += width
        _follow_inputs(graph, influence, tensors, clues)
        if not graph.is_complete:
            # Any input might decide a size in the part that was not read.
            influence.sizes.update(tensors)
        for name, tensor in tensors.items():
            _note_influence(name, tensor, influence, clues.inputs[name])
        _read_sizes(graph, influence, clues)
        _read_whole_model(graph, clues)
    return clues


def _shapes(
    graph: Graph, tensors: Mapping[str, TensorType], stated: Mapping[str, Shape], dims: Mapping[str, int]
) -> dict[str, tuple[Dimension, ...]]:
    """The declared shapes, with the sizes that the weights fix and the user did not."""
    taken = set(dims) | {name_of(dimension) for name in stated for dimension in tensors[name].shape or ()}
    shapes: dict[str, tuple[Dimension, ...]] = {}
    by_name: dict[str, int] = {}
    declared = {name: tensor.shape for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        shapes[name] = stated.get(name, (None,)) if tensor.shape is None else tensor.shape
        is_settled = tensor.shape is not None and all(isinstance(size, int) for size in tensor.shape)
        if name in stated or is_settled:
            continue
        with suppress(*_MALFORMED):
            fixed = sizes.fixed_size(graph, name)
            # One branch may need a size that is the very reason for the other not to be taken.
            if not fixed and not graph.has_branches:
                fixed = sizes.broadcast_size(graph, name, declared)
            if fixed and 0 < fixed.size <= WIDEST:
                shape = [None] * fixed.rank if tensor.shape is None else list(tensor.shape)
                label = name_of(shape[fixed.axis])
                if not isinstance(shape[fixed.axis], int) and label not in taken - {""}:
                    by_name[label] = fixed.size
                    shapes[name] = tuple(
                        fixed.size if axis == fixed.axis % len(shape) else size for axis, size in enumerate(shape)
                    )
    by_name.pop("", None)
    return {name: tuple(by_name.get(name_of(size), size) for size in shape) for name, shape in shapes.items()}


def _keys(graph: Graph, name: str, type: ValueType) -> list[int] | list[str]:
    if not isinstance(type, ContainerType) or type.kind != "map":
        return []
    keys = sizes.map_keys(graph, name)
    is_of_type = all(isinstance(key, {"string": str, "int64": int}.get(type.key, ())) for key in keys)
    return keys if is_of_type and len(set(keys)) == len(keys) else []


def _follow_inputs(graph: Graph, influence: Influence, tensors: Mapping[str, TensorType], clues: ModelClues) -> None:
    reader = UseReader(graph, influence, clues.inputs, [tensor.element for tensor in tensors.values()])
    traces: dict[str, Trace] = {}
    for name, each in clues.inputs.items():
        is_whole = TYPES[tensors[name].element].kind in ("int", "uint")
        columns = each.first_column + np.arange(each.width)
        traces[name] = trace_of(columns, 2 if each.keys else len(each.shape), is_whole=is_whole)
    steps = dict.fromkeys(traces, 0)
    effort = 0
    for node in graph.nodes:
        if traces.keys().isdisjoint(node.inputs):
            continue
        incoming = [traces.get(name) for name in node.inputs]
        step = 1 + min(steps[name] for name in node.inputs if name in steps)
        effort += _COLUMNS_FOR_EACH_NODE + sum(len(trace) for trace in incoming if trace)
        if effort > _MOST_COLUMNS_FOLLOWED:
            break
        for slot, trace in enumerate(incoming):
            if trace:
                with suppress(*_MALFORMED):
                    reader.read(node, slot, trace)
        with suppress(*_MALFORMED):
            for name, trace in zip(node.outputs, follow(node, incoming, graph), strict=False):
                if name and trace and name not in traces and step < _MOST_STEPS:
                    traces[name], steps[name] = trace, step
                    if node.op == "Scaler":
                        reader.read_scale(trace)
    if reader.ensembles:
        clues.splits = joined_splits(reader.ensembles)


def _note_influence(name: str, tensor: TensorType, influence: Influence, clues: InputClues) -> None:
    clues.ends_loop = name in influence.loops
    clues.may_index = name in influence.indices
    clues.may_divide = name in influence.divisors
    clues.feeds_custom_op = name in influence.custom_ops
    # A value that is chosen for a branch could keep a loop going for ever.
    clues.decides_branch = name in influence.branches and (not clues.ends_loop or tensor.element == "bool")
    if name in influence.sizes or clues.ends_loop:
        largest = _LARGEST_SCALAR if clues.shape in ((), (1,)) else _LARGEST_OF_SEVERAL
        clues.largest_safe = min(largest, clues.largest_safe or largest)
        clues.landmarks = [each for each in clues.landmarks if each.decides_branch and clues.decides_branch]
        clues.missing[:] = np.inf
    element = TYPES[tensor.element]
    if element.kind in ("int", "uint"):
        if not clues.index_ranges and clues.largest_safe is None and not clues.feeds_custom_op:
            clues.likely_rows = influence.table_rows.get(name, 0)
        is_short = len(clues.shape) < 2 and all(size in range(_MOST_SETTINGS + 1) for size in clues.shape)
        clues.is_setting = is_short and not clues.feeds_trees and not clues.categories
        highest = 2 ** (element.bits - (element.kind == "int")) - 1
        lowest = -highest if element.kind == "int" else 0
        for column, (low, high) in clues.index_ranges.items():
            clues.index_ranges[column] = min(max(low, lowest), highest), min(max(high, lowest), highest)


def _read_sizes(graph: Graph, influence: Influence, clues: ModelClues) -> None:
    with suppress(*_MALFORMED):
        clues.most_positions = sizes.most_positions(graph)
    for name, each in clues.inputs.items():
        if not graph.has_branches and not all(isinstance(size, int) for size in each.shape):
            with suppress(*_MALFORMED):
                each.size_needs = list(sizes.size_needs(graph, name))
    if any(node.op in sizes.CONVOLUTIONS or node.op in ("STFT", "MaxPool", "AveragePool") for node in graph.nodes):
        for name, each in list(clues.inputs.items())[:_MOST_CONVOLVED_INPUTS]:
            with suppress(*_MALFORMED):
                each.convolved_axes, each.stride, each.least_side, each.height_stride, _ = sizes.strides_after(
                    graph, name
                )
    for node in graph.nodes:
        if node.op in sizes.COMPARISONS and not influence.branches.isdisjoint(node.outputs):
            with suppress(*_MALFORMED):
                tested = sizes.tested_size(graph, node)
                if tested and tested[0] in clues.inputs:
                    name, axis, size = tested
                    shape = clues.inputs[name].shape
                    if axis is None:
                        axis = [isinstance(each, int) for each in shape].index(False)
                        size //= math.prod(each for each in shape if isinstance(each, int))
                    clues.tested_sizes.append((name, axis % len(shape), size))


def _read_whole_model(graph: Graph, clues: ModelClues) -> None:
    for node in graph.nodes:
        clues.layers += node.op in sizes.CONVOLUTIONS or node.op in sizes.PRODUCTS or node.op in ("LSTM", "GRU", "RNN")
        clues.gives_maps |= node.op == "ZipMap"
        clues.selects_boxes |= node.op == "NonMaxSuppression"
        clues.has_half_floats |= node.op == "Cast" and node.integer("to") == TYPES["float16"].onnx_code

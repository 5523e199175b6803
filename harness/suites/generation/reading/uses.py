"""Notes what each use of an input's columns says about the values that they should have."""

from collections.abc import Mapping, Sequence

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.clues import InputClues, Landmark, Role, Splits
from ort_parity.suites.generation.reading.columns import Columns
from ort_parity.suites.generation.reading.graph import Graph, Node
from ort_parity.suites.generation.reading.influence import SIZE_SLOTS, Influence
from ort_parity.suites.generation.reading.sizes import COMPARISONS, CONVOLUTIONS, PRODUCTS, count_of_support_vectors
from ort_parity.suites.generation.reading.traces import Trace
from ort_parity.suites.generation.reading.trees import MOST_TREE_NODES, TREE_OPS, read_splits
from ort_parity.suites.generation.reading.vocabularies import read_categories, read_vocabulary

# By op and the place of its indices: the place of the table.
_TABLE_SLOTS = {
    ("Gather", 1): 0,
    ("GatherElements", 1): 0,
    ("GatherBlockQuantized", 1): 0,
    ("ArrayFeatureExtractor", 1): 0,
    ("ScatterElements", 1): 0,
    ("RotaryEmbedding", 1): 2,
    ("RotaryEmbedding", 3): 1,
    **{(op, 0): 2 for op in ("EmbedLayerNormalization", "QEmbedLayerNormalization")},
    **{(op, 1): 4 for op in ("EmbedLayerNormalization", "QEmbedLayerNormalization")},
    ("EmbedLayerNormalization", 8): 3,
}
_ROLES = {
    ("Reshape", 1): Role.NEW_SHAPE,
    ("Resize", 2): Role.RESIZE_SCALES,
    ("Upsample", 1): Role.RESIZE_SCALES,
    ("NonMaxSuppression", 3): Role.FRACTION,
    ("NonMaxSuppression", 4): Role.FRACTION,
    ("EmbedLayerNormalization", 7): Role.MASK,
    ("MultiHeadAttention", 4): Role.MASK,
    ("GroupQueryAttention", 5): Role.LAST_POSITION,
    ("GroupQueryAttention", 6): Role.TOKEN_COUNT,
    ("ReverseSequence", 1): Role.LENGTHS,
    **{(op, 4): Role.LENGTHS for op in ("LSTM", "GRU", "RNN")},
    ("Dropout", 1): Role.FRACTION,
    ("Slice", 3): Role.AXES,
    ("Pad", 3): Role.AXES,
    **{(op, 1): Role.AXES for op in ("Squeeze", "Unsqueeze", "CumSum", "CumProd")},
    **{(f"Reduce{kind}", 1): Role.AXES for kind in ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSumExp")},
}
# Divisors, a step, and the axis of a transform, where the first is a batch.
_NEVER_ZERO = (("Div", 1), ("Mod", 1), ("Slice", 4), ("DFT", 2))
_SVM_OPS = ("SVMClassifier", "SVMRegressor")
_EXPECT_UNIT_SCALE = {*CONVOLUTIONS, *PRODUCTS, *_SVM_OPS, *TREE_OPS, "LinearClassifier", "LinearRegressor"}
_EXPECT_UNIT_SCALE |= {"LSTM", "GRU", "RNN"}
_TAKE_FEATURES = {*_SVM_OPS, "LinearClassifier", "LinearRegressor", "Scaler", "Imputer", "Normalizer", "Binarizer"}
# Far enough above zero that values within three deviations are all positive.
_POSITIVE_CENTER = 6
# Attention adds a number at least this far below zero to the scores of padding.
_MASKING = 1000
_LARGEST_INDEX = 1 << 40
_LARGEST_SIZE = 4096
# Of one input, counting each column. A landmark of fewer columns costs as much as one of this many.
_MOST_LANDMARKS = 1 << 18
_FEWEST_COLUMNS = 256
_MOST_EDGES = 64
_MOST_EXAMPLES = 1024


class UseReader:
    """Adds to the inputs' clues, a node at a time."""

    def __init__(
        self, graph: Graph, influence: Influence, inputs: Mapping[str, InputClues], elements: Sequence[str]
    ) -> None:
        """`elements` are the inputs' element types."""
        self.ensembles: list[Splits] = []
        self._graph = graph
        self._influence = influence
        self._by_name = inputs
        self._columns = Columns(list(inputs.values()), elements)

    def read(self, node: Node, slot: int, trace: Trace) -> None:
        """Notes what it means that the node has this trace in this place."""
        if slot in SIZE_SLOTS.get(node.op, ()):
            self._read_size(trace)
        if node.op in (*COMPARISONS, "Clip", "Min", "Max", "Binarizer", "ThresholdedRelu"):
            self._read_comparison(node, slot, trace)
        if slot == 0:
            read_vocabulary(self._columns, node, trace)
        if trace.is_summary:
            return
        if (node.op, slot) in _ROLES:
            self._read_role(node, _ROLES[node.op, slot], trace)
        if (node.op, slot) in _TABLE_SLOTS or (node.op, slot) == ("OneHot", 0):
            self._read_table(node, slot, trace)
        if (node.op, slot) in _NEVER_ZERO and trace.is_whole:
            for clues, own in self._columns.parts(trace):
                clues.poles = sorted({*clues.poles, *np.trunc(own.in_input_units(0)).tolist()})
        if node.op == "Add":
            for clues, own in self._columns.parts(trace):
                if len(clues.shape) > 1 and (own.scales >= _MASKING).all() and (own.offsets == -own.scales).all():
                    clues.role = Role.MASK
        if slot == 0:
            self._read_features(node, trace)

    def read_scale(self, trace: Trace, center: float = 0) -> None:
        """Notes that the graph normalises the columns, where it has changed them at all."""
        for clues, own in self._columns.parts(trace):
            centers, spreads = own.in_input_units(center), 1 / np.abs(own.scales)
            is_new = (
                ~own.is_unchanged & np.isnan(clues.spreads[own.columns]) & _is_usable(centers) & _is_usable(spreads)
            )
            clues.centers[own.columns[is_new]] = centers[is_new]
            clues.spreads[own.columns[is_new]] = spreads[is_new]

    def _read_features(self, node: Node, trace: Trace) -> None:
        if node.op in _TAKE_FEATURES or (
            node.op in PRODUCTS and self._graph.constant_shape(node.input(PRODUCTS[node.op]))
        ):
            for clues, _ in self._columns.places(trace):
                clues.is_feature = True
        if node.op in _EXPECT_UNIT_SCALE:
            self.read_scale(trace)
        if node.op in ("Log", "Sqrt"):
            self.read_scale(trace, _POSITIVE_CENTER)
        if node.op == "BatchNormalization" and trace.rank == 2:
            means, variances = self._graph.constant(node.input(3)), self._graph.constant(node.input(4))
            if means is not None and variances is not None:
                centered = trace.mapped(1, -trace.for_places(means))
                self.read_scale(centered.mapped(1 / np.sqrt(trace.for_places(variances)), 0))
        if node.op == "Imputer":
            is_of_floats = len(node.attribute("imputed_value_floats").floats) > 0
            marker = node.attribute("replaced_value_float").f if is_of_floats else node.integer("replaced_value_int64")
            self._read_missing(trace, marker)
        if node.op in ("IsNaN", *TREE_OPS) and not trace.is_whole:
            self._read_missing(trace, np.nan)
        if node.op in _SVM_OPS and trace.is_in_order and count_of_support_vectors(node):
            vectors = node.numbers("support_vectors").reshape(count_of_support_vectors(node), -1)
            self._read_examples(trace, vectors[:: len(vectors) // _MOST_EXAMPLES + 1, : len(trace)])
        if node.op in TREE_OPS and trace.is_in_order:
            self._read_trees(node, trace)

    def _read_trees(self, node: Node, trace: Trace) -> None:
        if sum(len(each.parents) for each in self.ensembles) < MOST_TREE_NODES:
            self.ensembles.append(read_splits(node, trace, self._columns.element_types()))
            for clues, _ in self._columns.places(trace):
                clues.feeds_trees = True

    def _read_examples(self, trace: Trace, rows: NDArray) -> None:
        rows = trace.in_input_units(rows)
        for clues, places in self._columns.places(trace):
            clues.examples = np.full((len(rows), clues.width), np.nan)
            own = rows[:, places]
            clues.examples[:, trace.columns[places] - clues.first_column] = np.where(_is_usable(own), own, np.nan)

    def _read_missing(self, trace: Trace, marker: float) -> None:
        for clues, own in self._columns.parts(trace):
            is_new = clues.missing[own.columns] == np.inf
            clues.missing[own.columns[is_new]] = own.in_input_units(marker)[is_new]

    def _read_size(self, trace: Trace) -> None:
        for clues, own in self._columns.parts(trace):
            largest = _LARGEST_SIZE / float(np.abs(own.scales).max())
            clues.largest_safe = min(largest, clues.largest_safe or largest)
            # Not even an input that looks like an image or a sound may have large values.
            if trace.is_summary and len(clues.shape) > 2:
                clues.role = Role.NUMBERS

    def _read_role(self, node: Node, role: Role, trace: Trace) -> None:
        for clues, own in self._columns.parts(trace):
            if len(own) != len(trace) or not own.is_unchanged.all():
                continue
            clues.role = role
            if role is Role.LENGTHS and node.input(0) in self._by_name:
                clues.measures = (node.input(0), int(bool(node.integer("layout") or node.integer("time_axis"))))

    def _read_table(self, node: Node, slot: int, trace: Trace) -> None:
        rows = self._rows_of_table(node, slot)
        if rows is None and node.op != "OneHot" and (table := node.input(_TABLE_SLOTS[node.op, slot])) in self._by_name:
            for clues, own in self._columns.parts(trace):
                if len(own) == clues.width and own.is_unchanged.all():
                    clues.indexes = (table, _indexed_axis(node) % len(self._by_name[table].shape))
        if not rows or rows < 0:
            return
        for clues, own in self._columns.parts(trace):
            ends = np.clip([own.in_input_units(0), own.in_input_units(rows - 1)], -_LARGEST_INDEX, _LARGEST_INDEX)
            lows, highs = np.ceil(ends.min(axis=0)).astype(np.int64), np.floor(ends.max(axis=0)).astype(np.int64)
            for column, low, high in zip(own.columns.tolist(), lows.tolist(), highs.tolist(), strict=True):
                earlier_low, earlier_high = clues.index_ranges.get(column, (low, high))
                if max(low, earlier_low) <= min(high, earlier_high):
                    clues.index_ranges[column] = max(low, earlier_low), min(high, earlier_high)

    def _rows_of_table(self, node: Node, slot: int) -> int | None:
        if node.op == "OneHot":
            depth = self._graph.constant(node.input(1))
            return None if depth is None else int(depth.flat[0])
        table = node.input(_TABLE_SLOTS[node.op, slot])
        shape = self._by_name[table].shape if table in self._by_name else self._graph.constant_shape(table)
        rows = shape[_indexed_axis(node)] if shape else None
        return rows if isinstance(rows, int) else None

    def _read_comparison(self, node: Node, slot: int, trace: Trace) -> None:
        if node.op in ("Binarizer", "ThresholdedRelu") or (node.op == "Clip" and len(node.inputs) == 1):
            bounds = map(node.attribute, ("threshold", "alpha", "min", "max"))
            constants = [np.array(bound.f) for bound in bounds if bound.name]
        else:
            others = [self._graph.constant(name) for place, name in enumerate(node.inputs[:3]) if place != slot]
            constants = [constant for constant in others if constant is not None]
        for constant in constants:
            is_exact = node.op == "Equal"
            is_one_hot = is_exact and constant.size > 2 and (len(trace) == 1 or not trace.is_in_order)
            if constant.dtype == object or is_one_hot:
                read_categories(self._columns, trace, constant.reshape(-1).tolist())
                continue
            decides_branch = node.op in COMPARISONS and node.outputs[0] in self._influence.branches
            for bound in _bounds_in(constant, trace):
                values = trace.in_input_units(bound)
                for clues, places in self._columns.places(trace):
                    places = places[_is_usable(values[places])]
                    if len(places) and len(clues.landmarks) < _MOST_LANDMARKS // max(len(places), _FEWEST_COLUMNS):
                        columns = trace.columns[places] - clues.first_column
                        landmark = Landmark(columns, values[places], is_exact, decides_branch, trace.is_summary)
                        clues.landmarks.append(landmark)


def _indexed_axis(node: Node) -> int:
    return -1 if node.op == "ArrayFeatureExtractor" else node.integer("axis", node.integer("gather_axis"))


def _bounds_in(constant: NDArray, trace: Trace) -> list[NDArray]:
    """What the places are compared with. Any place may meet any element of a list such as the edges of buckets."""
    if trace.lines_up_with(constant):
        return [trace.for_places(constant)]
    values = np.sort(constant.reshape(-1))
    most = min(_MOST_EDGES, _MOST_LANDMARKS // max(len(trace), 1))
    places = np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(np.int64)
    return [np.array(value) for value in dict.fromkeys(values[places].tolist())]


def _is_usable(values: NDArray) -> NDArray:
    """Larger constants, such as a type's limit, stand for no bound at all."""
    return np.asarray(np.abs(values) < 1e15)

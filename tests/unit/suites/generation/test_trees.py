"""Rows for tree ensembles, judged by walking the trees."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

from support.generated import feeds, input_sets, parsed

DEPTH = 5
INNER = 2**DEPTH - 1


class Forest:
    """Full trees over four features, with thresholds that leave every leaf reachable. Node i has 2i+1 and 2i+2."""

    def __init__(self, trees=20, low=3000.0, high=3100.0):
        random = np.random.default_rng(0)
        self.features = random.integers(4, size=(trees, INNER))
        self.thresholds = np.zeros((trees, INNER), np.float32)
        for tree in range(trees):
            boxes = {0: np.array([[low, high]] * 4, float)}
            for node in range(INNER):
                feature, box = self.features[tree, node], boxes[node]
                self.thresholds[tree, node] = box[feature] @ [0.5, 0.5] + np.diff(box[feature])[0] * random.uniform(
                    -0.3, 0.3
                )
                for child, end in ((2 * node + 1, 1), (2 * node + 2, 0)):
                    boxes[child] = box.copy()
                    boxes[child][feature, end] = self.thresholds[tree, node]

    def by_id(self):
        trees, size = len(self.features), 2 * INNER + 1
        ids = np.tile(np.arange(size), trees)
        padding = ((0, 0), (0, INNER + 1))
        return helper.make_node(
            "TreeEnsembleRegressor",
            ["features"],
            ["y"],
            domain="ai.onnx.ml",
            nodes_treeids=np.repeat(np.arange(trees), size).tolist(),
            nodes_nodeids=ids.tolist(),
            nodes_modes=["BRANCH_LEQ" if id < INNER else "LEAF" for id in ids],
            nodes_featureids=np.pad(self.features, padding).ravel().tolist(),
            nodes_values=np.pad(self.thresholds, padding).ravel().tolist(),
            nodes_truenodeids=(2 * ids + 1).tolist(),
            nodes_falsenodeids=(2 * ids + 2).tolist(),
        )

    def by_place(self):
        places = np.arange(self.features.size)
        ids = places % INNER
        is_last = (2 * ids + 1 >= INNER).astype(int).tolist()
        return helper.make_node(
            "TreeEnsemble",
            ["features"],
            ["y"],
            domain="ai.onnx.ml",
            nodes_modes=numpy_helper.from_array(np.zeros(len(ids), np.uint8)),
            nodes_splits=numpy_helper.from_array(self.thresholds.ravel()),
            nodes_featureids=self.features.ravel().tolist(),
            nodes_truenodeids=(places + ids + 1).tolist(),
            nodes_falsenodeids=(places + ids + 2).tolist(),
            nodes_trueleafs=is_last,
            nodes_falseleafs=is_last,
        )

    def walk(self, rows):
        """The share of the leaves that the rows reach, and of the nodes that one meets exactly on its threshold."""
        trees = np.arange(len(self.features))
        nodes = np.zeros((len(rows), len(trees)), int)
        met = np.zeros(self.features.shape, bool)
        for _ in range(DEPTH):
            values, thresholds = np.take_along_axis(rows, self.features[trees, nodes], 1), self.thresholds[trees, nodes]
            np.logical_or.at(met, (trees, nodes), values == thresholds)
            nodes = 2 * nodes + 1 + ~(values <= thresholds)
        return len(np.unique(nodes + trees * 100)) / (len(trees) * (INNER + 1)), met.mean()


def model_of(ensemble, inputs="float[n, 4] features", before="", **weights):
    model = parsed(f"g ({inputs}) => (y) {{ {before} }}", **weights)
    model.graph.node.append(ensemble)
    return model


def rows_of(model, name="features"):
    return np.concatenate([feed[name] for feed in feeds(model)])


@pytest.mark.parametrize("form", [Forest.by_id, Forest.by_place])
def test_rows_reach_every_leaf_and_sit_on_the_thresholds(form):
    forest = Forest()
    rows = rows_of(model_of(form(forest)))
    leaves, thresholds = forest.walk(rows)
    assert leaves == 1 and thresholds > 0.8
    assert np.isnan(rows).any(axis=0).all()


def test_thresholds_are_found_behind_a_scaler_an_imputer_and_columns_of_their_own():
    forest = Forest(low=-1, high=1)
    before = """
        picked = ai.onnx.ml.ArrayFeatureExtractor(wide, last_two)
        filled = ai.onnx.ml.Imputer<imputed_value_floats=[0.0], replaced_value_float=-999.0>(a)
        negated = Sub(hundred, b)
        joined = Concat<axis=1>(filled, negated, picked)
        features = ai.onnx.ml.Scaler<offset=[500.0, 1.0, -70.0, 9.0], scale=[0.1, 2.0, 3.0, -1.0]>(joined)"""
    inputs = "float[n, 1] a, float[n, 1] b, float[n, 3] wide"
    model = model_of(forest.by_id(), inputs, before, last_two=np.array([2, 1]), hundred=np.float32(100))
    a, b, wide = (rows_of(model, name) for name in ("a", "b", "wide"))
    features = (np.hstack([a, 100 - b, wide[:, [2, 1]]]) - np.float32([500, 1, -70, 9])) * np.float32([0.1, 2, 3, -1])
    assert forest.walk(features)[0] == 1
    assert -999 in a and not np.isnan(a).any()


def test_columns_keep_their_places_after_one_hot_ones():
    forest = Forest()
    ensemble = forest.by_id()
    next(each for each in ensemble.attribute if each.name == "nodes_featureids").ints[:] = (
        np.pad(forest.features + 3, ((0, 0), (0, INNER + 1))).ravel().tolist()
    )
    before = """
        hot = ai.onnx.ml.OneHotEncoder<cats_strings=["a", "b", "c"]>(kind)
        flat = Reshape(hot, shape)
        features = Concat<axis=1>(flat, x)"""
    model = model_of(ensemble, "string[n, 1] kind, float[n, 4] x", before, shape=np.array([-1, 3]))
    assert forest.walk(rows_of(model, "x"))[0] == 1


def test_a_model_of_one_row_gets_more_sets():
    forest = Forest(trees=1)
    assert forest.walk(rows_of(model_of(forest.by_id(), "float[1, 4] features")))[0] > 0.3


def test_a_range_binds_the_rows_too():
    for feed in feeds(model_of(Forest().by_id()), val_range={"": (3000, 3050)}):
        assert 3000 <= feed["features"].min() <= feed["features"].max() <= 3050


def test_sets_that_owe_nothing_to_the_thresholds_outlive_a_change_to_them():
    old, new = (input_sets(model_of(Forest(high=high).by_id())) for high in (3100, 9300))
    same = {a.purpose for a, b in zip(old, new, strict=True) if a.values == b.values}
    assert same == {"typical values", "both signs", "wide magnitudes", "short inputs"}


@pytest.mark.parametrize(
    "derived",
    ["d = MatMul(other, w)", "d = Gemm<transB=1>(other, t)", "d = Mul(other3, other3)", "d = Abs(other3)"],
)
def test_columns_keep_their_places_after_derived_ones(derived):
    forest = Forest()
    forest.features += 3
    ensemble = forest.by_id()
    forest.features -= 3
    inputs = "float[n, 5] other, float[n, 3] other3, float[n, 4] x"
    weights = np.ones((5, 3), np.float32)
    model = model_of(ensemble, inputs, f"{derived} features = Concat<axis=1>(d, x)", w=weights, t=weights.T)
    assert forest.walk(rows_of(model, "x"))[0] == 1


def test_each_column_of_a_lone_row_is_missing_in_some_set():
    rows = rows_of(model_of(Forest(trees=1).by_id(), "float[1, 4] features"))
    assert np.isnan(rows).any(axis=0).all()


def test_rows_meet_every_member_of_a_set():
    members = np.float32([50, 700, 9000, np.nan, 31, 41, np.nan])
    ensemble = helper.make_node(
        "TreeEnsemble",
        ["features"],
        ["y"],
        domain="ai.onnx.ml",
        nodes_modes=numpy_helper.from_array(np.uint8([6, 6])),
        nodes_splits=numpy_helper.from_array(np.float32([0, 0])),
        membership_values=numpy_helper.from_array(members),
        nodes_featureids=[0, 1],
        nodes_truenodeids=[1, 0],
        nodes_falsenodeids=[0, 1],
        nodes_trueleafs=[0, 1],
        nodes_falseleafs=[1, 1],
    )
    rows = rows_of(model_of(ensemble))
    assert set(rows[:, 0]) >= {50, 700, 9000}
    assert set(rows[np.isin(rows[:, 0], [50, 700, 9000]), 1]) >= {31, 41}

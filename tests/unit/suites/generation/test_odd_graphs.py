"""A graph that is malformed, or built to be slow to read, still gets inputs."""

import random
import time

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.generated import feeds, parsed

OPS = """
Add Sub Mul Div Mod Neg Cast Concat Split Slice Gather Reshape Squeeze Unsqueeze Flatten Where Clip Equal Less Max
OneHot Range Conv MaxPool MatMul Gemm Log Shape ReduceSum BatchNormalization Constant LSTM STFT Resize NonMaxSuppression
GroupQueryAttention EmbedLayerNormalization If Loop Scaler Imputer OneHotEncoder LabelEncoder ArrayFeatureExtractor
DictVectorizer TfIdfVectorizer Tokenizer SVMRegressor LinearClassifier TreeEnsembleRegressor TreeEnsemble"""
ATTRIBUTES = """
axis axes to group strides pads kernel_shape transB value value_ints offset scale cats_int64s cats_strings
keys_floats keys_tensor pool_strings ngram_counts ngram_indexes n_supports support_vectors coefficients int64_vocabulary
string_vocabulary replaced_value_float imputed_value_floats nodes_modes nodes_nodeids nodes_treeids nodes_featureids
nodes_values nodes_splits nodes_truenodeids nodes_falsenodeids nodes_trueleafs nodes_falseleafs"""
NAMES = ["x", "input_ids", "mask", "lengths", "image", "audio", "sr", "past_key", "position_ids", "scale", "state"]
SIZES = [0, 1, 1, 3, 3, 8, None, None, "n", "?", "n - 9", "n/0", "past + 1", "total_sequence_length", "batch"]
ARRAYS = [
    *(np.array(number) for number in (0, -1, 3, 2**63 - 1, 0.5, 1e308, 1e-320, np.nan, -np.inf, "a")),
    *(np.array(numbers) for numbers in ([0, 1, 2], [-1, 3], [np.nan, 1, np.inf], [2**62] * 3, ["a", "b", "c"])),
    *(np.ones(shape, np.float32) for shape in ((0,), (3, 3), (0, 3), (2, 3, 1, 1))),
]
TENSORS = [numpy_helper.from_array(array, f"c{index}") for index, array in enumerate(ARRAYS)]
VALUES = [0, 1, -1, 7, 2**62, 0.5, [0, 1, 2], [0, 0, 0], [-5, 2**62, 1], [0.5, np.nan, np.inf], ["BRANCH_LEQ"] * 3]


def nonsense(choose):
    inputs = []
    for name in choose.sample(NAMES, 3):
        shape = None if choose.random() < 0.1 else choose.choices(SIZES, k=choose.randrange(5))
        type = helper.make_tensor_type_proto(choose.choice([1, 1, 1, 7, 7, 2, 8, 9, 10, 11, 13, 14, 16, 22]), shape)
        if choose.random() < 0.1:
            type = helper.make_map_type_proto(choose.choice([7, 8]), type)
        inputs.append(helper.make_value_info(name, type))
    names, nodes = [each.name for each in inputs], []
    for index in range(12):
        operands = [
            choose.choice(choose.choice([names, [each.name for each in TENSORS]])) for _ in range(choose.randrange(5))
        ]
        keys = choose.sample(ATTRIBUTES.split(), choose.choice([0, 5, 35]))
        attributes = {key: choose.choice(VALUES if choose.random() < 0.9 else TENSORS) for key in keys}
        outputs = [f"t{index}", choose.choice(names)][: choose.choice([0, 1, 1, 1, 1, 2])]
        nodes.append(helper.make_node(choose.choice(OPS.split()), operands, outputs, **attributes))
        names += outputs
    return helper.make_model(helper.make_graph(nodes, "nonsense", inputs, [], TENSORS))


@pytest.mark.filterwarnings("error")
def test_random_nonsense_gets_inputs():
    for seed in range(150):
        model = nonsense(random.Random(seed))
        sets = feeds(model, val_range={"": (0, 5)} if seed % 5 == 0 else {})
        assert all(len(feed) == 3 for feed in sets), seed


def functions_that_double(count):
    header = '<domain: "local", opset_import: ["": 20]>'
    functions = [
        f"{header} F{index} (a) => (c) {{ b = local.F{after}(a) c = local.F{after}(b) }}"
        for index, after in zip(range(count), [*range(1, count), 0], strict=True)
    ]
    return parsed("g (int64[2] x) => (y) { y = local.F0(x) }" + "\n".join(functions))


def test_a_graph_too_large_to_read_gets_only_small_values():
    started = time.process_time()
    assert max(np.abs(feed["x"]).max() for feed in feeds(functions_that_double(40))) <= 8
    assert time.process_time() - started < 20


def test_a_long_chain_is_read_quickly():
    model = parsed("g (float[n, 8] t0) => (t10000) { }", c=np.float32(1))
    model.graph.node.extend(onnx.helper.make_node("Add", [f"t{n}", "c"], [f"t{n + 1}"]) for n in range(10_000))
    started = time.process_time()
    assert len(feeds(model)) > 1
    assert time.process_time() - started < 4

"""Mutations of a network's weights and nodes. Each says what it changed."""

import math

import numpy as np
from onnx import TensorProto

from mutations.editor import attribute_of, graphs_in, label, set_attribute

SWAPS = {
    "Add": "Sub",
    "Sub": "Add",
    "Mul": "Add",
    "Div": "Mul",
    "Sigmoid": "Tanh",
    "Tanh": "Sigmoid",
    "Erf": "Tanh",
    "Sqrt": "Abs",
    "Ceil": "Floor",
    "Max": "Min",
    "Min": "Max",
    "Softmax": "LogSoftmax",
    "ReduceMean": "ReduceMax",
    "ReduceMax": "ReduceMean",
    "GlobalAveragePool": "GlobalMaxPool",
    "GlobalMaxPool": "GlobalAveragePool",
    "Less": "LessOrEqual",
    "LessOrEqual": "Less",
    "Greater": "GreaterOrEqual",
    "GreaterOrEqual": "Greater",
}
# Each with another value that an exporter or a kernel might take by mistake.
OTHER_ATTRIBUTES = {
    ("BatchNormalization", "epsilon"): 1e-3,
    ("LayerNormalization", "epsilon"): 1e-3,
    ("LeakyRelu", "alpha"): 0.2,
    ("HardSigmoid", "alpha"): 0.18,
    ("Gemm", "beta"): 0.5,
    ("Resize", "mode"): "linear",
    ("Resize", "coordinate_transformation_mode"): "align_corners",
    ("Pad", "mode"): "edge",
    ("Normalizer", "norm"): "MAX",
    ("LinearClassifier", "post_transform"): "NONE",
    ("TfIdfVectorizer", "max_gram_length"): 1,
    ("TfIdfVectorizer", "max_skip_count"): 1,
    ("StringNormalizer", "case_change_action"): "NONE",
}
ACTIVATIONS = ("Relu", "LeakyRelu", "Clip", "Tanh", "Sigmoid", "HardSigmoid", "Erf", "Softmax")


def weight_changed(editor):
    """One element of one matrix or kernel."""
    name = editor.pick([name for name in used_constants(editor) if len(long_axes(editor, name)) > 1])
    weights = editor.read(name)
    index = editor.pick(range(weights.size))
    weights.flat[index] = weights.max() if weights.flat[index] < weights.mean() else weights.min()
    editor.write(name, weights)
    return f"{name}: element {index} of {list(weights.shape)}"


def weights_scaled(editor):
    name = editor.pick([name for name in used_floats(editor) if long_axes(editor, name)])
    editor.write(name, editor.read(name) * 1.01)
    return f"{name}: times 1.01"


def bias_nudged(editor):
    """One element of a bias, or of another vector."""
    name = editor.pick([name for name in used_floats(editor) if len(long_axes(editor, name)) == 1])
    vector = editor.read(name)
    index = editor.pick(range(vector.size))
    vector.flat[index] += 0.1
    editor.write(name, vector)
    return f"{name}: element {index} plus 0.1"


def scalar_nudged(editor):
    """A quantization scale, an epsilon, a threshold or the like."""
    name = editor.pick([name for name in used_floats(editor) if not long_axes(editor, name)])
    old = editor.read(name)
    with np.errstate(over="ignore"):
        editor.write(name, old * old.dtype.type(1.1))
    return f"{name}: {old.ravel()} times 1.1"


def embedding_row_changed(editor):
    """The row is one that the real data names: a token, or a position."""
    lookups = [node for node in editor.nodes("Gather") if is_table(editor, node.input[0])]
    name = editor.pick(lookups).input[0]
    table = editor.read(name)
    integers = [value for feed in editor.real_feeds for value in feed.values() if value.dtype.kind == "i"]
    if is_position_table(name):
        rows = range(max((value.shape[-1] for value in integers if value.ndim), default=0))
    else:
        rows = sorted({int(number) for value in integers for number in value.flat if 0 <= number < len(table)})
    row = editor.pick(rows)
    table[row] = table[row - 1]
    editor.write(name, table)
    return f"{name}: row {row} of {len(table)}"


def positions_shifted(editor):
    node = pick_position_lookup(editor)
    editor.insert_before(node, 1, "Add", 1)
    return label(node)


def positions_capped(editor):
    node = pick_position_lookup(editor)
    last = editor.pick((4, 8, 16, 32, 64))
    # Before opset 12, Min takes no integers.
    editor.insert_before(node, 1, "Cast", to=TensorProto.FLOAT)
    editor.insert_before(node, 1, "Min", np.float32(last))
    editor.insert_before(node, 1, "Cast", to=TensorProto.INT64)
    return f"{label(node)}: at {last}"


def activation_bounded(editor):
    """What goes into an activation is cut off, as a Relu6 or a saturating kernel would."""
    node = editor.pick(editor.nodes(*ACTIVATIONS))
    op_type, bound = editor.pick((("Min", 6), ("Min", 3), ("Max", -3), ("Max", -6)))
    editor.insert_before(node, 0, op_type, np.float32(bound))
    return f"{label(node)}: at {bound}"


def op_swapped(editor):
    node = editor.pick(editor.nodes(*SWAPS))
    description = f"{label(node)}: to {SWAPS[node.op_type]}"
    node.op_type = SWAPS[node.op_type]
    return description


def node_dropped(editor):
    node = editor.pick(editor.nodes("Relu", "LeakyRelu", "Clip", "Tanh", "Add", "Mul", "Scaler", "Normalizer"))
    description = label(node)
    node.op_type, node.domain = "Identity", ""
    del node.input[1:]
    del node.attribute[:]
    return description


def attribute_changed(editor):
    found = [(node, name) for op_type, name in OTHER_ATTRIBUTES for node in editor.nodes(op_type)]
    node, name = editor.pick([(node, name) for node, name in found if attribute_of(node, name) is not None])
    set_attribute(node, name, OTHER_ATTRIBUTES[node.op_type, name])
    return f"{label(node)}: {name} to {OTHER_ATTRIBUTES[node.op_type, name]}"


def branch_changed(editor):
    """Another mutation, inside one branch of an If."""
    node = editor.pick([node for node in editor.model.graph.node if node.op_type == "If"])
    branch = editor.pick(node.attribute)
    editor.graphs = list(graphs_in(branch.g))
    mutate = editor.pick((op_swapped, node_dropped, activation_bounded, scalar_nudged))
    return f"{branch.name} of {label(node)}, {mutate.__name__}: {mutate(editor)}"


def pick_position_lookup(editor):
    lookups = [node for node in editor.nodes("Gather") if is_table(editor, node.input[0])]
    return editor.pick([node for node in lookups if is_position_table(node.input[0])])


def is_table(editor, name):
    return name in editor.constants and len(long_axes(editor, name)) == len(editor.constants[name].dims) == 2


def is_position_table(name):
    return "position" in name or "wpe" in name


def used_constants(editor, types=(TensorProto.FLOAT, TensorProto.INT8, TensorProto.UINT8)):
    names = sorted({name for node in editor.nodes() for name in node.input if name in editor.constants})
    tensors = {name: editor.constants[name] for name in names}
    return [name for name, tensor in tensors.items() if tensor.data_type in types and math.prod(tensor.dims)]


def used_floats(editor):
    return used_constants(editor, (TensorProto.FLOAT,))


def long_axes(editor, name):
    return [size for size in editor.constants[name].dims if size > 1]

"""Mutations of the ai.onnx.ml ops: trees, linear models, encoders and vocabularies. Each says what it changed."""

from mutations.editor import attribute_of, label

TREES = ("TreeEnsembleClassifier", "TreeEnsembleRegressor")
OTHER_SIDE_ON_EQUAL = {b"BRANCH_LEQ": b"BRANCH_LT", b"BRANCH_LT": b"BRANCH_LEQ", b"BRANCH_GT": b"BRANCH_GTE"}


def threshold_moved(editor):
    trees, split, where = pick_split(editor)
    thresholds = attribute_of(trees, "nodes_values").floats
    old = thresholds[split]
    thresholds[split] = old * editor.pick((0.9, 0.98, 1.02, 1.1))
    return f"{where}: {old:.6g} to {thresholds[split]:.6g}"


def thresholds_tripled(editor):
    thresholds = attribute_of(editor.pick(editor.nodes(*TREES)), "nodes_values").floats
    thresholds[:] = [3 * each for each in thresholds]
    return "in every tree"


def split_feature_changed(editor):
    trees, split, where = pick_split(editor)
    features = attribute_of(trees, "nodes_featureids").ints
    features[split] = editor.pick(sorted(set(features) - {features[split]}))
    return f"{where}: to feature {features[split]}"


def split_on_equal_flipped(editor):
    trees, split, where = pick_split(editor)
    modes = attribute_of(trees, "nodes_modes").strings
    modes[split] = OTHER_SIDE_ON_EQUAL[modes[split]]
    return f"{where}: to {modes[split].decode()}"


def missing_direction_flipped(editor):
    trees, split, where = pick_split(editor)
    directions = attribute_of(trees, "nodes_missing_value_tracks_true").ints
    directions[split] = 1 - directions[split]
    return where


def leaf_changed(editor):
    trees = editor.pick(editor.nodes(*TREES))
    prefix = "class" if trees.op_type == "TreeEnsembleClassifier" else "target"
    weights = attribute_of(trees, f"{prefix}_weights").floats
    leaf = editor.pick([index for index, weight in enumerate(weights) if weight])
    weights[leaf] *= 1.5
    tree, node = (attribute_of(trees, f"{prefix}_{ids}").ints[leaf] for ids in ("treeids", "nodeids"))
    return f"tree {tree}, node {node}: times 1.5"


def coefficient_nudged(editor):
    return nudge_one_of(editor, "coefficients", "intercepts", "support_vectors", "rho", "kernel_params", "base_values")


def scaler_nudged(editor):
    return nudge_one_of(editor, "offset", "scale")


def imputed_value_nudged(editor):
    return nudge_one_of(editor, "imputed_value_floats")


def category_renamed(editor):
    """The model no longer knows one category, or one word."""
    node, entries = pick_categories(editor)
    index = editor.pick(range(len(entries)))
    old = entries[index]
    entries[index] = old + b"_" if isinstance(old, bytes) else max(entries) + 1
    return f"{label(node)}: {old!r}, entry {index}"


def categories_swapped(editor):
    node, entries = pick_categories(editor)
    first = editor.pick(range(len(entries) - 1))
    entries[first], entries[first + 1] = entries[first + 1], entries[first]
    return f"{label(node)}: {entries[first]!r} and {entries[first + 1]!r}"


def class_labels_swapped(editor):
    """Only where the label is chosen. A ZipMap keeps its keys, so the change shows only if one of the two wins."""
    found = attributes_named(editor, "classlabels_ints", "classlabels_int64s", "classlabels_strings")
    node, attribute = editor.pick([(node, attribute) for node, attribute in found if node.op_type != "ZipMap"])
    labels = attribute.ints or attribute.strings
    first = editor.pick(range(len(labels) - 1))
    labels[first], labels[first + 1] = labels[first + 1], labels[first]
    return f"{label(node)}: {labels[first]!r} and {labels[first + 1]!r}"


def pick_split(editor):
    trees = editor.pick(editor.nodes(*TREES))
    modes = attribute_of(trees, "nodes_modes").strings
    split = editor.pick([index for index, mode in enumerate(modes) if mode != b"LEAF"])
    tree, node, feature = (attribute_of(trees, f"nodes_{ids}ids").ints[split] for ids in ("tree", "node", "feature"))
    return trees, split, f"tree {tree}, node {node}, on feature {feature}"


def pick_categories(editor):
    found = attributes_named(editor, "cats_strings", "cats_int64s", "keys_strings", "keys_int64s", "pool_strings")
    node, attribute = editor.pick(found)
    return node, attribute.strings or attribute.ints


def nudge_one_of(editor, *names):
    node, attribute = editor.pick([(node, each) for node, each in attributes_named(editor, *names) if each.floats])
    index = editor.pick([index for index, value in enumerate(attribute.floats) if value])
    attribute.floats[index] *= 1.1
    return f"{label(node)}: {attribute.name}[{index}] times 1.1"


def attributes_named(editor, *names):
    return [(node, attribute) for node in editor.nodes() for attribute in node.attribute if attribute.name in names]

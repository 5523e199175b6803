"""A table of rows and `predict_proba`'s array, on a classifier in the real bindings."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

ROWS = np.array([[0.1, 2.0, -1.0], [3.0, 0.2, 0.5], [0.0, -2.0, 1.5], [1.0, 1.1, 1.2]])
PROBABILITIES = np.exp(ROWS) / np.exp(ROWS).sum(axis=1, keepdims=True)


def save_classifier(path, labels, batch):
    """As skl2onnx makes one, with an input for each column. Its labels are not in sorted order."""
    is_text = isinstance(labels[0], str)
    names = ["width__cm_", "height", "_3rd"]
    attribute = {"classlabels_strings" if is_text else "classlabels_int64s": labels}
    nodes = [
        helper.make_node("Concat", names, ["features"], axis=1),
        helper.make_node("Softmax", ["features"], ["probabilities"]),
        helper.make_node("ZipMap", ["probabilities"], ["maps"], domain="ai.onnx.ml", **attribute),
    ]
    key = TensorProto.STRING if is_text else TensorProto.INT64
    one_map = helper.make_map_type_proto(key, helper.make_tensor_type_proto(TensorProto.FLOAT, []))
    graph = helper.make_graph(
        nodes,
        "classifier",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, 1]) for name in names],
        [helper.make_value_info("maps", helper.make_sequence_type_proto(one_map))],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    return path


@pytest.mark.parametrize(("labels", "batch"), [(["dog", "cat", "ant"], None), ([7, -1, 3], 1)])
def test_predict_probas_array_is_the_expected_value_of_a_zipmap(bindings, parity, tmp_path, labels, batch):
    model = save_classifier(tmp_path / "classifier.onnx", labels, batch)
    rows = tmp_path / "rows.csv"
    lines = [f"{index};{third};{width};{height};yes" for index, (width, height, third) in enumerate(ROWS)]
    rows.write_text("\r\n".join([";3rd;width (cm);height;label", *lines]).replace(".", ","), "utf-8-sig")
    np.save(tmp_path / "right.npy", PROBABILITIES)
    np.save(tmp_path / "sorted.npy", PROBABILITIES[:, np.argsort(labels)])

    parity.check(model, load_inputs=rows, load_outputs=tmp_path / "right.npy").assert_parity()
    with pytest.raises(AssertionError, match="expected"):
        parity.check(model, load_inputs=rows, load_outputs=tmp_path / "sorted.npy").assert_parity()

"""`diff` of two versions of a model, on the real bindings, and the commands that it gives."""

import shlex
from functools import partial

import numpy as np
import onnx
import pytest
from onnx import helper

from support.in_process import call_main
from support.small_models import save_text

THRESHOLDS = (2.5, 40.0)


def save_trees(path, factor=1):
    """A classifier with one split on each of two features, whose scores go through ZipMap."""
    trees = helper.make_node(
        "TreeEnsembleClassifier",
        ["x"],
        ["label", "scores"],
        domain="ai.onnx.ml",
        nodes_treeids=[0, 0, 0, 1, 1, 1],
        nodes_nodeids=[0, 1, 2] * 2,
        nodes_featureids=[0, 0, 0, 1, 0, 0],
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"] * 2,
        nodes_values=[value for threshold in THRESHOLDS for value in (factor * threshold, 0.0, 0.0)],
        nodes_truenodeids=[1, 0, 0] * 2,
        nodes_falsenodeids=[2, 0, 0] * 2,
        class_treeids=[0, 0, 1, 1],
        class_nodeids=[1, 2, 1, 2],
        class_ids=[0, 1, 0, 2],
        class_weights=[0.3, 0.6, 0.2, 0.4],
        classlabels_int64s=[0, 1, 2],
    )
    zip_map = helper.make_node("ZipMap", ["scores"], ["maps"], domain="ai.onnx.ml", classlabels_int64s=[0, 1, 2])
    scores = helper.make_map_type_proto(onnx.TensorProto.INT64, helper.make_tensor_type_proto(1, []))
    outputs = [
        helper.make_tensor_value_info("label", onnx.TensorProto.INT64, ["N"]),
        helper.make_value_info("maps", helper.make_sequence_type_proto(scores)),
    ]
    graph = helper.make_graph([trees, zip_map], "g", [helper.make_tensor_value_info("x", 1, ["N", 2])], outputs)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=opsets), path)
    return path


@pytest.fixture
def main(bindings, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(call_main, capsys)


def follow_remedy(cli, result):
    """Runs each command that was printed, and returns the result of the last."""
    commands = [shlex.split(line)[1:] for line in result.stdout.splitlines() if line.startswith("  ort-parity ")]
    assert commands, result.stdout
    for command in commands[:-1]:
        done = cli(*command)
        assert done.status == 0, done.stdout + done.stderr
    return cli(*commands[-1])


def test_tripled_thresholds_under_another_name_are_a_regression(parity, main, cli, tmp_path):
    rows = np.float32([[1, 1], [5, 1], [5, 50], [9, 200]])
    parity.check(save_trees(tmp_path / "v1.onnx"), inputs={"x": rows}, out="the old run").assert_parity()
    save_trees(tmp_path / "it's v2.onnx", factor=3)
    assert cli("check", "--seed", "5", "it's v2.onnx", "-b", "python", "--out", "new").status == 0
    first = main("diff", "the old run", "new")
    assert (first.status, "model/v1/cpu with model/it's v2/cpu" in first.stdout) == (2, True), first.stdout
    second = follow_remedy(cli, first)
    assert (second.status, "top-1 agreement 50%, in 2 of 4 labels" in second.stdout) == (1, True), second.stdout


def test_default_inputs_show_tripled_thresholds(parity, main, cli, tmp_path):
    parity.check(save_trees(tmp_path / "v1.onnx"), out="old").assert_parity()
    parity.check(save_trees(tmp_path / "copy.onnx"), out="same").assert_parity()
    assert main("diff", "old", "same").status == 0
    parity.check(save_trees(tmp_path / "v2.onnx", factor=3), bindings=["python"], out="new")
    result = main("diff", "old", "new")
    if result.status == 2:
        result = follow_remedy(cli, result)
    assert (result.status, "Outputs that moved beyond tolerance" in result.stdout) == (1, True), result.stdout


def test_loading_the_accepted_sets_is_safe_and_rejecting_one_is_not(parity, main, tmp_path):
    # One graph, so that both get the same inputs. With the higher limit, an index of 2 or 3 is out of bounds.
    graph = """g (int64[1] index, float[4] x) => (float[1] y) {
        square = Mul (index, index)
        limit = Constant <value_ints = [%d]> ()
        place = Mod (square, limit)
        y = Gather (x, place)
    }"""
    save_text(graph % 100, tmp_path / "picky.onnx")
    save_text(graph % 4, tmp_path / "lenient.onnx")
    sets = {"val_range": {"index": (0, 3), "x": (0, 1)}, "iterations": 8}
    parity.check("picky.onnx", out="picky", **sets).assert_parity()
    parity.check("lenient.onnx", out="lenient", **sets).assert_parity()
    parity.check("lenient.onnx", load_inputs="picky", out="loaded").assert_parity()
    assert main("diff", "picky", "loaded").status == 0
    assert main("diff", "lenient", "loaded").status == 2
    mended = main("diff", "picky", "lenient")
    assert (mended.status, "Inputs that are no longer rejected" in mended.stdout) == (0, True), mended.stdout
    broken = main("diff", "lenient", "picky")
    assert (broken.status, "out of data bounds" in broken.stdout) == (1, True), broken.stdout


def test_random_ops_are_compared_under_the_old_runs_seed(parity, main, cli, tmp_path):
    noisy = "g (float[4] x) => (float[4] y) { noise = RandomNormalLike (x)\n y = %s }"
    save_text(noisy % "Add (x, noise)", tmp_path / "v1.onnx")
    save_text(noisy % "Add (noise, x)", tmp_path / "v2.onnx")
    parity.check("v1.onnx", seed=7, out="old").assert_parity()
    parity.check("v2.onnx", load_inputs="old", bindings=["python"], out="new")
    first = main("diff", "old", "new")
    assert (first.status, "the seed 7 in the old run, and 1 in the new" in first.stdout) == (2, True), first.stdout
    second = follow_remedy(cli, first)
    assert (second.status, "What changed in the setup (1)\n  the model: v1" in second.stdout) == (0, True), (
        second.stdout
    )


def test_a_suites_models_are_run_again_on_their_own_old_inputs(parity, main, cli, tmp_path):
    save_trees(tmp_path / "trees.onnx")
    save_text("g (float[4] x) => (float[4] y) { y = Neg (x) }", tmp_path / "neg.onnx")
    for out, seed in (("old", 1), ("new", 2)):
        tables = [f'[[model]]\npath = "{name}.onnx"\nseed = {seed}\n' for name in ("trees", "neg")]
        shared = 'bindings = ["python"]\nsession_options = { enable_mem_pattern = false }\natol = 1e-7\n'
        (tmp_path / "suite.toml").write_text(shared + "".join(tables))
        parity.run("suite.toml", out=out)
    result = follow_remedy(cli, main("diff", "old", "new"))
    assert (result.status, "over 2 checks in both" in result.stdout) == (0, True), result.stdout
    assert "What changed in the setup" not in result.stdout

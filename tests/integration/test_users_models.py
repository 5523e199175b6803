"""`check` on users' models: their tensors, generated ones, and the way from a symptom to its cause."""

import os
import subprocess
import sys

import numpy as np
import pytest

from ort_parity import Parity
from ort_parity.core.graph import Graph, case, node
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import TensorType
from ort_parity.models import carrying, containers, layers
from ort_parity.models.samples import ordinary
from support import BINDINGS, fault_case, fault_node, save, unary_case

X = np.arange(6, dtype=np.float32).reshape(2, 3) - 2


def deep(fault, where):
    """The fault lies between standard nodes of one shape, whose buffers ONNX Runtime hands on."""
    nodes = [
        node("Neg", "x", "a"),
        node("Abs", "a", "b"),
        node("Sqrt", "b", "c"),
        fault_node(fault, where, "c", "d"),
        node("Neg", "d", "e"),
        node("Add", "e e", "y"),
    ]
    return case(nodes, {"x": X}, {"y": X})


@pytest.fixture
def check(parity, bindings, tmp_path):
    return lambda model, **options: parity.check(save(model, tmp_path / "m.onnx"), **options)


def test_loaded_outputs_are_the_expected_outputs(cli, bindings, tmp_path):
    model = save(unary_case(), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "right.npy", np.maximum(X, 0))
    np.savez(tmp_path / "near.npz", y=np.maximum(X, 0) + np.float32(0.01))
    np.savez(tmp_path / "misnamed.npz", yy=X)
    checking = ("check", model, "--load-inputs", "x.npy", "--load-outputs")
    assert cli(*checking, "right.npy").check["verdict"] == "match"
    result = cli(*checking, "near.npz")
    assert (result.status, result.check["verdict"]) == (1, "wrong")
    assert cli(*checking, "near.npz", "--atol", "y:0.011").status == 0
    cli(*checking, "misnamed.npz").assert_refused(2, "no output 'yy'", "Did you mean 'y'")
    cli(*checking, "right.npy", "right.npy").assert_refused(2, "one set of outputs for each")
    cli(*checking, "right.npy", "--atol", "z:1").assert_refused(2, "no output 'z'")
    cli(*checking, "right.npy", "--save-outputs", "right.npy").assert_refused(2, "would overwrite")
    np.save(tmp_path / "x.npy", X.T)
    cli(*checking, "right.npy").assert_refused(2, "[3, 2] does not fit")


def test_a_tolerance_for_one_output_covers_no_other(check, faults):
    model = case(
        [fault_node("one-bit", "java"), fault_node("one-bit", "java", outputs="z")], {"x": X}, {"y": X, "z": X}
    )
    (finding,) = check(model, libraries=faults, atol={"y": 1e-6}).report.checks
    assert (finding.verdict, [each.name for each in finding.differences]) == ("differ", ["(iteration 0) z"])
    (finding,) = check(model, libraries=faults, atol=1e-6).report.checks
    assert (finding.verdict, finding.bits_equal) == ("match", False)


@pytest.mark.parametrize("suffix", [".json", ""])
def test_polygraphy_reads_our_files_and_we_read_its(cli, bindings, tmp_path, suffix):
    def polygraphy(*arguments):
        command = [
            sys.executable,
            "-c",
            "import sys, polygraphy.tools as t; sys.exit(t.main())",
            "run",
            model,
            "--onnxrt",
        ]
        env = {**os.environ, "PYTHONPATH": bindings["python"].settings["site"], "ORT_DISABLE_TELEMETRY": "1"}
        return subprocess.run([*command, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)

    model = save(layers.two_in_three_out(), tmp_path / "m.onnx")
    assert (
        cli(
            "check", model, "--iterations", "2", "--save-inputs", f"in{suffix}", "--save-outputs", f"out{suffix}"
        ).status
        == 0
    )
    theirs = polygraphy("--load-inputs", f"in{suffix}", "--load-outputs", f"out{suffix}")
    assert (theirs.returncode, "java" in theirs.stdout) == (0, True), theirs.stdout + theirs.stderr
    assert (
        polygraphy("--iters", "2", "--save-inputs", f"in2{suffix}", "--save-outputs", f"out2{suffix}").returncode == 0
    )
    assert cli("check", model, "--load-inputs", f"in2{suffix}", "--load-outputs", f"out2{suffix}").status == 0
    assert (
        cli("check", model, "--load-inputs", f"in{suffix}", "--load-outputs", f"out2{suffix}").check["verdict"]
        == "wrong"
    )


@pytest.mark.parametrize(
    ("model", "outcomes"),
    [
        (layers.dense(external_data=True), ["ok"] * 3),
        (layers.dense(overridable=True), ["ok"] * 3),
        (containers.optional_in(filled=True), ["ok"] * 3),
        (containers.maps_out("string"), ["ok"] * 3),
        (carrying.identity(ordinary("bfloat16", ())), ["ok"] * 3),
        (containers.sequence_in("float32"), ["ok", "unsupported", "ok"]),
        (containers.map_in("string", "float32"), ["ok", "unsupported", "ok"]),
        (containers.optional_out(filled=False), ["ok", "crash", "crash"]),
    ],
)
def test_generated_inputs_suit_each_kind_of_model(check, model, outcomes):
    (finding,) = check(model).report.checks
    assert [finding.bindings[name].outcome for name in BINDINGS] == outcomes
    assert (finding.verdict, bool(finding.explanation)) == (
        ("match", False) if set(outcomes) == {"ok"} else ("differ", True)
    )


def test_strings_that_java_corrupts_differ_with_the_known_cause(check, op_library):
    (finding,) = check(carrying.arriving(ordinary("string", (2,))), libraries=op_library.path()).report.checks
    assert (finding.verdict, finding.departing) == ("differ", ["java"])
    assert "modified UTF-8" in finding.explanation


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        (unary_case("Sqrt"), ["--val-range", "[-2,-1]"]),
        (unary_case(shape=(0, 3)), []),
        (case(node("Gather", "x at", "y"), {"x": X, "at": np.array([0])}, {"y": X[:1]}), ["--val-range", "at:[5,9]"]),
    ],
)
def test_generated_inputs_that_prove_nothing(cli, bindings, tmp_path, model, arguments):
    result = cli("check", save(model, tmp_path / "m.onnx"), *arguments)
    assert (result.status, result.check["verdict"], result.report["parity"]) == (2, "not-run", False)
    assert "--load-inputs" in result.stdout


def test_a_model_of_over_2_gb(cli, bindings, tmp_path):
    rows, columns = 34_000, 16_384
    place = [{"key": "location", "value": "weights.bin"}]
    table = {
        "name": "table",
        "dims": [rows, columns],
        "data_type": 1,
        "data_location": pb.TensorProto.EXTERNAL,
        "external_data": place,
    }
    types = {"at": TensorType("int64", (2,))}, {"y": TensorType("float32", (2, columns))}
    save(
        Graph([node("Gather", "table at", "y")], *types, extra={"graph": {"initializer": [table]}}), tmp_path / "m.onnx"
    )
    last_row = np.arange(columns, dtype=np.float32)
    with (tmp_path / "weights.bin").open("wb") as sparse_file:
        sparse_file.seek(4 * (rows - 1) * columns)
        sparse_file.write(last_row.tobytes())
    np.save(tmp_path / "y.npy", np.stack([last_row] * 2))
    result = cli(
        "check", "m.onnx", "--val-range", f"[{rows - 1},{rows - 1}]", "--load-outputs", "y.npy", "--onnx-outputs", "*"
    )
    assert (result.status, result.check["verdict"]) == (0, "match"), result.stdout


def test_exposing_names_the_first_node_that_differs(check, faults):
    (finding,) = check(deep("plus-one", "dotnet"), libraries=faults, onnx_outputs="*").report.checks
    assert "the first node to differ is Fault_3 (Fault)" in finding.summary
    assert [each.name for each in finding.differences] == [f"(iteration 0) {name}" for name in "dey"]


def test_it_says_when_exposing_made_the_difference_vanish(check, faults):
    (finding,) = check(deep("first-session", "java"), libraries=faults, onnx_outputs="*").report.checks
    assert finding.verdict == "differ"
    assert "made the difference vanish" in finding.summary


def test_exposing_leaves_out_what_a_binding_could_not_read(check):
    assert check(carrying.used_inside("float8_e5m2"), onnx_outputs="*")


@pytest.mark.parametrize("model", [fault_case("unwritten", " ".join(BINDINGS)), deep("unwritten", " ".join(BINDINGS))])
def test_an_output_left_unwritten_is_caught(check, faults, model):
    (finding,) = check(model, libraries=faults).report.checks
    assert finding.verdict in ("differ", "unstable")


def test_a_library_rebuilt_at_the_same_path_is_loaded_afresh(bindings, faults, op_library, tmp_path):
    library, model = tmp_path / "lib.so", save(fault_case("none", ""), tmp_path / "m.onnx")
    with Parity(out=tmp_path / "runs") as parity:
        library.write_bytes(faults.read_bytes())
        assert parity.check(model, libraries=library)
        library.unlink()
        library.write_bytes(op_library.path().read_bytes())
        assert parity.check(model, libraries=library).verdicts == {"model/m/cpu": "wrong"}

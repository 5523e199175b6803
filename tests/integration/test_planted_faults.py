"""Each kind of fault, planted in a real op library and run in the real bindings."""

from dataclasses import replace

import numpy as np
import pytest

from ort_parity.catalogue.building import inference
from ort_parity.core.check import Check, outputs
from ort_parity.core.graph import node
from ort_parity.core.steps import OpenSession, Run
from support import BINDINGS, ROOT, fault_case, fault_node, register_step, save, unary_case

EVERYWHERE = " ".join(BINDINGS)


@pytest.fixture
def check_fault(cli, faults, tmp_path):
    def check_fault(fault, bindings, *arguments):
        return cli("check", save(fault_case(fault, bindings), tmp_path / "m.onnx"), "--library", faults, *arguments)

    return check_fault


def test_the_library_matches_with_no_fault_planted(check_fault):
    result = check_fault("none", EVERYWHERE)
    assert (result.status, result.check["verdict"], result.check["bits_equal"]) == (0, "match", True)
    assert result.report["parity"]


@pytest.mark.parametrize("binding", BINDINGS)
def test_one_bit_off_in_one_binding(check_fault, binding):
    result = check_fault("one-bit", binding)
    assert (result.status, result.check["verdict"], result.check["departing"]) == (1, "differ", [binding])
    (difference,) = result.check["differences"]
    assert (difference["name"], difference["differing"], difference["elements"]) == ("(iteration 0) y", 1, 6)
    assert 0 < difference["max_absolute_error"] <= difference["passing_atol"] < 1e-6
    (sample,) = difference["samples"]
    values = {name: np.float32(text).view(np.uint32) for name, text in sample["values"].items()}
    assert sample["index"] == [1, 2]
    assert {values[binding] ^ values[other] for other in BINDINGS if other != binding} == {1}
    assert "1 of 6 elements" in result.stdout
    assert sample["values"][binding] in result.stdout


@pytest.mark.parametrize("binding", BINDINGS)
@pytest.mark.parametrize(("fault", "words"), [("crash", "was killed by SIG"), ("exit-zero", "exited with status 0")])
def test_a_process_that_dies_in_mid_check(check_fault, fault, words, binding):
    result = check_fault(fault, binding)
    assert (result.status, result.check["verdict"]) == (1, "differ")
    assert result.outcomes == {name: "crash" if name == binding else "ok" for name in BINDINGS}
    assert result.check["bindings"][binding]["stage"] == "run"
    assert words in result.check["summary"]


def test_a_crash_leaves_nothing_in_the_working_folder(check_fault, tmp_path):
    result = check_fault("crash", EVERYWHERE)
    assert (result.status, result.check["verdict"]) == (1, "wrong")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.onnx", "parity-run"]


def test_a_crash_is_seen_though_a_forked_child_holds_the_channel(check_fault):
    assert check_fault("fork-and-crash", "python", "-b", "python").outcomes == {"python": "crash"}


def test_a_hang(check_fault):
    result = check_fault("hang", "dotnet", "--timeout", "4")
    assert (result.status, result.check["verdict"]) == (1, "differ")
    assert result.outcomes == {"python": "ok", "java": "ok", "dotnet": "timeout"}


@pytest.mark.parametrize("where", ["java", EVERYWHERE])
def test_output_that_changes_from_run_to_run(check_fault, where):
    result = check_fault("random", where)
    assert (result.status, result.check["verdict"]) == (1, "unstable")


def test_all_three_agreeing_on_a_wrong_answer(run, faults):
    report = run(inference("ops/planted", fault_case("plus-one", EVERYWHERE), register_step(faults)))
    (finding,) = report.checks
    assert (report.exit_status, finding.verdict) == (1, "wrong")
    assert finding.differences[0].samples[0].values == {**dict.fromkeys(BINDINGS, "2.0"), "expected": "1.0"}


def test_all_three_refusing_the_model(cli, bindings, tmp_path):
    result = cli("check", save(fault_case("none", ""), tmp_path / "m.onnx"))
    assert (result.status, result.check["verdict"]) == (1, "wrong")
    assert set(result.outcomes.values()) == {"error"}
    assert "not a registered function/op" in result.check["summary"]


def test_one_binding_refusing(check_fault):
    result = check_fault("refuse", "java")
    assert (result.status, result.check["verdict"], result.check["bindings"]["java"]["code"]) == (1, "differ", "FAIL")


def test_a_model_that_one_binding_cannot_carry(cli, bindings, tmp_path):
    result = cli("check", save(unary_case("Identity", "uint32"), tmp_path / "m.onnx"))
    assert (result.status, result.check["verdict"]) == (1, "differ")
    assert result.outcomes == {"python": "ok", "java": "unsupported", "dotnet": "ok"}
    assert "Cast" in result.check["explanation"]


def test_a_flood_of_output_changes_nothing(check_fault):
    result = check_fault("flood", EVERYWHERE)
    assert (result.status, result.check["verdict"]) == (0, "match")
    assert "xxx" not in result.stdout + result.stderr
    logs = list((result.folder / "logs").iterdir())
    assert len(logs) == 3
    assert all(b"bytes left out" in log.read_bytes() and log.stat().st_size < 70_000 for log in logs)


def test_the_next_check_runs_after_a_crash_or_a_hang(run, faults):
    order = ["crash", "none", "hang", "none", "exit-zero", "none"]
    checks = [
        inference(f"ops/{index}", fault_case(fault, EVERYWHERE), register_step(faults))
        for index, fault in enumerate(order)
    ]
    assert [finding.verdict for finding in run(*checks, timeout=4).checks] == ["wrong", "match"] * 3


def test_a_crash_at_exit_is_reported_apart_from_the_checks(check_fault):
    result = check_fault("crash-at-exit", "java")
    assert (result.status, result.check["verdict"], result.report["parity"]) == (1, "match", False)
    assert [fault["binding"] for fault in result.report["exit_faults"]] == ["java"]


@pytest.mark.parametrize("binding", BINDINGS)
def test_an_op_that_writes_to_its_input_in_one_binding(check_fault, binding):
    result = check_fault("scribble", binding)
    assert (result.status, result.check["verdict"], result.check["departing"]) == (1, "differ", [binding])
    assert f"in {binding}, an op wrote to its input x" in result.check["summary"]


def test_an_op_that_writes_to_its_input_fails_with_no_other_binding_to_compare(check_fault):
    result = check_fault("scribble", "java", "-b", "java")
    assert (result.status, result.check["verdict"]) == (1, "wrong")


@pytest.mark.parametrize(("where", "verdict"), [("java", "differ"), (EVERYWHERE, "wrong"), ("nowhere", "match")])
def test_an_op_that_writes_to_a_weight_or_an_inner_tensor(cli, faults, tmp_path, where, verdict):
    case = fault_case("none", "")
    nodes = [
        node("Relu", "x", "inner"),
        fault_node("scribble", where, "inner", "a"),
        fault_node("scribble", where, "w", "b"),
        node("Add", "a b", "y"),
    ]
    model = replace(case.model, nodes=nodes, initializers={"w": case.inputs["x"]}, external_data=True)
    result = cli("check", save(model, tmp_path / "m.onnx"), "--library", faults)
    assert result.check["verdict"] == verdict
    assert ("wrote to its input inner, w" in result.check["summary"]) == (verdict != "match")


@pytest.mark.parametrize("size", [6, 100_000])
def test_an_op_that_writes_to_its_input_affects_no_other_run(run, faults, size):
    case = fault_case("scribble", EVERYWHERE, (size,))
    steps = (register_step(faults), OpenSession(case.model), Run(case.inputs, label="0:"), Run(case.inputs, label="1:"))
    expect = outputs({"0:y": case.outputs["y"], "1:y": case.outputs["y"]})
    (finding,) = run(Check("ops/scribble", steps, expect)).checks
    assert (finding.verdict, finding.departing, finding.differences) == ("wrong", list(BINDINGS), [])
    assert "wrote to its input x" in finding.summary


def test_a_library_that_needs_python_differs(cli, compile_library, bindings, tmp_path):
    library = compile_library(ROOT / "tests/support/planted_faults.cc", "-DNEEDS_PYTHON")
    result = cli("check", save(fault_case("none", ""), tmp_path / "m.onnx"), "--library", library)
    assert (result.status, result.check["verdict"]) == (1, "differ")
    assert result.outcomes == {"python": "ok", "java": "error", "dotnet": "error"}
    assert "Py_IsInitialized" in result.check["summary"]

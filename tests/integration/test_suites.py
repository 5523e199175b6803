"""suite.toml, the Python API and the pytest plugin."""

import json
import sys

import numpy as np
import pytest

from ort_parity import InputError, Parity
from ort_parity.models import layers
from support import fault_case, run_cli, save, unary_case

SUITE = """
ort_versions = ["1.29.0"]
session_options = { intra_op_num_threads = 1, session.disable_prepacking = true }

[[model]]
path = "models/dense.onnx"
input_shapes.x = [5, 3]

[[model]]
name = "planted"
path = "models/fault.onnx"
libraries = "{library}"
"""
KNOWN = """
[[difference]]
id = "planted"
binding = "java"
reason = "It was planted."
expect = [{ checks = ["model/planted/cpu"], outcome = "error", code = "FAIL", fragment = "planted refusal" }]
"""
TESTS = """
def test_agrees(parity):
    assert parity.check("project/models/dense.onnx")

def test_differs(parity):
    parity.check("project/models/fault.onnx", libraries={library!r}).assert_parity()

def test_differs_plainly(parity):
    assert parity.check("project/models/fault.onnx", libraries={library!r})
"""
# With no library of the user's, a worker outlives each run, so only closing the Parity can show that it has died.
PASSING_TESTS = """
import signal, psutil, pytest

def test_runs(parity):
    assert parity.check("m.onnx").verdicts == {"model/m/cpu": "recorded"}
    (worker,) = (child for child in psutil.Process().children() if "ort_parity.execute.worker" in child.cmdline())
    worker.send_signal(signal.SIGABRT)

@pytest.mark.xfail
def test_last():
    assert False
"""


@pytest.fixture
def suite(tmp_path, faults):
    save(layers.dense(), tmp_path / "project/models/dense.onnx")
    save(fault_case("refuse", "java"), tmp_path / "project/models/fault.onnx")
    (path := tmp_path / "project/suite.toml").write_text(SUITE.replace("{library}", str(faults)))
    return path


def pytest_in(folder, *arguments):
    return run_cli(folder, "-q", "-p", "no:cacheprovider", *arguments, command=[sys.executable, "-m", "pytest"])


def test_a_suite_runs_from_anywhere(cli, suite):
    assert cli("list", suite).stdout.splitlines() == ["model/dense/cpu", "model/planted/cpu"]
    result = cli("run", "project/suite.toml")
    assert (result.status, result.verdicts) == (1, {"model/dense/cpu": "match", "model/planted/cpu": "differ"})
    assert cli("run", suite, "-k", "dense", "-b", "python,java").outcomes == {"python": "ok", "java": "ok"}
    suite.write_text(suite.read_text() + KNOWN)
    assert cli("run", suite).verdicts["model/planted/cpu"] == "known"


def test_a_suite_runs_each_of_its_versions(cli, suite, require_versions):
    require_versions({"": "1.20.1", "java": "1.20.0"})
    versions = '"1.29.0", { python = "1.20.1", java = "1.20.0", dotnet = "1.20.1" }'
    suite.write_text(suite.read_text().replace('"1.29.0"', versions))
    for result in (cli("run", suite, "-k", "dense"), cli("report", "parity-run", "--out", "again")):
        verdicts = {each["release"]: each["verdict"] for each in result.report["checks"]}
        assert verdicts == {"1.29.0": "match", "1.20.0 with 1.20.1": "match"}


def test_a_suite_saves_each_models_values(cli, suite):
    suite.write_text(
        suite.read_text().replace("input_shapes.x", 'save_inputs = "in.json"\nsave_outputs = "out"\ninput_shapes.x')
    )
    # The second run replaces what the first saved.
    assert [cli("run", suite, "-k", "dense", "-b", "python").status for _ in range(2)] == [0, 0]
    loading = ("--load-inputs", "project/in.json", "--load-outputs", "project/out")
    assert cli("check", "project/models/dense.onnx", "-b", "python", *loading).check["verdict"] == "match"


def test_the_api(bindings, tmp_path):
    model, x = save(unary_case(), tmp_path / "m.onnx"), np.array([[1, -2, 3]] * 2, np.float32)
    with Parity(out=tmp_path / "runs") as parity:
        right = parity.check(model, inputs={"x": x}, expected={"y": np.maximum(x, 0)})
        wrong = parity.check(model, inputs=[{"x": -x}], expected=[{"y": x.tolist()}])
        with pytest.raises(InputError, match="no input 'z'"):
            parity.check(model, inputs={"z": x})
    assert (bool(right), bool(wrong), wrong.verdicts) == (True, False, {"model/m/cpu": "wrong"})
    assert right.outputs("java")["y"].tolist() == [[1, 0, 3]] * 2
    with pytest.raises(AssertionError, match="WRONG"):
        wrong.assert_parity()
    with Parity(bindings="python", out=tmp_path / "runs") as alone:
        assert not alone.check(model)


def test_a_result_gives_only_its_own_outputs(bindings, tmp_path):
    model, x = save(unary_case(), tmp_path / "m.onnx"), np.ones((2, 3), np.float32)
    with Parity(bindings="python", out=tmp_path) as first, Parity(bindings="python", out=tmp_path) as second:
        results = [first.check(model, inputs={"x": x}), second.check(model, inputs={"x": 2 * x})]
        assert [result.outputs("python")["y"].max() for result in results] == [1, 2]
        assert first.check(model, out=results[0].folder).outputs("python")
        with pytest.raises(InputError, match="has since been replaced"):
            results[0].outputs("python")
        with pytest.raises(InputError, match="seed"):
            first.check(model, out=results[1].folder, seed="1")
    assert json.loads((results[1].folder / "report.json").read_text())["exit_status"] == 2


@pytest.mark.parametrize("arguments", [[], ["-n", "1"]])
def test_a_worker_that_crashes_at_exit_fails_the_session(bindings, tmp_path, arguments):
    save(unary_case(), tmp_path / "m.onnx")
    (tmp_path / "test_mine.py").write_text(PASSING_TESTS)
    result = pytest_in(tmp_path, "--parity-bindings", "python", *arguments)
    assert (result.status, "1 passed, 1 xfailed" in result.stdout) == (1, True), result.stdout
    assert "ort-parity, at exit" in result.stdout
    assert "SIGABRT" in result.stdout


@pytest.mark.parametrize("arguments", [[], ["-n", "2"]])
def test_the_plugin_runs_fixtures_and_suites(suite, faults, tmp_path, arguments):
    (tmp_path / "test_mine.py").write_text(TESTS.format(library=str(faults)))
    result = pytest_in(tmp_path, *arguments)
    assert "3 failed, 2 passed" in result.stdout, result.stdout
    assert "FAILED project/suite.toml::model/planted/cpu" in result.stdout
    assert result.stdout.count("planted refusal") >= 3


def test_the_plugin_costs_other_projects_nothing(tmp_path):
    (tmp_path / "suite.toml").write_text("another = 'tool'")
    (tmp_path / "test_mine.py").write_text(
        "import sys\n"
        "def test_little_is_loaded():\n"
        "    loaded = {name for name in sys.modules if name.startswith(('ort_parity.', 'msgspec', 'rich'))}\n"
        "    assert loaded - {'ort_parity.core', 'ort_parity.core.git_lfs'} == "
        "{'ort_parity.errors', 'ort_parity.pytest_plugin'}\n"
    )
    assert "1 passed" in pytest_in(tmp_path).stdout

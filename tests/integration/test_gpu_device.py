"""The checks that need a device. With no GPU, they run on ONNX Runtime's real CUDA provider over a simulated one."""

from pathlib import Path

import numpy as np
import pytest

from ort_parity.catalogue.building import on_gpu
from ort_parity.catalogue.families import bundled_checks
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.graph import case, custom, node
from ort_parity.core.steps import Describe
from ort_parity.errors import MachineError
from ort_parity.execute.pool import WorkerPool
from ort_parity.host.nvidia import find_gpu
from ort_parity.models import arithmetic, gpu_ops
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library
from support import BINDINGS, ROOT, save, unary_case
from support.gpu import simulated_cuda, simulated_op_library


@pytest.fixture(scope="module")
def device(gpu_packages, provisioned):
    """The environment that gives a GPU, and the op library that runs on it."""
    try:
        find_gpu()
    except MachineError:
        libraries = provisioned(simulated_cuda, [Path(launch.native) for launch in gpu_packages.values()])
        return {"LD_LIBRARY_PATH": str(libraries)}, provisioned(simulated_op_library)
    return {}, provisioned(build_op_library, Cache(), cuda=True)


@pytest.fixture
def simulation(device):
    return device[0] or pytest.skip("only the simulated device can be made to do this")


@pytest.fixture
def run_on_device(device, monkeypatch, tmp_path):
    def run_on_device(*checks):
        for name, value in device[0].items():
            monkeypatch.setenv(name, value)
        with WorkerPool() as pool:
            return run_checks(checks, [Settings(tmp_path / "run", library=device[1])], pool, Progress()).report

    return run_on_device


@pytest.fixture
def check(cli, device, tmp_path):
    def check(case, *arguments, env=None):
        model = save(case, tmp_path / "m.onnx")
        return cli("check", model, "-p", "cuda", "--library", device[1].path(), *arguments, env=device[0] | (env or {}))

    return check


def test_the_bundled_cuda_checks_pass(run_on_device, device):
    checks = [check for check in bundled_checks(["cuda"]) if check.terms.platform == "gpu"]
    if device[0]:
        checks = [check for check in checks if check.id != "session/standard-ops/cuda"]
    report = run_on_device(*checks)
    assert report.exit_status == 0, [each.summary for each in report.checks if each.verdict != "match"]
    assert report.counts["match"] > 50
    (row,) = (row for row in report.options if row.key == "enable_cudnn")
    assert [row.bindings[binding].in_effect for binding in BINDINGS] == ["0", "1", "1"]


def test_an_op_on_the_wrong_stream_is_caught(run_on_device):
    (finding,) = run_on_device(on_gpu("ops/planted", gpu_ops.after_slow_producer(wrong_stream=True))).checks
    assert finding.verdict in ("wrong", "differ", "unstable")


def test_an_unexpected_copy_is_caught(run_on_device):
    planted = on_gpu("memory/planted", gpu_ops.host_scale("cuda-node"), ops=["CustomOpOne", "HostScale"])
    (finding,) = run_on_device(planted).checks
    assert finding.verdict == "wrong"
    assert "MemcpyToHost" in finding.summary


def test_a_check_with_no_profile_is_no_match(run_on_device):
    check = on_gpu("ops/planted", arithmetic.custom_op_one())
    check.steps.remove(Describe("placement"))
    assert run_on_device(check).counts == {"wrong": 1}


def test_a_custom_op_left_on_the_cpu_fails_unless_allowed(check):
    result = check(arithmetic.one_then_two())
    assert (result.status, result.check["verdict"]) == (1, "wrong")
    assert "--allow-cpu CustomOpTwo" in result.check["summary"]
    result = check(arithmetic.one_then_two(), "--allow-cpu", "CustomOpTwo")
    assert (result.status, result.check["verdict"]) == (0, "match")
    assert "1 node on cuda; left on the CPU: CustomOpTwo_1" in result.stdout


def test_a_provider_that_took_no_node_is_no_match(check):
    result = check(arithmetic.custom_op_two(np.ones(3)), "--allow-cpu", "CustomOpTwo")
    assert (result.status, result.check["verdict"]) == (1, "wrong")
    assert "cuda took no node" in result.check["summary"]


def test_an_option_that_only_python_keeps_is_a_difference(check):
    result = check(arithmetic.custom_op_one(), "--provider-option", "tunable_op_enable=1")
    assert (result.status, result.check["verdict"]) == (1, "differ")
    assert "python reads back 1, dotnet reads back 0" in result.check["summary"]


def test_bindings_that_place_nodes_differently_differ(check, compile_library):
    library = compile_library(ROOT / "tests/support/planted_placement.cc")
    x = np.ones(3, np.float32)
    nodes = [custom("CustomOpOne", "x x", "sum"), node("Nothing", "sum", "y", "test.placement")]
    result = check(case(nodes, {"x": x}, {"sum": x, "y": x[:0]}), "--library", library, "--allow-cpu", "Nothing")
    assert (result.status, result.check["verdict"], result.check["departing"]) == (1, "differ", ["java"])
    assert "Nothing_1 on cpu" in result.check["summary"]


def test_a_driver_that_is_too_old_stops_only_the_builds_that_need_a_newer_one(check, simulation):
    result = check(arithmetic.custom_op_one(), "-b", "python,java", env={"OLD_DRIVER": "1"})
    assert (result.status, result.outcomes) == (3, {"python": "not-run", "java": "ok"})
    assert "needs CUDA 13" in result.stdout


def test_without_tensorrts_libraries_the_status_is_3(cli, simulation, tmp_path):
    model = save(unary_case(), tmp_path / "m.onnx")
    cli("check", model, "-p", "tensorrt", env=simulation).assert_refused(3, "libnvinfer", "LD_LIBRARY_PATH")

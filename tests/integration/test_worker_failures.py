"""Failures in a real worker that are ort-parity's or the machine's, and so must never become a verdict."""

import json
import struct
import traceback

import pytest

from ort_parity.catalogue.building import inference
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.check import Check, failure
from ort_parity.core.steps import OpenSession, Run, SetOption
from ort_parity.core.values.data import Array
from ort_parity.errors import InternalError, MachineError
from ort_parity.execute.pool import WorkerPool
from ort_parity.models.carrying import identity
from support import BINDINGS, fault_case, register_step, unary_case

SOUND = inference("ops/sound", unary_case())


@pytest.fixture
def run_in(bindings, tmp_path):
    """Runs one check in one binding, on a pool of the test's own."""
    with WorkerPool() as pool:

        def run_in(binding, check, **settings):
            return run_checks([check], [Settings(tmp_path / "run", [binding], **settings)], pool, Progress()).report

        yield run_in


@pytest.fixture
def plant_in_workers(tmp_path, monkeypatch):
    """Has each new worker run some code as it starts."""

    def plant(code):
        (tmp_path / "site/planted-1.dist-info").mkdir(parents=True)
        (tmp_path / "site/sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return plant


def assert_nothing_recorded(folder):
    assert json.loads((folder / "run.json").read_text())["seal"] is None
    assert (folder / "observations.jsonl").read_text() == ""


@pytest.mark.parametrize("binding", BINDINGS)
def test_calling_a_binding_wrongly_is_not_the_refusal_that_a_check_expects(run_in, tmp_path, binding):
    check = Check("errors/planted", [SetOption("intra_op_num_threads", "many")], failure("open", None))
    with pytest.raises(InternalError, match=r"TypeError|ValueError") as raised:
        run_in(binding, check)
    assert "in set_option" in "".join(traceback.format_exception(raised.value))
    assert_nothing_recorded(tmp_path / "run")


@pytest.mark.parametrize("binding", ["java", "dotnet"])
def test_an_exception_in_our_own_java_or_csharp_is_ours(run_in, binding):
    def text_of_length(length):
        return Array("string", (1,), memoryview(struct.pack("<q", length)))

    case = identity(text_of_length(0))
    steps = [OpenSession(case.model), Run(dict.fromkeys(case.inputs, text_of_length(-1)))]
    with pytest.raises(InternalError, match=r"NegativeArraySize|ArgumentOutOfRange"):
        run_in(binding, Check("errors/planted", steps, failure("run", None)))


def test_our_own_exception_at_exit_is_not_a_crash_at_exit(run_in, plant_in_workers):
    plant_in_workers("import sys; sys.exit = lambda status: 1 / 0")
    with pytest.raises(InternalError, match="ZeroDivisionError"):
        run_in("python", SOUND)


def test_our_own_failure_to_allocate_is_the_machines(run_in, plant_in_workers):
    plant_in_workers("import gc; gc.freeze = lambda: bytearray(1 << 60)")
    with pytest.raises(MachineError, match="memory"):
        run_in("python", SOUND)


def test_running_out_of_files_is_no_verdict(run_in, faults, tmp_path):
    with pytest.raises(MachineError, match="ulimit -n"):
        run_in("python", inference("ops/planted", fault_case("no-files", "python"), register_step(faults)))
    assert_nothing_recorded(tmp_path / "run")


@pytest.mark.parametrize(
    ("fault", "where", "verdict", "status"),
    [
        ("no-memory", "java", "differ", 1),
        ("warn-and-crash", "java", "differ", 1),
        ("no-memory", " ".join(BINDINGS), "not-run", 3),
    ],
)
def test_words_about_memory_do_not_clear_one_binding_or_cost_another_check(run, faults, fault, where, verdict, status):
    report = run(inference("ops/planted", fault_case(fault, where), register_step(faults)), SOUND)
    assert ([finding.verdict for finding in report.checks], report.exit_status) == ([verdict, "match"], status)


def test_a_kill_for_memory_is_no_crash_and_the_pool_goes_on(run_in, faults, monkeypatch):
    # A test cannot have the kernel kill for memory, so only its count of such kills is made up.
    with monkeypatch.context() as patch, pytest.raises(MachineError, match="killed a worker"):
        patch.setattr("ort_parity.host.limits.out_of_memory_kills", lambda: 1 << 60)
        run_in("python", inference("ops/planted", fault_case("kill-at-run", "python"), register_step(faults)))
    assert run_in("python", SOUND).passed


def test_stray_modules_and_a_huge_timeout_change_nothing(run_in, tmp_path, monkeypatch):
    for name in ("numpy", "onnx", "onnxruntime", "msgspec", "queue"):
        (tmp_path / f"{name}.py").write_text("raise RuntimeError('a stray module was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert run_in("python", SOUND, timeout=1e30).counts == {"match": 1}


def test_a_bug_in_the_python_package_is_what_the_binding_did(run_in, plant_in_workers):
    plant_in_workers(
        "import gc, sys\n"
        "gc.freeze = lambda: setattr(sys.modules['onnxruntime'].InferenceSession,"
        " '_create_inference_session', lambda *_, **__: None)"
    )
    (finding,) = run_in("python", SOUND).checks
    assert (finding.verdict, "AttributeError" in finding.summary) == ("wrong", True)


def test_a_jvm_that_cannot_start_gives_away_no_secret_of_its_options(run_in, monkeypatch):
    padding = " ".join(f"-Dsetting.number{index}=value" for index in range(20))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"{padding} -Ddb.url=jdbc:oracle:thin:scott/TigerSecr3t@db -Xmx1k")
    (gap,) = run_in("java", SOUND).gaps
    assert ("unset JAVA_TOOL_OPTIONS" in gap, "TigerSecr3t" in gap) == (True, False)


def test_a_binding_that_could_not_start_is_tried_again_in_the_next_run(run_in, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xmx1k")
    assert run_in("java", SOUND).exit_status == 3
    monkeypatch.delenv("JAVA_TOOL_OPTIONS")
    assert run_in("java", SOUND).passed

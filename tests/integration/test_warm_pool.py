"""A pool that stays warm gives the answers that new workers would, as files change and as workers exit."""

import json
import shutil
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.values.arrays import as_plain
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError
from ort_parity.execute.pool import WorkerPool
from ort_parity.store.extracting import outputs_of
from ort_parity.suites.model_checks import model_checks
from ort_parity.suites.spec import ModelSpec
from support import BINDINGS, ROOT, fault_case, save, unary_case

ONES = {"x": np.ones((2, 3), np.float32)}


@pytest.fixture
def own_pool(bindings):
    with WorkerPool(keep_warm=True) as pool:
        yield pool


@pytest.fixture
def check(own_pool, tmp_path):
    """Checks a model as the API does."""

    def check(model, *libraries, bindings=("python",), inputs=ONES, progress=None, packages=None, **spec):
        checks = model_checks(ModelSpec(model, libraries, load_inputs=[inputs], **spec))
        settings = Settings(tmp_path / "run", bindings, packages or wanted_packages({}, {}))
        return run_checks(checks, [settings], own_pool, progress or Progress())

    return check


@pytest.fixture
def faulty(tmp_path):
    return lambda fault, where="python": save(fault_case(fault, where), tmp_path / f"{fault}.onnx")


@pytest.fixture
def unloading(compile_library, bindings):
    """The same ops as `faults`, in a library that leaves nothing behind when it is closed."""
    return compile_library(ROOT / "tests/support/planted_faults.cc", "-fno-gnu-unique")


def children():
    return {child.pid for child in psutil.Process().children()}


def test_a_crash_at_exit_fails_every_call_that_causes_it(check, own_pool, faulty, faults):
    model = faulty("crash-at-exit", "java dotnet")
    for _ in range(2):
        report, _ = check(model, faults, bindings=BINDINGS)
        assert (report.passed, sorted(fault.binding for fault in report.exit_faults)) == (False, ["dotnet", "java"])
    assert own_pool.finish() == []


def test_workers_stay_warm_with_no_library_and_once_one_has_exited_cleanly(check, faulty, unloading, tmp_path):
    plain = save(unary_case(), tmp_path / "plain.onnx")
    check(plain)
    first = children()
    check(plain)
    assert children() == first

    check(faulty("none"), unloading)
    second = children()
    assert second != first
    check(faulty("none"), unloading, inputs={"x": 2 * ONES["x"]})
    assert children() == second


def test_a_crash_at_exit_that_only_some_inputs_cause_fails_the_call_that_gave_them(check, own_pool, faulty, faults):
    model = faulty("crash-at-exit-if-negative")
    assert check(model, faults).report.exit_status == 0
    (fault,) = check(model, faults, inputs={"x": -ONES["x"]}).report.exit_faults
    assert "SIGABRT" in fault.message
    assert own_pool.finish() == []


def test_a_worker_that_dies_between_calls_is_not_the_next_checks_crash(check, own_pool, tmp_path):
    others, model = children(), save(unary_case(), tmp_path / "first.onnx")
    check(model)
    (worker,) = map(psutil.Process, children() - others)
    worker.kill()
    while worker.status() != psutil.STATUS_ZOMBIE or worker.num_threads() > 1:
        time.sleep(0.01)
    report, _ = check(shutil.copy(model, tmp_path / "second.onnx"))
    assert (report.exit_status, report.counts) == (0, {"recorded": 1})
    (sentence,) = own_pool.finish()
    assert "model/first/cpu" in sentence


def test_workers_that_hang_at_exit_are_waited_for_side_by_side(check, own_pool, tmp_path, monkeypatch):
    others = children()
    check(save(unary_case(), tmp_path / "m.onnx"), bindings=["python", "java"])
    for worker in children() - others:
        psutil.Process(worker).suspend()
    monkeypatch.setattr("ort_parity.execute.pool.EXIT_SECONDS", 4)
    started = time.monotonic()
    sentences = own_pool.finish()
    assert time.monotonic() - started < 8
    assert sorted((sentence.split()[1], "hung" in sentence) for sentence in sentences) == [
        ("Java", True),
        ("Python", True),
    ]


def test_finishing_is_safe_before_any_worker_is_ready(own_pool):
    own_pool.warm_up(wanted_packages({}, {}), "cpu")
    assert own_pool.finish() == []


@pytest.mark.parametrize("in_place", [False, True], ids=["replaced", "overwritten"])
def test_a_rebuilt_dependency_is_loaded_afresh(check, own_pool, compile_library, faulty, tmp_path, in_place):
    source = ROOT / "tests/support/planted_dependency.cc"
    builds = [compile_library(source, f"-DOFFSET={offset}", "-Wl,-soname,libdependency.so") for offset in (0, 5)]
    linking = ("-DNEEDS_DEPENDENCY", str(builds[0]), "-Wl,-rpath,$ORIGIN,-z,nodelete")
    library = Path(shutil.copy(compile_library(ROOT / "tests/support/planted_faults.cc", *linking), tmp_path))
    dependency, model = tmp_path / "libdependency.so", faulty("none")

    def first_output_and_fingerprint():
        report, (run,) = check(model, library)
        (stored,) = run.checks.values()
        assert (report.exit_status, stored.terms.dependencies) == (0, {dependency.name: digest_of_file(dependency)})
        return as_plain(outputs_of(run, stored)["python"][0]["y"])[0, 0], stored.fingerprint

    shutil.copy(builds[0], dependency)
    # The second call leaves a warm worker that holds the first build.
    first_output_and_fingerprint()
    output, fingerprint = first_output_and_fingerprint()
    if not in_place:
        dependency.unlink()
    shutil.copy(builds[1], dependency)
    assert (output, first_output_and_fingerprint()) == (1, (6, fingerprint))
    assert own_pool.finish() == []


@pytest.fixture
def opening_library(compile_library, tmp_path):
    """An op library that opens libopened.so, beside it, for itself."""
    sources = ROOT / "tests/support/planted_faults.cc", str(ROOT / "tests/support/planted_opening.cc")
    return Path(
        shutil.copy(compile_library(*sources, "-DNEEDS_DEPENDENCY", "-fno-gnu-unique", "-Wl,-rpath,$ORIGIN"), tmp_path)
    )


@pytest.mark.parametrize("how", ["replaced", "overwritten", "relinked"])
def test_a_rebuilt_library_that_the_op_opens_is_loaded_afresh(
    check, own_pool, compile_library, opening_library, faulty, tmp_path, how
):
    builds = [compile_library(ROOT / "tests/support/planted_dependency.cc", f"-DOFFSET={offset}") for offset in (0, 5)]
    opened, model = tmp_path / "libopened.so", faulty("none")
    bindings = BINDINGS if how == "replaced" else ["python"]

    def install(build):
        if how != "overwritten":
            opened.unlink(missing_ok=True)
        if how == "relinked":
            opened.symlink_to(build)
        else:
            shutil.copy(build, opened)

    def first_outputs():
        report, (run,) = check(model, opening_library, bindings=bindings)
        (stored,) = run.checks.values()
        assert report.exit_status == 0
        return {as_plain(outputs[0]["y"])[0, 0] for outputs in outputs_of(run, stored).values()}

    install(builds[0])
    assert [first_outputs(), first_outputs()] == [{1}, {1}]
    install(builds[1])
    assert first_outputs() == {6}
    assert own_pool.finish() == []


def test_a_rebuilt_library_that_the_op_opens_has_its_exit_watched_again(
    check, compile_library, opening_library, faulty, tmp_path
):
    source, opened, model = ROOT / "tests/support/planted_dependency.cc", tmp_path / "libopened.so", faulty("none")
    shutil.copy(compile_library(source, "-DOFFSET=0"), opened)
    assert check(model, opening_library).report.exit_status == 0
    shutil.copy(compile_library(source, "-include", "cstdlib", "-DOFFSET=std::atexit(std::abort)"), opened)
    (fault,) = check(model, opening_library).report.exit_faults
    assert "SIGABRT" in fault.message


def test_a_run_from_before_such_a_library_was_rebuilt_is_not_gathered(
    cli, compile_library, opening_library, faulty, tmp_path
):
    source, opened = ROOT / "tests/support/planted_dependency.cc", tmp_path / "libopened.so"
    (tmp_path / "suite.toml").write_text(f'[[model]]\npath = "{faulty("none")}"\nlibraries = ["{opening_library}"]\n')

    def gather(binding):
        return cli("run", "suite.toml", "-b", binding, "--gather", "parity").stdout

    shutil.copy(compile_library(source, "-DOFFSET=0"), opened)
    gather("dotnet")
    assert "Parity: 1 match" in gather("python")
    shutil.copy(compile_library(source, "-DOFFSET=5"), opened)
    assert f"Left out parity/dotnet: it is stale, being from another build of {opened}" in gather("python")
    cli("report", "parity/dotnet", "parity/python", "--out", "both").assert_refused(2, f"different builds of {opened}")


def test_a_rebuilt_native_build_is_loaded_afresh(check, bindings, tmp_path):
    (tmp_path / "native").mkdir()
    native = Path(shutil.copy(Path(bindings["java"].native, "libonnxruntime.so"), tmp_path / "native"))
    model, packages = save(unary_case(), tmp_path / "m.onnx"), wanted_packages({}, {}, native.parent)
    for _ in range(2):
        _, (run,) = check(model, bindings=["java"], packages=packages)
        assert run.header.runtimes[0].identity.native_digest == digest_of_file(native)
        with native.open("ab") as file:
            file.write(b"rebuilt")


@pytest.mark.parametrize("victim", ["model", "library"])
def test_a_file_that_is_replaced_and_put_back_in_mid_run(check, faulty, faults, tmp_path, victim):
    files = {"model": faulty("none"), "library": Path(shutil.copy(faults, tmp_path))}

    class Meddler(Progress):
        def update(self, task, state="", done=0, total=0):
            if done:
                files[victim].rename(tmp_path / "aside").rename(files[victim])

    with pytest.raises(InputError, match=f"{files[victim].name} changed during the run"):
        check(*files.values(), progress=Meddler())
    assert json.loads((tmp_path / "run/run.json").read_text())["seal"] is None
    assert check(*files.values()).report.exit_status == 0


def test_our_own_links_to_external_data_are_no_change(check, tmp_path):
    import onnx

    weights = onnx.numpy_helper.from_array(ONES["x"], "w")
    proto = onnx.load(save(unary_case(), tmp_path / "m.onnx"))
    proto.graph.initializer.append(weights)
    proto.graph.node[0].input[0] = "sum"
    proto.graph.node.insert(0, onnx.helper.make_node("Add", ["x", "w"], ["sum"]))
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    # The first links the data into the run folder, the second unlinks and links it, and the third only unlinks it.
    for exposed in (["sum"], ["sum"], []):
        assert check(tmp_path / "m.onnx", onnx_outputs=exposed).report.exit_status == 0

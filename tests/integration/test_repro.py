"""`repro` writes programs that build and run with no part of ort-parity."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import pytest

from ort_parity.core.files import EXTERNAL_DATA_FOLDER_KEY
from ort_parity.core.graph import Node, case, node
from ort_parity.core.values.arrays import from_numpy
from ort_parity.dotnet.toolchain import DOTNET_ENV
from ort_parity.java.toolchain import find_maven
from ort_parity.models import environment, layers
from ort_parity.provision.cache import Cache
from support import BINDINGS, ROOT, fault_case, fault_node, save
from support.plain.batch import SOURCES
from support.run_folders import forge

AWKWARD = 'x"); \\u0022 \n `${é}` */'
X = np.arange(6, dtype=np.float32).reshape(2, 3)
OUTPUT = re.compile(r" = (\w+\[.*?\]) \(.*\) sha256 (\w+)")
SOURCE_SUFFIXES = (".py", ".java", ".cs", ".xml", ".csproj")


@pytest.fixture
def toolchain_env(bindings):
    """An environment in which `python`, `mvn` and `dotnet` are the ones that the bindings were set up with."""
    java_home = Path(bindings["java"].settings["jvm"]).parents[2]
    dotnet_root = bindings["dotnet"].settings["root"]
    search_path = [Path(sys.executable).parent, find_maven(Cache()).parent, dotnet_root, os.environ["PATH"]]
    return {
        **os.environ,
        **DOTNET_ENV,
        "PATH": os.pathsep.join(map(str, search_path)),
        "PYTHONPATH": bindings["python"].settings["site"],
        "JAVA_HOME": str(java_home),
        "DOTNET_ROOT": dotnet_root,
        "ORT_DISABLE_TELEMETRY": "1",
        # Or build servers would outlive the test.
        "MSBUILDDISABLENODEREUSE": "1",
        "UseSharedCompilation": "false",
    }


@pytest.fixture
def programs(toolchain_env):
    """Runs the README's own commands. Returns, by binding, each exit status, and each output's type and digest."""

    def programs(folder):
        sources = [path for path in folder.rglob("*") if path.suffix in SOURCE_SUFFIXES]
        assert not any(re.search("ort.?parity", path.read_text(), re.IGNORECASE) for path in sources)
        *preparations, last_block = re.findall(r"```sh\n(.*?)\n```", (folder / "README.md").read_text(), re.DOTALL)
        commands = [line for line in last_block.splitlines() if not line.startswith("pip install")]
        written = [binding for binding in BINDINGS if (folder / binding).exists()]
        results = {}
        for binding, command in zip(written, commands, strict=True):
            script = "\n".join([*preparations, command])
            done = subprocess.run(script, shell=True, cwd=folder, env=toolchain_env, capture_output=True, text=True)
            assert "ONNX Runtime 1.29.0" in done.stdout, done.stdout + done.stderr
            results[binding] = (done.returncode, OUTPUT.findall(done.stdout))
            programs.printed[binding] = done.stdout
        return results

    programs.printed = {}
    return programs


def chain(fault, where):
    """Seven nodes in a row, with external data, whose fifth has the fault in these bindings."""
    names = [AWKWARD, *"abcdefy"]
    nodes = [Node("Neg", [source], [target]) for source, target in pairwise(names)]
    nodes[4] = fault_node(fault, where, "d", "e")
    nodes[1] = node("Add", "a bias", "b")
    return case(nodes, {AWKWARD: X}, {"y": X}, initializers={"bias": from_numpy(X)}, external_data=True)


def ops_in(folder):
    return [kept.op_type for kept in onnx.load(next((folder / "model").glob("*.onnx"))).graph.node]


def test_a_wrong_value_is_cut_down_to_its_node(cli, faults, programs, tmp_path):
    assert cli("check", save(chain("plus-one", "java"), tmp_path / "m.onnx"), "--library", faults).status == 1
    onnx.load(tmp_path / "m.onnx")  # It refuses external data that has been given a hard link.
    assert "1 of its 7 nodes" in cli("repro", "parity-run", "model/m/cpu", "--out", "bug").stdout
    assert ops_in(tmp_path / "bug") == ["Fault"]
    results = programs(tmp_path / "bug")
    assert results["python"] == results["dotnet"] != results["java"]
    assert [status for status, _ in results.values()] == [0, 0, 0]


def test_someone_elses_crash_is_cut_down_once_its_files_are_named(cli, faults, tmp_path):
    model = save(chain("crash", "dotnet"), tmp_path / "m.onnx")
    cli("check", model, "--library", faults)
    forge(tmp_path / "parity-run", "checks.0.signature", "0" * 64)
    cli("repro", "parity-run", "m/", "--out", "bug").assert_refused(2, "--model FILE --library FILE")
    assert cli("repro", "parity-run", "m/", "--out", "bug", "--model", model, "--library", faults).status == 0
    assert ops_in(tmp_path / "bug") == ["Fault"]


def test_a_cut_model_keeps_each_bindings_library_options_and_route(cli, faults, tmp_path):
    javas_library = shutil.copy(faults, tmp_path / "libjava.so")
    with javas_library.open("ab") as file:
        file.write(b"another digest")
    flags = [f"--library=python={faults}", f"--library=dotnet={faults}", f"--library=java={javas_library}"]
    flags += ["--session-option=java:test.key=1", "--route=preallocated"]
    nodes = [node("Neg", "x", "a"), fault_node("plus-one", "java", "a", "b"), node("Neg", "b", "y")]
    assert cli("check", save(case(nodes, {"x": X}, {"y": X}), tmp_path / "m.onnx"), *flags).status == 1
    assert "1 of its 3 nodes" in cli("repro", "parity-run", "model/m/cpu", "--out", "bug").stdout
    sources = {binding: (tmp_path / "bug" / path).read_text() for binding, path in SOURCES.items()}
    for own_words in ("libjava.so", "test.key"):
        assert [binding for binding, source in sources.items() if own_words in source] == ["java"]
    assert all("buffers" in source for source in sources.values())


def test_a_model_is_cut_down_in_the_locale_that_it_ran_in(cli, bindings, tmp_path):
    hard_swish = environment.hard_swish()
    nodes = [node("Neg", "x", "a"), node("HardSwish", "a", "b"), node("Neg", "b", "y")]
    model = save(case(nodes, hard_swish.inputs, hard_swish.outputs), tmp_path / "m.onnx")
    assert cli("check", model, "--locale", "de_DE.UTF-8").status == 1
    assert cli("repro", "parity-run", "model/m/cpu", "--out", "bug").status == 0
    assert ops_in(tmp_path / "bug") == ["HardSwish"]
    assert "LC_ALL=de_DE.UTF-8 mvn" in (tmp_path / "bug/README.md").read_text()


def test_a_whole_model_keeps_its_names_options_and_weights(cli, faults, programs, tmp_path):
    options = ["optimization_level=basic", "intra_op_num_threads=1", f"test.key={AWKWARD}"]
    flags = [f"--session-option={option}" for option in options]
    model = save(chain("none", ""), tmp_path / "a model.onnx")
    assert cli("check", model, "--library", faults, "--iterations=2", *flags).status == 0
    assert cli("repro", "parity-run", "model", "--out", "bug").status == 0
    model.unlink()
    results = programs(tmp_path / "bug")
    assert results["python"] == results["java"] == results["dotnet"]
    # In each iteration: the output, the two copies of the op's input, and the output on poisoned memory.
    assert (results["python"][0], len(results["python"][1])) == (0, 8)


def test_the_readme_makes_the_locale_and_runs_in_it(cli, bindings, programs, tmp_path):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the README's localedef command needs glibc's locale sources")
    cli("run", "-k", "decimal-comma/hard-swish")
    cli("repro", "parity-run", "hard-swish", "--out", "bug")
    results = programs(tmp_path / "bug")
    assert results["python"] == results["dotnet"] != results["java"]
    assert "y = float[5] (-0.0, -0.0, 0.0, 0.0, 0.0) sha256" in programs.printed["java"]
    ((_, digest),) = results["python"][1]
    assert digest in (tmp_path / "bug/README.md").read_text()


def test_the_readme_preloads_a_library_that_is_registered_by_its_function(cli, op_library, programs, tmp_path):
    cli("run", "-k", "register/by-function")
    cli("repro", "parity-run", "by-function", "--out", "a bug")
    ((status, outputs),) = programs(tmp_path / "a bug").values()
    assert (status, len(outputs)) == (0, 1)


def test_an_error_ends_a_program_with_its_stage_and_status(cli, op_library, programs, tmp_path):
    cli("run", "-k", "errors/status/2-")
    cli("repro", "parity-run", "errors", "--out", "bug")
    assert list(programs(tmp_path / "bug").values()) == [(1, [])] * 3
    statuses = [
        re.search(r"^error at run: status (\w+), ", text, re.MULTILINE)[1] for text in programs.printed.values()
    ]
    assert statuses == ["InvalidArgument", "ORT_INVALID_ARGUMENT", "InvalidArgument"]


def test_a_library_from_a_wheel_comes_with_the_libraries_that_it_finds_there(cli, compile_library, bindings, tmp_path):
    support = ROOT / "tests/support"
    dependency = compile_library(support / "planted_dependency.cc", "-DOFFSET=0", "-Wl,-soname,libdependency.so")
    linking = ("-DNEEDS_DEPENDENCY", str(dependency), "-Wl,-rpath,$ORIGIN/../ops.libs")
    with zipfile.ZipFile(tmp_path / "ops.whl", "w") as wheel:
        wheel.write(compile_library(support / "planted_faults.cc", *linking), "ops/libops.so")
        wheel.write(dependency, "ops.libs/libdependency.so")
    model = save(fault_case("none", ""), tmp_path / "modèle.onnx")
    id = cli("check", model, "--library", "ops.whl", "-b", "python", "--route", "bytes").check["id"]
    assert cli("repro", "parity-run", id, "--library", "ops.whl", "--out", "bug").status == 0
    env = os.environ | {"PYTHONPATH": bindings["python"].settings["site"]}
    printed = subprocess.check_output([sys.executable, "python/repro.py"], cwd=tmp_path / "bug", env=env, text=True)
    assert "y = float[2, 3]" in printed
    assert (tmp_path / "bug/model/model.onnx").is_file()


def test_a_model_from_bytes_finds_its_external_data_in_the_report(cli, bindings, tmp_path):
    model = save(layers.dense(external_data=True), tmp_path / "own/m.onnx")
    option = f"--session-option={EXTERNAL_DATA_FOLDER_KEY}={model.parent}"
    id = cli("check", model, option, "-b", "python", "--route", "bytes").check["id"]
    assert cli("repro", "parity-run", id, "--out", "bug").status == 0
    model.with_name("weights.bin").unlink()
    env = os.environ | {"PYTHONPATH": bindings["python"].settings["site"]}
    printed = subprocess.check_output([sys.executable, "python/repro.py"], cwd=tmp_path / "bug", env=env, text=True)
    assert "y = float[" in printed

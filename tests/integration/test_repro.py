"""`repro` writes programs that build and run with no part of ort-parity."""

import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import pytest

from ort_parity.core.graph import Node, case, node
from ort_parity.core.values.arrays import from_numpy
from ort_parity.dotnet.toolchain import DOTNET_ENV
from ort_parity.java.toolchain import find_maven
from ort_parity.provision.cache import Cache
from support import BINDINGS, fault_node, save
from support.run_folders import forge

AWKWARD = 'x"); \\u0022 \n `${é}` */'
X = np.arange(6, dtype=np.float32).reshape(2, 3)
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
    """Runs the README's own commands. Returns, by binding, the exit status and the line for each output."""

    def programs(folder):
        sources = [path for path in folder.rglob("*") if path.suffix in SOURCE_SUFFIXES]
        assert not any(re.search("ort.?parity", path.read_text(), re.IGNORECASE) for path in sources)
        shell_block = re.search(r"```sh\n(.*?)\n```", (folder / "README.md").read_text(), re.DOTALL)
        _install, *commands = shell_block[1].splitlines()
        results = {}
        for binding, command in zip(BINDINGS, commands, strict=True):
            done = subprocess.run(command, shell=True, cwd=folder, env=toolchain_env, capture_output=True, text=True)
            assert "ONNX Runtime 1.29.0" in done.stdout, done.stdout + done.stderr
            results[binding] = (done.returncode, re.findall(r"shape .* sha256 \w+", done.stdout))
        return results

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


def test_a_whole_model_keeps_its_names_options_and_weights(cli, faults, programs, tmp_path):
    options = ["optimization_level=basic", "intra_op_num_threads=1", f"test.key={AWKWARD}"]
    flags = [f"--session-option={option}" for option in options]
    model = save(chain("none", ""), tmp_path / "a model.onnx")
    assert cli("check", model, "--library", faults, "--iterations=2", *flags).status == 0
    assert cli("repro", "parity-run", "model", "--out", "bug").status == 0
    model.unlink()
    results = programs(tmp_path / "bug")
    assert results["python"] == results["java"] == results["dotnet"]
    assert (results["python"][0], len(results["python"][1])) == (0, 4)


def test_bundled_checks(cli, op_library, programs, tmp_path):
    cli("run", "-k", "types/string/in/emoji", "-k", "options-closed-before-run")
    cli("repro", "parity-run", "emoji", "--out", "emoji")
    results = programs(tmp_path / "emoji")
    assert results["python"] == results["dotnet"] != results["java"]
    assert results["python"][1][0].split()[-1] in (tmp_path / "emoji/README.md").read_text()
    cli("repro", "parity-run", "lifetime", "--out", "closing")
    assert [status != 0 for status, _ in programs(tmp_path / "closing").values()] == [False, True, False]

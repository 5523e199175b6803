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

AWKWARD = 'x"); \\u0022 \n `${é}` */'
X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def programs(bindings):
    """Runs the README's own commands, and returns each one's exit status and its line for each output."""
    java_home, dotnet_root = Path(bindings["java"].settings["jvm"]).parents[2], bindings["dotnet"].settings["root"]
    tools = [Path(sys.executable).parent, find_maven(Cache()).parent, dotnet_root, os.environ["PATH"]]
    env = {
        **os.environ,
        **DOTNET_ENV,
        "JAVA_HOME": str(java_home),
        "DOTNET_ROOT": dotnet_root,
        "ORT_DISABLE_TELEMETRY": "1",
    }
    env |= {"PATH": ":".join(map(str, tools)), "PYTHONPATH": bindings["python"].settings["site"]}
    env |= {"MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false"}

    def programs(folder):
        sources = [path for path in folder.rglob("*.*") if path.suffix in (".py", ".java", ".cs", ".xml", ".csproj")]
        assert not any(re.search("ort.?parity", path.read_text(), re.IGNORECASE) for path in sources)
        _install, *commands = re.search(r"```sh\n(.*?)\n```", (folder / "README.md").read_text(), re.DOTALL)[
            1
        ].splitlines()
        done = [
            subprocess.run(each, shell=True, cwd=folder, env=env, capture_output=True, text=True) for each in commands
        ]
        assert all("ONNX Runtime 1.29.0" in each.stdout for each in done), [each.stdout + each.stderr for each in done]
        return {
            name: (each.returncode, re.findall(r"shape .* sha256 \w+", each.stdout))
            for name, each in zip(BINDINGS, done, strict=True)
        }

    return programs


def chain(fault, where):
    names = [AWKWARD, *"abcdefy"]
    nodes = [Node("Neg", [source], [target]) for source, target in pairwise(names)]
    nodes[4] = fault_node(fault, where, "d", "e")
    nodes[1] = node("Add", "a bias", "b")
    return case(nodes, {AWKWARD: X}, {"y": X}, initializers={"bias": from_numpy(X)}, external_data=True)


def ops_in(folder):
    return [each.op_type for each in onnx.load(next((folder / "model").glob("*.onnx"))).graph.node]


def test_a_wrong_value_is_cut_down_to_its_node(cli, faults, programs, tmp_path):
    assert cli("check", save(chain("plus-one", "java"), tmp_path / "m.onnx"), "--library", faults).status == 1
    assert "1 of its 7 nodes" in cli("repro", "parity-run", "model/m/cpu", "--out", "bug").stdout
    assert ops_in(tmp_path / "bug") == ["Fault"]
    said = programs(tmp_path / "bug")
    assert said["python"] == said["dotnet"] != said["java"]
    assert [status for status, _ in said.values()] == [0, 0, 0]


def test_a_crash_is_cut_down_too(cli, faults, tmp_path):
    cli("check", save(chain("crash", "dotnet"), tmp_path / "m.onnx"), "--library", faults)
    assert cli("repro", "parity-run", "m/", "--out", "bug").status == 0
    assert ops_in(tmp_path / "bug") == ["Fault"]


def test_a_whole_model_keeps_its_names_options_and_weights(cli, faults, programs, tmp_path):
    options = ["optimization_level=basic", "intra_op_num_threads=1", f"test.key={AWKWARD}"]
    model = save(chain("none", ""), tmp_path / "a model.onnx")
    assert (
        cli(
            "check", model, "--library", faults, "--iterations=2", *(f"--session-option={each}" for each in options)
        ).status
        == 0
    )
    assert cli("repro", "parity-run", "model", "--out", "bug").status == 0
    model.unlink()
    said = programs(tmp_path / "bug")
    assert said["python"] == said["java"] == said["dotnet"]
    assert (said["python"][0], len(said["python"][1])) == (0, 4)
    cli("repro", "parity-run", "model", "--out", "bug").assert_refused(2, "not empty")
    cli("repro", "parity-run", "model", "--out", "other").assert_refused(2, "changed or gone")
    assert not (tmp_path / "other").exists()


def test_bundled_checks(cli, op_library, programs, tmp_path):
    cli("run", "-k", "types/string/in/emoji", "-k", "options-closed-before-run", "-k", "session/async/standard-ops")
    cli("repro", "parity-run", "emoji", "--out", "emoji")
    said = programs(tmp_path / "emoji")
    assert said["python"] == said["dotnet"] != said["java"]
    assert said["python"][1][0].split()[-1] in (tmp_path / "emoji/README.md").read_text()
    cli("repro", "parity-run", "lifetime", "--out", "closing")
    assert [status != 0 for status, _ in programs(tmp_path / "closing").values()] == [False, True, False]
    cli("repro", "parity-run", "async", "--out", "async").assert_refused(2, "cannot write the Run step")

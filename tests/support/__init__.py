"""What the tests share: the command line as users call it, and small models."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ort_parity.core.graph import case, node
from ort_parity.suites.library_file import read_library

ROOT = Path(__file__).parents[2]
UPSTREAM_MODELS = ROOT.parent / "shared/upstream-models"
COMMAND = [sys.executable, "-m", "ort_parity"]
BINDINGS = ("python", "java", "dotnet")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def check(self):
        (only,) = self.report["checks"]
        return only

    @property
    def outcomes(self):
        return {binding: result["outcome"] for binding, result in self.check["bindings"].items()}

    @property
    def verdicts(self):
        return {check["id"]: check["verdict"] for check in self.report["checks"]}

    def assert_refused(self, status, *fragments):
        """One line on stderr, with no traceback."""
        assert self.status == status, self.stdout + self.stderr
        (line,) = self.stderr.splitlines()
        for fragment in fragments:
            assert fragment in line


def run_cli(cwd, *arguments, env=None, command=COMMAND):
    arguments = [str(argument) for argument in arguments]
    done = subprocess.run(
        [*command, *arguments], cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True, timeout=900
    )
    assert "Traceback" not in done.stderr, done.stderr
    out = arguments[arguments.index("--out") + 1] if "--out" in arguments else "parity-run"
    return Result(done.returncode, done.stdout, done.stderr, Path(cwd, out))


def save(model, path):
    """Writes a Graph, or a Case's, with any external data beside it."""
    (_, content), *beside = getattr(model, "model", model).files().items()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    for name, content in beside:
        path.with_name(name).write_bytes(content)
    return path


def fault_node(fault, bindings, inputs="x", outputs="y"):
    return node("Fault", inputs, outputs, "test.faults", fault=fault, **{"in": bindings})


def fault_case(fault, bindings, shape=(2, 3)):
    x = np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)
    return case(fault_node(fault, bindings), {"x": x}, {"y": x})


def unary_case(op="Relu", type="float32", shape=(2, 3), **attributes):
    x = np.ones(shape, type)
    return case(node(op, "x", "y", **attributes), {"x": x}, {"y": x})


def register_step(path):
    return read_library(path).step

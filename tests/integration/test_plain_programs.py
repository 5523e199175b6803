"""Differences that a bridge or an adapter could have caused, confirmed in plain Java and C#."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from ort_parity.core.values.arrays import from_numpy, strings
from ort_parity.dotnet.toolchain import DOTNET_ENV
from ort_parity.models import carrying, layers
from ort_parity.models.samples import ordinary
from support import ROOT, save

PLAIN = ROOT / "tests/support/plain"
EMOJI = "\U0001f600"
ENV = {**os.environ, **DOTNET_ENV, "ORT_DISABLE_TELEMETRY": "1", "LC_ALL": "C.UTF-8"}


@pytest.fixture
def models(tmp_path):
    """A folder with the models that the plain programs open by name."""
    cases = {
        "not-utf8": carrying.leaving(from_numpy(strings(b"caf\xe9"))),
        "emoji-out": carrying.leaving(from_numpy(strings(EMOJI))),
        "emoji-name": carrying.identity(ordinary("float32", (1,)), f"{EMOJI}-in"),
        "emoji-metadata": layers.dense(extra={"metadata_props": [{"key": "key", "value": EMOJI}]}),
        EMOJI: layers.dense(),
        "empty-floats": carrying.leaving(ordinary("float32", (2, 0, 3))),
        "empty-strings": carrying.leaving(ordinary("string", (2, 0, 3))),
        "rank-9-strings": carrying.leaving(ordinary("string", (1,) * 9)),
    }
    for name, case in cases.items():
        save(case, tmp_path / f"{name}.onnx")
    return tmp_path


def run_program(command, folder, env):
    """Returns the exit status, and what the program printed as `name: text` lines."""
    done = subprocess.run(command, cwd=folder, env=ENV | env, capture_output=True, text=True, errors="replace")
    return done.returncode, dict(line.split(": ", 1) for line in done.stdout.splitlines() if ": " in line)


def run_java(launch, source, folder):
    """Runs one source file on the JVM and package that the binding's worker uses."""
    settings = launch.settings
    java = Path(settings["jvm"]).parents[2] / "bin/java"
    options = [f"-Donnxruntime.native.path={settings['native']}", "-cp", f"{settings['package']}/classes.jar"]
    return run_program([java, *options, PLAIN / source], folder, launch.env)


def run_dotnet(launch, source, folder):
    """Builds one source file in place of the bridge, and runs it on the native libraries that the worker uses."""
    dotnet = Path(launch.settings["root"], "dotnet")
    shutil.copy(PLAIN / source, folder / "Bridge.cs")
    shutil.copy(ROOT / "harness/dotnet/Bridge.csproj", folder)
    properties = [
        "OutputType=Exe",
        "UseAppHost=false",
        "OrtNativePackage=Microsoft.ML.OnnxRuntime",
        "OrtVersion=1.29.0",
    ]
    build = [dotnet, "build", "--disable-build-servers", "-o", "out", *(f"-p:{each}" for each in properties)]
    subprocess.run(build, cwd=folder, env=ENV, check=True)
    for library in Path(launch.native).glob("libonnxruntime*.so"):
        (folder / "out" / library.name).unlink(missing_ok=True)
        (folder / "out" / library.name).symlink_to(library)
    return run_program([dotnet, "out/Bridge.dll"], folder, launch.env)


def test_java(bindings, models):
    _, seen = run_java(bindings["java"], "Plain.java", models)
    expected = {
        "not-utf8": "[63 61 66 e9]",
        "emoji-out": "[f0]",
        "emoji-name": "[f0",
        "emoji-metadata": "[f0]",
        "emoji-path": "ORT_NO_SUCHFILE",
        "empty-floats": "[[[], []]]",
        "empty-strings": "[String[]]",
        "rank-9-strings": "not representable in Java",
        "session-closed-twice": "IllegalStateException",
        "options-closed-twice": "IllegalStateException",
    }
    assert {name: fragment for name, fragment in expected.items() if fragment not in seen[name]} == {}, seen


def test_dotnet(bindings, models):
    status, seen = run_dotnet(bindings["dotnet"], "Plain.cs", models)
    assert seen == {"not-utf8": "fffd", "disposed-results": "0 values", "disposed-session": "1 described"}
    assert status == -signal.SIGSEGV


@pytest.mark.parametrize(("binding", "run", "suffix"), [("java", run_java, "java"), ("dotnet", run_dotnet, "cs")])
def test_provider_options_need_an_environment(gpu_packages, tmp_path, binding, run, suffix):
    _, seen = run(gpu_packages[binding], f"OptionsFirst.{suffix}", tmp_path)
    assert "Attempt to use DefaultLogger" in seen["options-first"]

"""Setting bindings up: versions, cold caches, no network, and machines with no toolchain."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from ort_parity.core.values.onnx_schema import onnx_schema
from support import BINDINGS, ROOT, run_cli, save, unary_case

MAVEN_MIRROR = """<settings><mirrors><mirror>
<id>test</id><mirrorOf>*</mirrorOf><url>{url}</url>
</mirror></mirrors></settings>"""


@pytest.fixture
def model(tmp_path):
    return save(unary_case(), tmp_path / "m.onnx")


@pytest.fixture
def no_registries(tmp_path, dead_url):
    """Each client's own mirror setting, pointing at nothing."""
    (tmp_path / "home/.m2").mkdir(parents=True)
    (tmp_path / "home/.m2/settings.xml").write_text(MAVEN_MIRROR.format(url=dead_url))
    return {
        "PIP_INDEX_URL": dead_url,
        "UV_HTTP_RETRIES": "0",
        "MAVEN_OPTS": f"-Duser.home={tmp_path / 'home'}",
        # From .NET 9 on, NuGet refuses plain HTTP before it tries to connect.
        "RestoreSources": f"{dead_url.replace('http:', 'https:')}/index.json",
        "CONDA_CHANNEL_ALIAS": dead_url,
    }


@pytest.fixture
def bare_path(tmp_path):
    """The system's commands, less every JDK, .NET SDK, build tool and compiler."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("sh", "bash", "env", "uname", "dirname", "basename", "ls", "expr", "tr", "cat", "sed", "readlink"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder), "JAVA_HOME": "", "DOTNET_ROOT": "", "CXX": ""}


@pytest.mark.parametrize("binding", BINDINGS)
def test_a_version_that_a_registry_lacks_stops_only_that_binding(cli, model, bindings, binding):
    result = cli("check", model, "--ort-version", f"{binding}=1.99.0")
    assert result.status == 3
    assert result.outcomes == {name: "not-run" if name == binding else "ok" for name in BINDINGS}
    (gap,) = result.report["gaps"]
    assert "1.99.0" in gap
    assert f"--ort-version {binding}=VERSION" in gap
    assert result.stdout.count(gap) == 1
    assert not result.report["parity"]
    assert cli("check", model, "-b", binding).status == 0


def test_no_network_on_a_cold_cache(cli, model, bindings, no_registries, tmp_path):
    cache = {"ORT_PARITY_CACHE": str(tmp_path / "cache")}
    # A release that is not the environment's own.
    result = cli("check", model, "--ort-version", "python=1.24.1", env=cache | no_registries)
    assert (result.status, result.check["verdict"]) == (3, "not-run")
    assert len(result.report["gaps"]) == 3
    assert all("cannot be reached" in gap and "needs the network" in gap for gap in result.report["gaps"])
    assert cli("check", model, "-b", "python,java", env=cache).status == 0


def test_a_warm_run_needs_no_network(cli, bindings, op_library, no_registries):
    result = cli("run", "-k", "ops/custom-op-one/cpu", env=no_registries | {"CXX": "/bin/false"})
    assert (result.status, result.stderr) == (0, "")


def test_a_machine_with_no_toolchain_and_an_awkward_cache_path(cli, bindings, bare_path, tmp_path):
    cache = tmp_path / "a cache é"
    result = cli("run", "-k", "ops/one-then-two/cpu", env=bare_path | {"ORT_PARITY_CACHE": str(cache)})
    assert result.status == 0, result.stdout + result.stderr
    assert result.check["verdict"] == "match"
    for toolchain in ("a JDK", "Maven", "the .NET SDK", "a C++ compiler"):
        assert f"fetching {toolchain} from conda-forge" in result.stderr
    shutil.rmtree(cache)


def test_versions_per_binding_are_really_loaded(cli, model, require_versions):
    require_versions({"": "1.20.1", "java": "1.20.0"})
    result = cli("check", model, "--ort-version", "1.20.1", "--ort-version", "java=1.20.0")
    loaded = {name: each["ort_version"] for name, each in result.report["bindings"].items()}
    assert loaded == {"python": "1.20.1", "java": "1.20.0", "dotnet": "1.20.1"}
    assert "1.20.1 in python and dotnet; 1.20.0 in java" in result.stdout.splitlines()[-1]


def test_the_verdict_line_names_another_installed_onnxruntime(cli, model, bindings, require_versions):
    other = require_versions({"python": "1.20.1"})["python"].settings["site"]
    result = cli("check", model, "-b", "python", env={"PYTHONPATH": other})
    assert result.report["bindings"]["python"]["ort_version"] == "1.29.0"
    assert "the installed onnxruntime is 1.20.1" in result.stdout.splitlines()[-1]


def test_the_report_names_the_native_library_that_was_loaded(cli, model, bindings):
    from ort_parity.core.values.digests import digest_of_file

    for binding in cli("check", model).report["bindings"].values():
        (loaded,) = binding["loaded"]
        assert digest_of_file(Path(loaded["native_path"])) == loaded["native_digest"]


def test_build_prints_a_library_with_one_export(cli, op_library):
    with Path(cli("build").stdout.splitlines()[-1]).open("rb") as file:
        elf = ELFFile(file)
        exports = [
            each.name for each in elf.get_section_by_name(".dynsym").iter_symbols() if each["st_shndx"] != "SHN_UNDEF"
        ]
        needed = [tag.needed for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")]
    assert exports == ["RegisterCustomOps"]
    assert not any("onnxruntime" in name for name in needed)


def test_the_wheel_holds_every_source_file_and_runs_outside_the_checkout(bindings, op_library, tmp_path):
    folders = {"harness": "", "models": "models", "customop_lib": "customop_lib"}
    for name in (*folders, "pyproject.toml", "README.md"):
        copy = shutil.copytree if name in folders else shutil.copy
        copy(ROOT / name, tmp_path / "source" / name)
    install = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        "site",
    ]
    subprocess.run([*install, "./source"], cwd=tmp_path, check=True, capture_output=True)
    for folder, inside in folders.items():
        for file in (ROOT / folder).rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts:
                assert (tmp_path / "site/ort_parity" / inside / file.relative_to(ROOT / folder)).is_file()
    shutil.rmtree(tmp_path / "source")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "import ort_parity.models as m; print(m.__file__)"]
    assert subprocess.check_output(where, env=os.environ | env, text=True).startswith(str(tmp_path))
    result = run_cli(tmp_path, "run", "-k", "ops/one-then-two/cpu", env=env)
    assert (result.status, result.stderr) == (0, "")


def test_the_controller_imports_no_binding(model, bindings, tmp_path):
    script = (
        "import sys; from ort_parity.cli.main import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'onnxruntime', 'jpype', 'pythonnet', 'clr'} & sys.modules.keys()"
    )
    assert run_cli(tmp_path, "check", model, command=[sys.executable, "-c", script]).status == 0


def test_classes_from_the_kept_schema_are_onnxs_own():
    onnx_schema()
    script = """
import pickle, sys
from ort_parity.core.values.onnx_protos import pb
assert "onnx" not in sys.modules
model = pb.ModelProto(graph={"name": "g", "input": [{"type": {"tensor_type": {"elem_type": 1}}}]})
import onnx
assert pb.ModelProto is onnx.ModelProto and isinstance(model.graph, onnx.GraphProto)
for message in (model, model.graph, model.graph.input[0].type.tensor_type):
    assert pickle.loads(pickle.dumps(message)) == message
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_stray_onnx_py_is_the_machines_fault(cli, model, tmp_path):
    (tmp_path / "onnx.py").touch()
    cli("check", model, "-b", "python", env={"PYTHONPATH": str(tmp_path)}).assert_refused(3, str(tmp_path / "onnx.py"))

"""--package: a build of one's own is what runs, even when it is rebuilt under the same version."""

import zipfile
from pathlib import Path

import pytest

from ort_parity.core.values.digests import digest_of
from support import save, unary_case
from support.packages import NUSPEC, write_zip


def files_under(folder, prefix):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {f"{prefix}{path.relative_to(folder)}": path.read_bytes() for path in files}


def rebuilt(members, native, mark):
    """Bytes after the end of an ELF file change its digest and nothing else."""
    (name,) = (name for name in members if Path(name).name.startswith(native))
    members[name] += mark
    return digest_of([members[name]])


def build_python(settings, folder, mark):
    members = files_under(Path(settings["site"], "onnxruntime"), "onnxruntime/")
    digest = rebuilt(members, "onnxruntime_pybind11_state", mark)
    info = "onnxruntime-1.29.0.dist-info"
    members[f"{info}/METADATA"] = "Metadata-Version: 2.1\nName: onnxruntime\nVersion: 1.29.0\n"
    members[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n"
    members[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*members, f"{info}/RECORD"])
    return [write_zip(folder / "onnxruntime-1.29.0-py3-none-any.whl", members)], digest


def build_java(settings, folder, mark):
    with zipfile.ZipFile(Path(settings["package"], "classes.jar")) as classes:
        members = {name: classes.read(name) for name in classes.namelist()}
    members |= files_under(Path(settings["native"]), "ai/onnxruntime/native/linux-x64/")
    digest = rebuilt(members, "libonnxruntime.so", mark)
    return [write_zip(folder / "onnxruntime-1.29.0.jar", members)], digest


def build_dotnet(settings, folder, mark):
    package, name = Path(settings["package"]), "Microsoft.ML.OnnxRuntime"
    native = {
        f"{name}.nuspec": NUSPEC.format(id=name, version="1.29.0", dependencies=""),
        "runtimes/linux-x64/native/libonnxruntime.so": (package / "libonnxruntime.so").read_bytes(),
    }
    digest = rebuilt(native, "libonnxruntime.so", mark)
    tensors = '<dependency id="System.Numerics.Tensors" version="9.0.0" />'
    managed = {
        f"{name}.Managed.nuspec": NUSPEC.format(id=f"{name}.Managed", version="1.29.0", dependencies=tensors),
        f"lib/net8.0/{name}.dll": (package / f"{name}.dll").read_bytes(),
    }
    return [write_zip(folder / "native.nupkg", native), write_zip(folder / "managed.nupkg", managed)], digest


@pytest.fixture
def check(cli, tmp_path):
    def check(binding, files):
        packages = [f"--package={binding}={file}" for file in files]
        return cli("check", save(unary_case(), tmp_path / "m.onnx"), "-b", binding, *packages)

    return check


@pytest.mark.parametrize(
    ("binding", "build"), [("python", build_python), ("java", build_java), ("dotnet", build_dotnet)]
)
def test_a_rebuilt_package_is_the_one_that_runs(check, bindings, tmp_path, binding, build):
    for mark in (b"first", b"again"):
        files, digest = build(bindings[binding].settings, tmp_path, mark)
        result = check(binding, files)
        assert (result.status, result.outcomes) == (0, {binding: "ok"}), result.stdout
        assert result.report["bindings"][binding]["loaded"][0]["native_digest"] == digest

"""`doctor`, on the real bindings and on real faulty libraries."""

import pytest

from support import BINDINGS, ROOT


def test_it_shows_what_each_binding_would_load(cli, bindings, op_library):
    result = cli("doctor", "--library", op_library.path())
    assert (result.status, "problem" in result.stdout) == (0, False)
    assert all(bindings[name].native in result.stdout for name in BINDINGS)
    assert "API 20" in result.stdout


def test_it_downloads_nothing(cli, tmp_path):
    result = cli("doctor", "-b", "java", env={"ORT_PARITY_CACHE": str(tmp_path / "cache")})
    assert (result.status, "not set up yet" in result.stdout) == (0, True)
    assert not (tmp_path / "cache").exists()


def test_it_names_a_package_that_cannot_load(cli, require_versions):
    require_versions({"dotnet": "1.24.1"})
    result = cli("doctor", "--ort-version", "dotnet=1.24.1")
    assert (result.status, "DllNotFoundException" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("no_entry_point", "does not export RegisterCustomOps"),
        ("mangled", "mangled name"),
        ("missing_dependency", "libabsent.so, which the loader cannot find"),
        ("undefined_symbol", "nothing defines DefinedElsewhere"),
        ("newer_api", "API 9999, which ONNX Runtime 1.29.0 lacks"),
    ],
)
def test_it_finds_what_stops_a_library_from_registering(cli, bindings, op_library, target, words):
    result = cli("doctor", "-b", "python", "--library", op_library.path(target))
    assert (result.status, words in result.stdout) == (2, True), result.stdout


def test_it_finds_a_link_to_onnxruntime_and_pythons_symbols(cli, bindings, compile_library):
    linking = ("-Wl,--no-as-needed", f"-L{bindings['dotnet'].native}", "-lonnxruntime")
    library = compile_library(ROOT / "tests/support/planted_faults.cc", "-DNEEDS_PYTHON", *linking)
    result = cli("doctor", "-b", "python", "--library", library)
    assert result.status == 2
    assert "links to libonnxruntime.so.1" in result.stdout
    assert "Py_IsInitialized, which only a Python process provides" in result.stdout

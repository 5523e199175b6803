"""An op library whose dependency was never fetched from Git LFS."""

import subprocess

import pytest

from ort_parity.errors import InputError
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.suites.library_file import inspect_library


def test_a_dependency_that_is_a_pointer_is_named_and_any_other_text_is_missing(provisioned, tmp_path):
    (tmp_path / "helper.cc").write_text("int help() { return 0; }")
    (tmp_path / "ops.cc").write_text('int help(); extern "C" int RegisterCustomOps() { return help(); }')
    build = [provisioned(find_compiler, Cache()).path, "-shared", "-fPIC"]
    subprocess.run([*build, "helper.cc", "-o", "libhelper.so"], cwd=tmp_path, check=True)
    subprocess.run(
        [*build, "ops.cc", "-L.", "-lhelper", "-Wl,-rpath,$ORIGIN", "-o", "ops.so"], cwd=tmp_path, check=True
    )

    (tmp_path / "libhelper.so").write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n")
    with pytest.raises(InputError, match=r"libhelper\.so is a Git LFS pointer"):
        inspect_library(tmp_path / "ops.so")
    (tmp_path / "libhelper.so").write_text("libhelper.so.1")
    assert inspect_library(tmp_path / "ops.so").missing_dependencies == (str(tmp_path / "libhelper.so"),)

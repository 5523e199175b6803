"""A C++17 compiler: the machine's if it has one, or else conda-forge's."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from ort_parity.provision import conda
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder

_PACKAGES = ("gxx_impl_linux-64 13.*", "sysroot_linux-64 2.28.*")


class Compiler(NamedTuple):
    path: Path
    # conda-forge's C++ runtime can be newer than the machine's, so what it builds carries its own.
    provisioned: bool


def find_compiler(cache: Cache) -> Compiler:
    for name in (os.environ.get("CXX"), "g++", "c++", "clang++"):
        if name and (path := shutil.which(name)) and _compiles_cpp17(path):
            return Compiler(Path(path), provisioned=False)
    prefix = cache.entry("gxx", _PACKAGES, "fetching a C++ compiler from conda-forge", _install, ["bin/*g++"])
    return Compiler(prefix / "bin/x86_64-conda-linux-gnu-g++", provisioned=True)


def _install(builder: Builder) -> None:
    conda.install(builder, "a C++ compiler", _PACKAGES, builder.out)
    # It would link everything with a run path into the cache, unquoted.
    for specs in builder.out.glob("lib/gcc/*/*/specs"):
        specs.write_bytes(re.sub(rb"%\{!static:-rpath .*\}", b"", specs.read_bytes()))


def _compiles_cpp17(compiler: str) -> bool:
    probe = [compiler, "-std=c++17", "-x", "c++", "-fsyntax-only", "-"]
    source = b"#include <optional>\nstd::optional<int> value;"
    return subprocess.run(probe, input=source, capture_output=True, check=False).returncode == 0

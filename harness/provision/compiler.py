"""A C++17 compiler: the machine's if it has one, or else conda-forge's."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from ort_parity.errors import MachineError
from ort_parity.host.shortages import raise_if_shortage, remedy_for_shortage
from ort_parity.host.target import COMPILER_PACKAGES, COMPILER_PROGRAM
from ort_parity.provision import conda
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder, variables_like

# The user's settings for their own builds. No cache key holds them, and -ffast-math would change the ops' answers.
_BUILD_VARIABLES = r"CMAKE_\w+|(C|CXX|CPP|LD|CUDA)FLAGS|CUDAARCHS|CUDAHOSTCXX|CPATH|LD_RUN_PATH|MAKEFLAGS|NINJA_\w+"


class Compiler(NamedTuple):
    """A C++17 compiler that works."""

    path: Path
    # conda-forge's C++ runtime can be newer than the machine's, so what it builds carries its own.
    provisioned: bool


def find_compiler(cache: Cache) -> Compiler:
    """The first of the machine's compilers that takes C++17. Fetches one if there is none."""
    for name in filter(None, (os.environ.get("CXX"), "g++", "c++", "clang++")):
        path = shutil.which(name)
        if path and _compiles_cpp17(path):
            return Compiler(Path(path), provisioned=False)
    prefix = cache.entry("gxx", COMPILER_PACKAGES, "fetching a C++ compiler from conda-forge", _install, ["bin/*g++"])
    return Compiler(prefix / COMPILER_PROGRAM, provisioned=True)


def build_variables() -> list[str]:
    """The variables that CMake and a compiler are to run without."""
    return variables_like(_BUILD_VARIABLES)


def _install(builder: Builder) -> None:
    conda.install(builder, "a C++ compiler", COMPILER_PACKAGES, builder.out)
    # It would link everything with a run path into the cache, unquoted.
    for specs in builder.out.glob("lib/gcc/*/*/specs"):
        specs.write_bytes(re.sub(rb"%\{!static:-rpath .*\}", b"", specs.read_bytes()))


def _compiles_cpp17(compiler: str) -> bool:
    command = [compiler, "-std=c++17", "-x", "c++", "-fsyntax-only", "-"]
    source = "#include <optional>\nstd::optional<int> value;"
    failure = f"Cannot run {compiler}"
    try:
        probe = subprocess.run(command, input=source, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise_if_shortage(error, failure)
        return False
    if probe.returncode == 0:
        return True
    # Another compiler would run short too, after a long download.
    remedy = remedy_for_shortage(probe.stderr)
    if remedy:
        raise MachineError(f"{failure} ({probe.stderr.strip().splitlines()[0]})", remedy)
    return False

"""Builds customop_lib with CMake."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import ort_parity.customop_lib
from ort_parity.core.values.digests import digest_of_tree
from ort_parity.host.target import library_file
from ort_parity.provision import conda
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import build_variables, find_compiler
from ort_parity.provision.nvcc import find_nvcc
from ort_parity.provision.tools import Builder

SOURCES = Path(ort_parity.customop_lib.__file__).parent
# The oldest supported release: a library built on its headers loads in every later one.
_HEADERS = "onnxruntime-cpp ==1.20.1 *cpu"


@dataclass(frozen=True)
class OpLibrary:
    """One build of the bundled op library, with the faulty libraries that checks of loading use."""

    folder: Path
    source_digest: str

    def path(self, target: str = "customop") -> Path:
        """The library that one of CMakeLists.txt's targets made."""
        return self.folder / library_file(target)


def source_digest() -> str:
    """Changes whenever the op library's sources do."""
    return digest_of_tree(SOURCES)


def ort_headers(cache: Cache) -> Path:
    """The folder that holds onnxruntime_c_api.h and its kin."""

    def build(builder: Builder) -> None:
        conda.install(builder, "ONNX Runtime's headers", [_HEADERS], builder.scratch / "prefix", dependencies=False)
        for header in (builder.scratch / "prefix/include/onnxruntime/core/session").glob("*.h"):
            shutil.copy(header, builder.out)

    return cache.entry("ort-headers", _HEADERS, "fetching ONNX Runtime's headers", build, ("*", "onnxruntime_c_api.h"))


def build_op_library(cache: Cache, *, cuda: bool = False, options: Mapping[str, object] | None = None) -> OpLibrary:
    """The op library, with its CUDA kernels or without, built first if need be. `options` are CMake settings."""
    sources = source_digest()

    def build(builder: Builder) -> None:
        _compile(builder, cache, options or {}, cuda=cuda)

    doing = "building the op library with its CUDA kernels" if cuda else "building the op library"
    folder = cache.entry(
        "op-library", (sources, _HEADERS, cuda, options), doing, build, ("*", library_file("customop"))
    )
    return OpLibrary(folder, sources)


def _compile(builder: Builder, cache: Cache, options: Mapping[str, object], *, cuda: bool) -> None:
    import cmake
    import ninja

    compiler = find_compiler(cache)
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_MAKE_PROGRAM": Path(ninja.BIN_DIR, "ninja"),
        "CMAKE_CXX_COMPILER": compiler.path,
        "ORT_INCLUDE_DIR": ort_headers(cache),
        "STATIC_CXX_RUNTIME": compiler.provisioned,
        **options,
    }
    remedy = "Set CXX to a working C++17 compiler."
    if cuda:
        settings["WITH_CUDA"] = True
        settings["CMAKE_CUDA_COMPILER"] = find_nvcc(cache)
        settings["CMAKE_CUDA_HOST_COMPILER"] = compiler.path
        remedy = "Set CXX to a working C++17 compiler, and CUDACXX to an nvcc that supports it."

    # A copy, since Ninja cannot quote every path that a checkout can have.
    shutil.copytree(SOURCES, builder.scratch / "source")
    program = Path(cmake.CMAKE_BIN_DIR, "cmake")
    failure = f"Cannot build the op library with {compiler.path}"
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    # Ninja chooses the number of jobs itself, from the CPUs that this process may use.
    for arguments in (["-G", "Ninja", "-S", "source", "-B", "build", *definitions], ["--build", "build"]):
        builder.run([program, *arguments], without=build_variables(), failure=failure, remedy=remedy)
    for folder in ("build", "build/fixtures"):
        for library in (builder.scratch / folder).glob(library_file("*")):
            shutil.move(library, builder.out)

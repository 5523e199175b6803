"""Builds customop_lib with CMake."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import ort_parity.customop_lib
from ort_parity.core.values.digests import digest_of_tree
from ort_parity.provision import conda
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.provision.nvcc import find_nvcc
from ort_parity.provision.tools import Builder

SOURCES = Path(ort_parity.customop_lib.__file__).parent
# The oldest supported release: a library built on its headers loads in every later one.
_HEADERS = "onnxruntime-cpp ==1.20.1 *cpu"


@dataclass(frozen=True)
class OpLibrary:
    folder: Path
    source_digest: str

    def path(self, target: str = "customop") -> Path:
        return self.folder / f"lib{target}.so"


def source_digest() -> str:
    return digest_of_tree(SOURCES)


def ort_headers(cache: Cache) -> Path:
    """The folder that holds onnxruntime_c_api.h and its kin."""

    def build(builder: Builder) -> None:
        conda.install(builder, "ONNX Runtime's headers", [_HEADERS], builder.scratch / "prefix", dependencies=False)
        for header in (builder.scratch / "prefix/include/onnxruntime/core/session").glob("*.h"):
            shutil.copy(header, builder.out)

    return cache.entry("ort-headers", _HEADERS, "fetching ONNX Runtime's headers", build)


def build_op_library(cache: Cache, *, cuda: bool = False, options: Mapping[str, object] | None = None) -> OpLibrary:
    """`options` are further CMake settings."""
    sources = source_digest()

    def build(builder: Builder) -> None:
        import cmake
        import ninja

        compiler = find_compiler(cache)
        # A copy, since Ninja cannot quote every path that a checkout can have.
        shutil.copytree(SOURCES, builder.scratch / "source")
        settings = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_MAKE_PROGRAM": Path(ninja.BIN_DIR, "ninja"),
            "CMAKE_CXX_COMPILER": compiler.path,
            "ORT_INCLUDE_DIR": ort_headers(cache),
            "STATIC_CXX_RUNTIME": compiler.provisioned,
            **(options or {}),
        }
        if cuda:
            settings |= {
                "WITH_CUDA": True,
                "CMAKE_CUDA_COMPILER": find_nvcc(cache),
                "CMAKE_CUDA_HOST_COMPILER": compiler.path,
            }
        configure = [
            "-G",
            "Ninja",
            "-S",
            "source",
            "-B",
            "build",
            *(f"-D{key}={item}" for key, item in settings.items()),
        ]
        for arguments in (configure, ["--build", "build", "-j", str(len(os.sched_getaffinity(0)))]):
            builder.run(
                [Path(cmake.CMAKE_BIN_DIR, "cmake"), *arguments],
                failure=f"Cannot build the op library with {compiler.path}",
                remedy="Set CXX to a working C++17 compiler" + ", and CUDACXX to an nvcc that supports it" * cuda + ".",
            )
        for library in [*builder.scratch.glob("build/*.so"), *builder.scratch.glob("build/fixtures/*.so")]:
            shutil.move(library, builder.out)

    doing = "building the op library" + " with its CUDA kernels" * cuda
    return OpLibrary(cache.entry("op-library", (sources, _HEADERS, cuda, options), doing, build), sources)

"""Puts another build of ONNX Runtime's native libraries under a binding's own managed part."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ort_parity.errors import InputError
from ort_parity.host.target import library_file
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder

CORE_LIBRARY = library_file("onnxruntime")


def core_library(folder: Path) -> Path:
    """ONNX Runtime's own library in a folder of native libraries. Raises InputError if there is none."""
    # A wheel has it only under its full version.
    for path in sorted(folder.glob(f"{CORE_LIBRARY}*")):
        if path.is_file() and path.suffix != ".dbg":
            return path
    raise InputError(f"There is no {CORE_LIBRARY} in {folder}", "Give --native the folder that holds it, or `wheel`.")


def libraries_of_build(folder: Path) -> dict[str, Path]:
    """ONNX Runtime's own library and its providers', each under the name that it is loaded by."""
    providers = sorted(folder.glob(library_file("onnxruntime_providers_*")))
    return {CORE_LIBRARY: core_library(folder)} | {provider.name: provider for provider in providers}


def with_native(own_files: Sequence[Path], native: Path, cache: Cache) -> Path:
    """A folder with copies of a binding's own files and links to that build's libraries, which must lie together."""
    links = libraries_of_build(native)

    def build(builder: Builder) -> None:
        for name, target in links.items():
            (builder.out / name).symlink_to(target)
        for file in own_files:
            shutil.copy(file, builder.out)

    key = (sorted(links.items()), sorted(own_files))
    return cache.entry("native", key, f"linking to the native libraries in {native}", build, needs_tools=False)

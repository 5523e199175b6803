"""Puts another build of ONNX Runtime's native libraries under a binding's own managed part."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ort_parity.errors import InputError
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder

CORE = "libonnxruntime.so"


def core_library(folder: Path) -> Path:
    """A wheel has it only under its full version."""
    if found := [path for path in sorted(folder.glob(f"{CORE}*")) if path.is_file() and not path.name.endswith(".dbg")]:
        return found[0]
    raise InputError(f"There is no {CORE} in {folder}", "Give --native the folder that holds it, or `wheel`.")


def with_native(own_files: Sequence[Path], native: Path, cache: Cache) -> Path:
    """One folder with the binding's own files and that build's libraries, as both bindings need them."""
    links = {CORE: core_library(native)} | {path.name: path for path in native.glob("libonnxruntime_providers_*.so")}

    def build(builder: Builder) -> None:
        for name, target in links.items():
            (builder.out / name).symlink_to(target)
        for file in own_files:
            shutil.copy(file, builder.out)

    key = (sorted(links.items()), sorted(own_files))
    return cache.entry("native", key, f"linking to the native libraries in {native}", build, needs_tools=False)

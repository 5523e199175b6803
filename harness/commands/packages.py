"""Works out which ONNX Runtime package each binding is asked to run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ort_parity.bindings import BINDINGS, known_bindings
from ort_parity.core.versions import DEFAULT_VERSION, full_version
from ort_parity.errors import reading
from ort_parity.execute.recipes import recipe
from ort_parity.provision.native_builds import core_library
from ort_parity.provision.packages import PackageRequest


def wanted_packages(
    versions: Mapping[str, str], files: Mapping[str, Sequence[Path]], native: str | Path | None = None
) -> dict[str, PackageRequest]:
    """`versions` is by binding, with "" for the others. `native` is a folder, or "wheel"."""
    known_bindings([*filter(None, versions), *files])
    wanted = {}
    for binding in BINDINGS:
        packages = tuple(file.absolute() for file in files.get(binding, ()))
        for file in packages:
            with reading("package", file):
                file.open("rb").close()
        if packages:
            recipe(binding).check_packages(packages)
        wanted[binding] = PackageRequest(
            full_version(versions.get(binding, versions.get("", DEFAULT_VERSION))), packages
        )
    if native:
        build = wanted["python"] if native == "wheel" else Path(native).expanduser().absolute()
        if isinstance(build, Path):
            core_library(build)
        # Python's module has its own copy of ONNX Runtime inside it.
        wanted |= {binding: replace(wanted[binding], native=build) for binding in BINDINGS if binding != "python"}
    return wanted

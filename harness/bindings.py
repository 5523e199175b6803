"""The bindings. Each is a package of that name, with a `recipe` and an `adapter` module."""

import importlib
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from platform import machine
from typing import Protocol, cast

from ort_parity.errors import InputError, MachineError, choices_remedy, reading
from ort_parity.execute.protocol import Launch
from ort_parity.provision.cache import Cache
from ort_parity.provision.native_builds import core_library
from ort_parity.provision.packages import Wanted

BINDINGS = ("python", "java", "dotnet")
# A release that PyPI, Maven Central and NuGet all serve.
DEFAULT_VERSION = "1.29.0"
_OLDEST_VERSION = (1, 20)


class Recipe(Protocol):
    TITLE: str

    def check_packages(self, files: tuple[Path, ...]) -> None:
        """Raises InputError unless these are all that the binding needs."""

    def provision(self, wanted: Wanted, cache: Cache) -> Launch: ...


def recipe(binding: str) -> Recipe:
    return cast("Recipe", importlib.import_module(f"ort_parity.{binding}.recipe"))


def require_supported_platform() -> None:
    if (sys.platform, machine()) != ("linux", "x86_64"):
        raise MachineError(
            f"ort-parity runs bindings only on Linux x86-64, and this is {sys.platform} {machine()}",
            "Use a Linux x86-64 machine or container.",
        )


def known_bindings(names: Iterable[str]) -> tuple[str, ...]:
    chosen = set(names)
    for name in sorted(chosen - set(BINDINGS)):
        raise InputError(f"There is no binding {name!r}", choices_remedy(name, BINDINGS))
    return tuple(binding for binding in BINDINGS if binding in chosen)


def full_version(version: str) -> str:
    found = re.fullmatch(r"v?([0-9]+)\.([0-9]+)(\.[0-9]+)?([-.a-z][-.0-9A-Za-z]*)?", version.strip())
    if not found:
        raise InputError(f"{version!r} is not an ONNX Runtime version", f"Write one such as {DEFAULT_VERSION}.")
    if (int(found[1]), int(found[2])) < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        raise InputError(f"ONNX Runtime {version} is too old", f"Choose {oldest} or later.")
    return f"{found[1]}.{found[2]}{found[3] or '.0'}{found[4] or ''}"


def wanted_packages(
    versions: Mapping[str, str], files: Mapping[str, Sequence[Path]], native: str | Path | None = None
) -> dict[str, Wanted]:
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
        wanted[binding] = Wanted(full_version(versions.get(binding, versions.get("", DEFAULT_VERSION))), packages)
    if native:
        build = wanted["python"] if native == "wheel" else Path(native).expanduser().absolute()
        if isinstance(build, Path):
            core_library(build)
        # Python's module has its own copy of ONNX Runtime inside it.
        wanted |= {binding: replace(wanted[binding], native=build) for binding in BINDINGS if binding != "python"}
    return wanted

"""NuGet packages that the user built."""

import base64
import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from ort_parity.errors import InputError
from ort_parity.host.target import RUNTIME_ID
from ort_parity.provision.native_builds import CORE_LIBRARY
from ort_parity.provision.packages import file_names, open_package

_MANAGED_ID = "Microsoft.ML.OnnxRuntime.Managed"
_NATIVE_LIBRARY = f"runtimes/{RUNTIME_ID}/native/{CORE_LIBRARY}"
# An id and a version each become a folder's name and an MSBuild property.
_SAFE_NAME = re.compile(r"\w[-+.\w]*")


class Package(NamedTuple):
    """What NuGet knows a package by."""

    id: str
    version: str


def read_pair(files: tuple[Path, ...]) -> Package:
    """The native package among these files. Raises InputError unless it comes with its Managed one, and no other."""
    packages = {file: _read_nuspec(file) for file in files}
    managed = [package for package in packages.values() if package.id.lower() == _MANAGED_ID.lower()]
    native = [package for file, package in packages.items() if _NATIVE_LIBRARY in file_names(file)]
    if len(files) != 2 or len(managed) != 1 or len(native) != 1:
        given = ", ".join(package.id for package in packages.values())
        raise InputError(
            f".NET needs two packages, the one with {RUNTIME_ID}'s {CORE_LIBRARY} and {_MANAGED_ID}, but got {given}",
            "Give --package dotnet=FILE.nupkg once for each; neither is ever taken from a registry.",
        )
    if managed[0].version != native[0].version:
        raise InputError(
            f"The native package is {native[0].version}, but the Managed one is {managed[0].version}",
            "Give two packages from the same build.",
        )
    return native[0]


def install(file: Path, packages_folder: Path) -> None:
    """Lays the package out as NuGet does, so that a restore finds it there and asks no feed for it."""
    package = _read_nuspec(file)
    name = package.id.lower()
    version = package.version.lower()
    folder = packages_folder / name / version
    with open_package(file) as archive:
        archive.extractall(folder)
    (folder / _nuspec_name(file)).rename(folder / f"{name}.nuspec")
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha512").digest()
    (folder / f"{name}.{version}.nupkg").symlink_to(file)
    (folder / f"{name}.{version}.nupkg.sha512").write_bytes(base64.b64encode(digest))


def _nuspec_name(file: Path) -> str:
    for name in file_names(file):
        if name.endswith(".nuspec") and "/" not in name:
            return name
    raise _no_nuspec(file)


def _read_nuspec(file: Path) -> Package:
    from xml.etree import ElementTree

    with open_package(file) as archive:
        nuspec = archive.read(_nuspec_name(file))
    try:
        root = ElementTree.fromstring(nuspec)
    except ElementTree.ParseError:
        raise _no_nuspec(file) from None
    package_id = root.findtext("{*}metadata/{*}id", "").strip()
    version = root.findtext("{*}metadata/{*}version", "").strip()
    if not _SAFE_NAME.fullmatch(package_id) or not _SAFE_NAME.fullmatch(version):
        raise _no_nuspec(file)
    return Package(package_id, version)


def _no_nuspec(file: Path) -> InputError:
    return InputError(f"{file} has no readable .nuspec with a valid id and version", "Give a .nupkg file.")

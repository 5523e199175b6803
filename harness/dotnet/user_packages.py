"""NuGet packages that the user built."""

import base64
import hashlib
from pathlib import Path
from typing import NamedTuple

from ort_parity.errors import InputError
from ort_parity.provision.packages import open_package

_MANAGED = "microsoft.ml.onnxruntime.managed"


class Package(NamedTuple):
    id: str
    version: str


def read_pair(files: tuple[Path, ...]) -> Package:
    """The native package, once it is known to come with its Managed one."""
    packages = {file: _read(file)[0] for file in files}
    managed = [package for package in packages.values() if package.id.lower() == _MANAGED]
    native = [package for file, package in packages.items() if _has_native_library(file)]
    if len(files) != 2 or len(managed) != 1 or len(native) != 1:
        raise InputError(
            ".NET needs two packages, the one with linux-x64's libonnxruntime.so and Microsoft.ML.OnnxRuntime.Managed, "
            f"but got {', '.join(package.id for package in packages.values())}",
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
    package, nuspec = _read(file)
    name, version = package.id.lower(), package.version.lower()
    folder = packages_folder / name / version
    with open_package(file) as archive:
        archive.extractall(folder)
    (folder / nuspec).rename(folder / f"{name}.nuspec")
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha512").digest()
    (folder / f"{name}.{version}.nupkg").symlink_to(file)
    (folder / f"{name}.{version}.nupkg.sha512").write_bytes(base64.b64encode(digest))


def _read(file: Path) -> tuple[Package, str]:
    from xml.etree import ElementTree

    with open_package(file) as archive:
        for name in archive.namelist():
            if name.endswith(".nuspec") and "/" not in name:
                try:
                    root = ElementTree.fromstring(archive.read(name))
                except ElementTree.ParseError:
                    break
                package_id, version = (root.findtext(f"{{*}}metadata/{{*}}{field}") for field in ("id", "version"))
                if package_id and version:
                    return Package(package_id, version), name
    raise InputError(f"{file} has no readable .nuspec", "Give a .nupkg file.")


def _has_native_library(file: Path) -> bool:
    with open_package(file) as archive:
        return "runtimes/linux-x64/native/libonnxruntime.so" in archive.namelist()

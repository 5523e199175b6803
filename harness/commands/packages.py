"""Works out which ONNX Runtime package each binding is asked to run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ort_parity.bindings import BINDINGS, WHEEL_BINDING, declaration, known_bindings
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.versions import DEFAULT_VERSION, full_version, release_of, spell_release
from ort_parity.errors import InputError, reading
from ort_parity.execute.recipes import recipe
from ort_parity.provision.native_builds import libraries_of_build
from ort_parity.provision.packages import PackageRequest


def wanted_packages(
    versions: Mapping[str, str], files: Mapping[str, Sequence[Path]], native: str | Path | None = None
) -> dict[str, PackageRequest]:
    """The package of every binding. `versions` is by binding, with "" for the rest. `native` is a folder or "wheel"."""
    known_bindings([*filter(None, versions), *files])
    general_version = versions.get("", DEFAULT_VERSION)
    wanted = {}
    for binding in BINDINGS:
        version = full_version(versions.get(binding, general_version))
        wanted[binding] = PackageRequest(version, _vetted_files(binding, files.get(binding, ())))
    if native:
        build = _native_build(native, wanted)
        for binding in BINDINGS:
            if not declaration(binding).embeds_native:
                wanted[binding] = replace(wanted[binding], native=build)
    return wanted


def require_supported(packages: Mapping[str, PackageRequest]) -> None:
    """Raises InputError if any of these bindings is asked for a published release that it is not checked in."""
    for binding, wanted in packages.items():
        declared = declaration(binding)
        if wanted.files or wanted.version == DEFAULT_VERSION or release_of(wanted.version) >= declared.oldest_release:
            continue
        raise InputError(
            f"ONNX Runtime {wanted.version} is too old for {declared.title}",
            f"Choose {spell_release(declared.oldest_release)} or later for it, with --ort-version {binding}=VERSION.",
        )


def _vetted_files(binding: str, files: Sequence[Path]) -> tuple[Path, ...]:
    packages = tuple(file.absolute() for file in files)
    for file in packages:
        with reading("package", file):
            file.open("rb").close()
        refuse_lfs_pointer(file)
    if packages:
        recipe(binding).check_packages(packages)
    return packages


def _native_build(native: str | Path, wanted: Mapping[str, PackageRequest]) -> Path | PackageRequest:
    if native == "wheel":
        return wanted[WHEEL_BINDING]
    folder = Path(native).absolute()
    # Also refuses a folder that has none.
    for library in libraries_of_build(folder).values():
        refuse_lfs_pointer(library)
    return folder

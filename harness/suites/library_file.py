"""Reads and vets a user's custom-op library, and finds all that it would load, without loading it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ort_parity.core.files import UserFile
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.steps import RegisterLibrary
from ort_parity.core.values.digests import digest_of_text
from ort_parity.errors import InputError, MachineError, reading
from ort_parity.host.binaries import SharedLibrary, read_shared_library
from ort_parity.host.limits import forbids_libraries
from ort_parity.host.loader import is_system_library, python_provides, resolve_library
from ort_parity.host.stamps import stamp_of
from ort_parity.provision.large_digests import remembered_digest
from ort_parity.suites.model_file import user_file

ENTRY_POINT = "RegisterCustomOps"
ARCHITECTURE = "x64"


@dataclass(frozen=True)
class LibraryFacts:
    """What can be told about a library without running any of it."""

    architecture: str
    # The entry point as it is exported, mangled or not; None if it is not.
    entry_point: str | None
    # All that loading it would load, directly or not.
    dependencies: tuple[Path, ...]
    missing_dependencies: tuple[str, ...]
    # The symbols that it needs, and that nothing it loads defines: those that a Python process has, and the rest.
    python_symbols: tuple[str, ...]
    undefined_symbols: tuple[str, ...]
    # Any ONNX Runtime that it links to.
    linked_runtimes: tuple[str, ...]


class Fault(NamedTuple):
    """Why no binding could register a library."""

    # The rest of a sentence about the library.
    problem: str
    remedy: str


@dataclass(frozen=True)
class LibraryFile:
    """A user's library, vetted."""

    step: RegisterLibrary[UserFile]
    # By path: the digest of each library that it loads.
    dependencies: dict[Path, str]


def read_library(path: Path) -> LibraryFile:
    """Vets and digests a library and its dependencies. Raises InputError if no binding could register it."""
    stamp = stamp_of(path)
    facts = inspect_library(path)
    fault = unusable(facts)
    if fault:
        raise InputError(f"The library {path} {fault.problem}", fault.remedy)
    dependency_stamps = [stamp_of(dependency) for dependency in facts.dependencies]
    file = user_file(path, remembered_digest(stamp), stamps=[stamp, *dependency_stamps])
    return LibraryFile(
        RegisterLibrary(file, python_symbols=facts.python_symbols),
        {each.path: remembered_digest(each) for each in dependency_stamps},
    )


def digests_of(libraries: Sequence[LibraryFile]) -> tuple[str, ...]:
    """For `Terms.libraries`: the libraries' own digests, then those of all that they load."""
    loaded: set[str] = set()
    own = []
    for library in libraries:
        loaded.update(library.dependencies.values())
        digest, only = library.step.library.digest, library.step.only
        # The same files, dealt out otherwise, put another library in a binding's process.
        own.append(digest_of_text(digest, only) if only else digest)
    return (*own, *sorted(loaded))


def dependencies_of(libraries: Sequence[LibraryFile]) -> dict[str, str]:
    """For `Terms.dependencies`: by file name, the digest of each dependency that is not the system's own."""
    digests: dict[str, str] = {}
    for library in libraries:
        for path, digest in library.dependencies.items():
            if is_system_library(path):
                continue
            name = os.fsencode(path.name).decode(errors="replace")
            # Two libraries can each have a dependency of one name, and a change in either must show.
            digests[name] = digest if digests.get(name, digest) == digest else digest_of_text(digests[name], digest)
    return dict(sorted(digests.items()))


def unusable(facts: LibraryFacts) -> Fault | None:
    """Why no binding could register the library, if none could."""
    if facts.architecture != ARCHITECTURE:
        return Fault(f"is built for {facts.architecture}", "Build it for x86-64.")
    if facts.entry_point is None:
        return Fault(f"does not export {ENTRY_POINT}", "Define it, with default visibility.")
    if facts.entry_point != ENTRY_POINT:
        return Fault(f"exports {ENTRY_POINT} only under the mangled name {facts.entry_point}", 'Declare it extern "C".')
    return None


def inspect_library(path: Path) -> LibraryFacts:
    """Reads a library's file, and asks the loader about it. Raises InputError if it is not a library."""
    refuse_lfs_pointer(path)
    try:
        with reading("library", path):
            library = read_shared_library(path)
    except ValueError as error:
        raise InputError(
            f"{path} is not a Linux shared library ({error})",
            f"Give the .so file that exports {ENTRY_POINT}, or a wheel, jar or nupkg that holds it.",
        ) from None
    if forbids_libraries(path):
        raise MachineError(f"The library {path} lies on a noexec mount, so it cannot load", "Move it to another.")
    resolution = resolve_library(path)
    for missing in resolution.missing:
        refuse_lfs_pointer(Path(missing))
    return LibraryFacts(
        architecture=library.architecture,
        entry_point=entry_point_of(library),
        dependencies=resolution.found,
        missing_dependencies=resolution.missing,
        python_symbols=tuple(symbol for symbol in resolution.undefined_symbols if python_provides(symbol)),
        undefined_symbols=tuple(symbol for symbol in resolution.undefined_symbols if not python_provides(symbol)),
        linked_runtimes=tuple(name for name in library.needed if name.startswith("libonnxruntime.")),
    )


def entry_point_of(library: SharedLibrary) -> str | None:
    """The entry point as the library exports it, mangled or not. None if it does not."""
    exports = [symbol.name for symbol in library.symbols if symbol.defined]
    if ENTRY_POINT in exports:
        return ENTRY_POINT
    # C++ spells a name as its length and then its letters.
    mangled = f"{len(ENTRY_POINT)}{ENTRY_POINT}"
    return next((name for name in exports if name.startswith("_Z") and mangled in name), None)

"""Reads and vets a user's custom-op library, without loading it."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ort_parity.checks.files import UserFile
from ort_parity.checks.steps import RegisterLibrary
from ort_parity.errors import InputError, MachineError, reading
from ort_parity.suites.elf import read_shared_library
from ort_parity.suites.model_file import user_file
from ort_parity.values.digests import digest_of_file

ENTRY_POINT = "RegisterCustomOps"


@dataclass(frozen=True)
class LibraryFacts:
    architecture: str
    # The entry point as it is exported, mangled or not; None if it is not.
    entry_point: str | None
    missing_dependencies: tuple[str, ...]
    python_symbols: tuple[str, ...]


def register_step(path: Path) -> RegisterLibrary[UserFile]:
    facts = inspect_library(path)
    if facts.architecture != "x64":
        raise InputError(f"The library {path} is built for {facts.architecture}", "Build it for x86-64.")
    if facts.entry_point is None:
        raise InputError(f"The library {path} does not export {ENTRY_POINT}", "Define it, with default visibility.")
    if facts.entry_point != ENTRY_POINT:
        raise InputError(
            f"The library {path} exports {ENTRY_POINT} only under the mangled name {facts.entry_point}",
            'Declare it extern "C".',
        )
    return RegisterLibrary(user_file(path, digest_of_file(path)), python_symbols=facts.python_symbols)


def inspect_library(path: Path) -> LibraryFacts:
    try:
        with reading("library", path):
            library = read_shared_library(path)
    except ValueError as error:
        raise InputError(
            f"{path} is not a Linux shared library ({error})", "Give the .so file that exports RegisterCustomOps."
        ) from None
    exports = [symbol.name for symbol in library.symbols if symbol.defined]
    mangled = (name for name in exports if name.startswith("_Z") and f"{len(ENTRY_POINT)}{ENTRY_POINT}" in name)
    loader_says = _ask_loader(path)
    return LibraryFacts(
        library.architecture,
        ENTRY_POINT if ENTRY_POINT in exports else next(mangled, None),
        tuple(re.findall(r"^\s*(\S+) => not found", loader_says, re.MULTILINE)),
        tuple(dict.fromkeys(re.findall(r"undefined symbol: (_?Py\w+)", loader_says))),
    )


def _ask_loader(path: Path) -> str:
    """What the dynamic loader cannot resolve, for the library and all that it needs, in a process with no Python."""
    if not (ldd := shutil.which("ldd") or shutil.which("ldd", path=os.defpath)):
        raise MachineError("There is no ldd, which is needed to vet a library", "Install glibc's tools.")
    command = [ldd, "-r", str(path.absolute())]
    answer = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C"}, check=False)
    return (answer.stdout + answer.stderr).decode(errors="replace")

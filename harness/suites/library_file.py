"""Reads and vets a user's custom-op library, without loading it."""

import ctypes
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ort_parity.core.files import UserFile
from ort_parity.core.steps import RegisterLibrary
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError, MachineError, reading
from ort_parity.host.binaries import read_shared_library
from ort_parity.suites.model_file import user_file

ENTRY_POINT = "RegisterCustomOps"


@dataclass(frozen=True)
class LibraryFacts:
    architecture: str
    # The entry point as it is exported, mangled or not; None if it is not.
    entry_point: str | None
    missing_dependencies: tuple[str, ...]
    python_symbols: tuple[str, ...]
    undefined_symbols: tuple[str, ...]
    linked_runtimes: tuple[str, ...]


def register_step(path: Path) -> RegisterLibrary[UserFile]:
    facts = inspect_library(path)
    if fault := unusable(facts):
        raise InputError(f"The library {path} {fault[0]}", fault[1])
    return RegisterLibrary(user_file(path, digest_of_file(path)), python_symbols=facts.python_symbols)


def unusable(facts: LibraryFacts) -> tuple[str, str] | None:
    """Why no binding could register the library, and the remedy."""
    if facts.architecture != "x64":
        return f"is built for {facts.architecture}", "Build it for x86-64."
    if facts.entry_point is None:
        return f"does not export {ENTRY_POINT}", "Define it, with default visibility."
    if facts.entry_point != ENTRY_POINT:
        return f"exports {ENTRY_POINT} only under the mangled name {facts.entry_point}", 'Declare it extern "C".'
    return None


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
    undefined = dict.fromkeys(re.findall(r"undefined symbol: (\w+)", loader_says))
    return LibraryFacts(
        library.architecture,
        ENTRY_POINT if ENTRY_POINT in exports else next(mangled, None),
        tuple(re.findall(r"^\s*(\S+) => not found", loader_says, re.MULTILINE)),
        tuple(filter(_python_provides, undefined)),
        tuple(symbol for symbol in undefined if not _python_provides(symbol)),
        tuple(name for name in library.needed if name.startswith("libonnxruntime.")),
    )


def _ask_loader(path: Path) -> str:
    """What the dynamic loader cannot resolve, for the library and all that it needs, in a process with no Python."""
    if not (ldd := shutil.which("ldd") or shutil.which("ldd", path=os.defpath)):
        raise MachineError("There is no ldd, which is needed to vet a library", "Install glibc's tools.")
    # Every JVM and CLR has libm loaded for all to use.
    env = {**os.environ, "LC_ALL": "C", "LD_PRELOAD": "libm.so.6"}
    answer = subprocess.run([ldd, "-r", str(path.absolute())], capture_output=True, env=env, check=False)
    return (answer.stdout + answer.stderr).decode(errors="replace")


def _python_provides(symbol: str) -> bool:
    """Its own API, or something that its executable happens to link, such as zlib."""
    try:
        return bool(ctypes.pythonapi[symbol])
    except AttributeError:
        return symbol.startswith(("Py", "_Py"))

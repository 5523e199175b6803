"""Reads and vets a user's custom-op library, without loading it."""

import os
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ort_parity.checks.files import UserFile
from ort_parity.checks.steps import RegisterLibrary
from ort_parity.errors import InputError, MachineError, reading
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
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    with reading("library", path), path.open("rb") as file:
        try:
            elf = ELFFile(file)
            size = path.stat().st_size
            if any(segment["p_offset"] + segment["p_filesz"] > size for segment in elf.iter_segments()):
                raise ELFError("it is truncated")
            dynamic = next((each for each in elf.iter_segments() if isinstance(each, DynamicSegment)), None)
            if elf["e_type"] != "ET_DYN" or not dynamic:
                raise ELFError("it is a program or an object file")
            architecture, entry_point = elf.get_machine_arch(), _entry_point(dynamic)
        except (ELFError, ValueError, OverflowError) as error:
            raise InputError(
                f"{path} is not a Linux shared library ({str(error).splitlines()[0][:80]})",
                "Give the .so file that exports RegisterCustomOps.",
            ) from None
    loader_says = _ask_loader(path)
    return LibraryFacts(
        architecture,
        entry_point,
        tuple(re.findall(r"^\s*(\S+) => not found", loader_says, re.MULTILINE)),
        tuple(dict.fromkeys(re.findall(r"undefined symbol: (_?Py\w+)", loader_says))),
    )


def _entry_point(dynamic: Any) -> str | None:
    """Unpacks the symbol table directly: pyelftools takes seconds over a large library's."""
    (_, strings_at), (_, symbols_at) = dynamic.get_table_offset("DT_STRTAB"), dynamic.get_table_offset("DT_SYMTAB")
    stream, count = dynamic.stream, dynamic.num_symbols()
    strings_size = next(dynamic.iter_tags("DT_STRSZ"))["d_val"]
    stream.seek(strings_at)
    strings = stream.read(strings_size)
    stream.seek(symbols_at)
    symbols = struct.iter_unpack("<IBBHQQ", stream.read(24 * count))
    defined = (strings[name : strings.find(b"\0", name)] for name, _, _, section, _, _ in symbols if section)
    candidates = [name.decode(errors="replace") for name in defined if ENTRY_POINT.encode() in name]
    mangled = (name for name in candidates if name.startswith("_Z") and f"{len(ENTRY_POINT)}{ENTRY_POINT}" in name)
    return ENTRY_POINT if ENTRY_POINT in candidates else next(mangled, None)


def _ask_loader(path: Path) -> str:
    """What the dynamic loader cannot resolve, for the library and all that it needs, in a process with no Python."""
    if not (ldd := shutil.which("ldd") or shutil.which("ldd", path=os.defpath)):
        raise MachineError("There is no ldd, which is needed to vet a library", "Install glibc's tools.")
    command = [ldd, "-r", str(path.absolute())]
    answer = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C"}, check=False)
    return (answer.stdout + answer.stderr).decode(errors="replace")

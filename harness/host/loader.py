"""Asks the dynamic loader what a library would load, without running any of it."""

import ctypes
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.shortages import shortage_named_in

# The variables that change which libraries a process loads.
LOADER_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD")

_SYSTEM_FOLDERS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
# ldd writes `name => path (address)`, or only `path (address)` for a library that is needed by its path.
_FOUND = re.compile(r"^\t(?:.*? => )?(.*/.*) \(0x[0-9a-f]+\)$", re.MULTILINE)
_NOT_FOUND = re.compile(r"^\t(.+) => not found", re.MULTILINE)
# The loader stops at a file that it finds and that is no library, and ldd then lists nothing.
_NOT_A_LIBRARY = re.compile(r"loading shared libraries: (.+): (?:invalid ELF header|file too short)")
_UNDEFINED = re.compile(r"undefined symbol: (\w+)")


@dataclass(frozen=True)
class Resolution:
    """What the loader makes of a library, and of all that it needs, in a process with no Python."""

    found: tuple[Path, ...]
    missing: tuple[str, ...]
    undefined_symbols: tuple[str, ...]


def resolve_library(path: Path) -> Resolution:
    """Follows a library's dependencies as loading it would. One that it opens for itself, by dlopen, is not seen."""
    ldd = shutil.which("ldd") or shutil.which("ldd", path=os.defpath)
    if not ldd:
        raise MachineError("There is no ldd, which is needed to vet a library", "Install glibc's tools.")
    # Every JVM and CLR has libm loaded for all to use.
    env = {**os.environ, "LC_ALL": "C", "LD_PRELOAD": "libm.so.6"}
    answer = subprocess.run([ldd, "-r", str(path.absolute())], capture_output=True, env=env, check=False)
    text = os.fsdecode(answer.stdout + answer.stderr)
    shortage = shortage_named_in(text)
    if shortage:
        raise shortage
    return Resolution(
        tuple(Path(found).absolute() for found in _FOUND.findall(text)),
        tuple(_NOT_FOUND.findall(text) + _NOT_A_LIBRARY.findall(text)),
        tuple(dict.fromkeys(_UNDEFINED.findall(text))),
    )


def is_system_library(path: Path) -> bool:
    """Whether the library lies in a folder that belongs to the system's package manager."""
    resolved = path.resolve()
    return any(resolved.is_relative_to(folder) for folder in _SYSTEM_FOLDERS)


def python_provides(symbol: str) -> bool:
    """Whether a Python process has this symbol: in its own API, or in something that it links, such as zlib."""
    try:
        return bool(ctypes.pythonapi[symbol])
    except AttributeError:
        return symbol.startswith(("Py", "_Py"))


def searching_first(folders: Sequence[Path]) -> dict[str, str]:
    """The environment that has a new process look for libraries in these folders before any others."""
    search_path = [str(folder) for folder in folders]
    if os.environ.get("LD_LIBRARY_PATH"):
        search_path.append(os.environ["LD_LIBRARY_PATH"])
    return {"LD_LIBRARY_PATH": ":".join(search_path)}

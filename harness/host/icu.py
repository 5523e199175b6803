"""Looks for ICU, the library from which a runtime may take what it knows of cultures."""

import os
from pathlib import Path

_LIBRARY = "libicui18n.so."
# The loader's list of the system's libraries.
_LOADER_CACHE = Path("/etc/ld.so.cache")
# The loader searches these even if they are not on that list.
_SYSTEM_FOLDERS = ("/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib")


def has_icu(own_folder: Path) -> bool:
    """Whether a program would find ICU: the system's, or one in the folder where it keeps its own libraries."""
    if os.access(_LOADER_CACHE, os.R_OK) and _LIBRARY.encode() in _LOADER_CACHE.read_bytes():
        return True
    folders = [str(own_folder), *os.environ.get("LD_LIBRARY_PATH", "").split(":"), *_SYSTEM_FOLDERS]
    return any(any(Path(folder).glob(f"{_LIBRARY}*")) for folder in filter(os.path.isdir, folders))

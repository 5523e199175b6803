"""What a worker needs from the system about its own process: its signals, its allocator and what it has loaded."""

import ctypes
import locale
import os
import resource
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_LIBC = ctypes.CDLL(None)
_M_PERTURB = -6


class _MallocInfo(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )


class _LibraryInfo(ctypes.Structure):
    """The start of glibc's `struct dl_phdr_info`."""

    _fields_ = (("address", ctypes.c_void_p), ("name", ctypes.c_char_p))


_LibraryVisitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_LibraryInfo), ctypes.c_size_t, ctypes.c_void_p)


def poisoning_variables(users: Mapping[str, str]) -> dict[str, str]:
    """What a worker must be started with, beside these of the user's, for `fill_new_memory` to reach everything."""
    # Memory from the per-thread cache would escape it. Huge pages make large tensors cheap to touch.
    tunables = ["glibc.malloc.hugetlb=1", users.get("GLIBC_TUNABLES"), "glibc.malloc.tcache_count=0"]
    return {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}


def prepare_to_crash() -> None:
    """Has a crash leave no core file."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def decimal_point() -> str:
    """What C's library takes for the decimal point, in the locale that this process has."""
    return locale.nl_langinfo(locale.RADIXCHAR)


def flush_native_output() -> None:
    """Writes out whatever native code has printed, and C's library still holds."""
    _LIBC.fflush(None)


def fill_new_memory(byte: int | None) -> None:
    """Has malloc fill all that it hands out with this byte, or with None, stop doing so."""
    # glibc fills with the complement of M_PERTURB's value, and 0 turns that off.
    _LIBC.mallopt(_M_PERTURB, 0 if byte is None else byte ^ 0xFF)


def allocated_bytes() -> int:
    """What malloc has handed out and not had back. 0 before glibc 2.33, which cannot say."""
    if not hasattr(_LIBC, "mallinfo2"):
        return 0
    _LIBC.mallinfo2.restype = _MallocInfo
    info = _LIBC.mallinfo2()
    return int(info.uordblks + info.hblkhd)


def resident_bytes() -> int:
    """How much of this process is in memory."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def loaded_library(name_start: str) -> Path:
    """The library that this process has loaded, whose file name starts so."""
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        if name_start in line:
            path = Path(line.split(maxsplit=5)[-1])
            if path.name.startswith(name_start):
                return path
    raise LookupError(f"the process has not loaded {name_start}")


def loaded_libraries() -> set[bytes]:
    """Every library now loaded, by the path that the loader opened. Unlike a memory map's, it keeps symbolic links."""
    names = set()

    def visit(info: Any, size: int, data: int | None) -> int:
        names.add(info.contents.name)
        return 0

    _LIBC.dl_iterate_phdr(_LibraryVisitor(visit), None)
    # The program itself and the kernel's own library have no path.
    return {name for name in names if name and b"/" in name}

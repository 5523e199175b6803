"""The limits on this process and its workers, and how near to them it is."""

import errno
import mmap
import os
import re
import resource
import signal
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.shortages import DISK, FILES, MEMORY, shortage_behind

_BYTES_TO_START = 200 << 20
# The CLR alone keeps about 50 files open.
_FEWEST_OPEN_FILES = 128
# With less than these to spare, a process's failures say nothing about what it was running.
_SPARE_FILES = 8
_SPARE_BYTES = 256 << 20


def physical_memory() -> int:
    """The machine's memory, in bytes."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def address_space_limit() -> int | None:
    """The bytes that `ulimit -v` allows each process to reserve, whether or not it uses them. None for no limit."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def allocator_variables() -> dict[str, str]:
    """What a new process needs so that malloc does not use up a limit on address space, at 64 MiB for each thread."""
    if address_space_limit() is None or os.environ.get("MALLOC_ARENA_MAX"):
        return {}
    return {"MALLOC_ARENA_MAX": "2"}


def require_room_to_start() -> None:
    """Raises MachineError if a limit on memory is too low to load NumPy, which would end the process with status 1."""
    # NumPy's OpenBLAS maps 40 MiB for each of its threads while it loads, and nothing here needs a second one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for flag, kind in (("-v", resource.RLIMIT_AS), ("-d", resource.RLIMIT_DATA)):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY and limit < _BYTES_TO_START:
            raise MachineError(
                f"Memory is limited to {limit >> 20} MiB, and ort-parity needs {_BYTES_TO_START >> 20} MiB to start",
                f"Raise the limit, with `ulimit {flag}`.",
            )


def shortage_now() -> MachineError | None:
    """The limit that this process is close to, if any. Runtimes often report reaching one as something else."""
    try:
        open_files = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
        mmap.mmap(-1, _SPARE_BYTES, flags=mmap.MAP_PRIVATE).close()
    except OSError as error:
        if error.errno == errno.ENOMEM:
            return memory_limit_in_force() or MEMORY.error(str(error.strerror))
        return shortage_behind(error)
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if open_files + _SPARE_FILES > limit:
        return FILES.error(f"the limit is {limit}")
    return None


def memory_limit_in_force() -> MachineError | None:
    """An error that blames this process's limit on memory, if it has one."""
    for flag, kind in (("-v", resource.RLIMIT_AS), ("-d", resource.RLIMIT_DATA)):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            return MEMORY.error(f"`ulimit {flag}` allows {limit >> 20:,} MiB")
    return None


def require_room_for_workers() -> None:
    """Raises MachineError if this process's limits, which its workers inherit, are too low to run under."""
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit < _FEWEST_OPEN_FILES:
        raise FILES.error(f"the limit is {limit}, and a run needs {_FEWEST_OPEN_FILES}")
    shortage = shortage_now()
    if shortage:
        raise shortage


def out_of_memory_kills() -> int:
    """How many processes the kernel has killed for memory since it started, in any container. 0 if it does not say."""
    try:
        counters = Path("/proc/vmstat").read_text()
    except (FileNotFoundError, PermissionError):
        return 0
    found = re.search(r"^oom_kill (\d+)", counters, re.MULTILINE)
    return int(found[1]) if found else 0


def shortage_behind_exit(status: int, earlier_kills: int) -> MachineError | None:
    """The shortage for which the kernel ended a process, if it did. `earlier_kills` was counted as it started."""
    # The kernel does not tell a parent who sent a SIGKILL, so one with no rise in that count is the process's own.
    if status == -signal.SIGKILL and out_of_memory_kills() > earlier_kills:
        return MEMORY.error("the kernel killed a worker to free some")
    if status == -signal.SIGXFSZ:
        return DISK.error("a worker passed the limit on a file's size")
    if status == -signal.SIGXCPU:
        return MachineError("A worker used up the processor time that it is allowed", "Raise `ulimit -t`.")
    return None


def forbids_libraries(path: Path) -> bool:
    """Whether a library at this path, which need not exist yet, would lie on a mount that lets no code run."""
    resolved = Path(os.path.realpath(path))
    nearest = next(each for each in (resolved, *resolved.parents) if os.access(each, os.F_OK))
    return bool(os.statvfs(nearest).f_flag & os.ST_NOEXEC)

"""Recognises that the machine has run out of something, which must never be taken for a finding about a binding."""

import errno
import mmap
import os
import re
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ort_parity.errors import MachineError, ParityError, shortage_behind

# The CLR alone keeps about 50 files open.
_FEWEST_OPEN_FILES = 128
# With less than these to spare, a process's failures say nothing about what it was running.
_SPARE_FILES = 8
_SPARE_BYTES = 256 << 20


class _Shortage(NamedTuple):
    cause: str
    remedy: str
    # What C, C++, Python, ONNX Runtime, the JVM and the CLR say when they meet it.
    wording: str

    def error(self, evidence: str) -> MachineError:
        return MachineError(f"{self.cause} ({evidence})", self.remedy)


_FILES = _Shortage(
    "Too few files can be open at once",
    "Raise the limit, as with `ulimit -n 1024`.",
    r"Too many open files|system error number 2[34]\b",
)
_MEMORY = _Shortage(
    "There is not enough memory",
    "Free some, raise any limit on it (`ulimit -v`, a container's), or use smaller inputs.",
    r"^MemoryError\b|std::bad_alloc|[Cc]annot allocate memory|^Out of memory\.|system error number 12\b"
    # No machine grants a size of 15 digits, so there the request is at fault.
    r"|Failed to allocate memory for requested buffer of size \d{1,14}\b"
    r"|java\.lang\.OutOfMemoryError: (?!unable to create)|insufficient memory for the Java|Could not reserve enough"
    r"|OutOfMemoryException|GC heap initialization failed|HRESULT: 0x8007000[Ee]",
)
_THREADS = _Shortage(
    "A thread or process cannot be started",
    "Free some memory, or raise the limits on memory and processes (`ulimit -v`, `ulimit -u`, a container's).",
    r"can't start new thread|pthread_create failed|unable to create (new )?native thread",
)
_DISK = _Shortage(
    "A file cannot be written",
    "Free some space, or raise the quota or `ulimit -f`.",
    r"No space left on device|Disk quota exceeded",
)
_MAPPING = _Shortage(
    "A library cannot be mapped into memory",
    "Move it off any mount that is noexec, or raise `ulimit -v`.",
    r"failed to map segment from shared object|cannot map zero-fill pages",
)
_SHORTAGES = (_FILES, _THREADS, _MEMORY, _DISK, _MAPPING)


def shortage_named_in(text: str) -> MachineError | None:
    """The shortage that an error's message or a dead process's log speaks of, if any."""
    for shortage in _SHORTAGES:
        found = re.search(shortage.wording, text, re.MULTILINE)
        if found:
            line_start = text.rfind("\n", 0, found.start()) + 1
            start = max(line_start, found.start() - 120)
            return shortage.error(text[start : found.end() + 80].partition("\n")[0].strip())
    return None


def shortage_causing(error: BaseException) -> MachineError | None:
    """The machine's fault that caused an exception, if one did. The exception may be Python's, Java's or .NET's."""
    if isinstance(error, MachineError):
        return error
    if isinstance(error, BlockingIOError):
        # How fork reports the limit on processes.
        return _THREADS.error(str(error))
    return shortage_behind(error) or shortage_named_in(f"{type(error).__name__}: {error}")


@contextmanager
def reporting_shortages() -> Iterator[None]:
    """Turns any exception that a shortage caused into MachineError."""
    try:
        yield
    except ParityError:
        raise
    except Exception as error:
        shortage = shortage_causing(error)
        if shortage:
            raise shortage from error
        raise


def shortage_now() -> MachineError | None:
    """The limit that this process is close to, if any. Runtimes often report reaching one as something else."""
    try:
        open_files = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
        mmap.mmap(-1, _SPARE_BYTES, flags=mmap.MAP_PRIVATE).close()
    except OSError as error:
        if error.errno == errno.ENOMEM:
            return memory_limit_in_force() or _MEMORY.error(str(error.strerror))
        return shortage_behind(error)
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if open_files + _SPARE_FILES > limit:
        return _FILES.error(f"the limit is {limit}")
    return None


def memory_limit_in_force() -> MachineError | None:
    """An error that blames this process's limit on memory, if it has one."""
    for flag, kind in (("-v", resource.RLIMIT_AS), ("-d", resource.RLIMIT_DATA)):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            return _MEMORY.error(f"`ulimit {flag}` allows {limit >> 20:,} MiB")
    return None


def require_room_for_workers() -> None:
    """Raises MachineError if this process's limits, which its workers inherit, are too low to run under."""
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit < _FEWEST_OPEN_FILES:
        raise _FILES.error(f"the limit is {limit}, and a run needs {_FEWEST_OPEN_FILES}")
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
        return _MEMORY.error("the kernel killed a worker to free some")
    if status == -signal.SIGXFSZ:
        return _DISK.error("a worker passed the limit on a file's size")
    if status == -signal.SIGXCPU:
        return MachineError("A worker used up the processor time that it is allowed", "Raise `ulimit -t`.")
    return None


def forbids_libraries(path: Path) -> bool:
    """Whether a library at this path, which need not exist yet, would lie on a mount that lets no code run."""
    resolved = Path(os.path.realpath(path))
    nearest = next(each for each in (resolved, *resolved.parents) if os.access(each, os.F_OK))
    return bool(os.statvfs(nearest).f_flag & os.ST_NOEXEC)

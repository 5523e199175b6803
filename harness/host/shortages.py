"""Recognises that the machine has run out of something, which must never be taken for a finding about a binding."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ort_parity.errors import MachineError, ParityError, exception_chain

_FAILED_ALLOCATION = (
    r"std::bad_alloc|[Cc]annot allocate memory|system error number 12\b"
    # No machine grants a size of 15 digits, so there the request is at fault.
    r"|Failed to allocate memory for requested buffer of size \d{1,14}\b"
)


class Shortage(NamedTuple):
    """Something that a machine can run out of."""

    cause: str
    remedy: str
    # What C, C++, Python, ONNX Runtime, the JVM and the CLR say when they meet it.
    wording: str

    def error(self, evidence: str) -> MachineError:
        """The error to report, quoting what showed the shortage."""
        return MachineError(f"{self.cause} ({evidence})", self.remedy)


FILES = Shortage(
    "Too few files can be open at once",
    "Raise the limit, as with `ulimit -n 1024`.",
    r"Too many open files|system error number 2[34]\b",
)
MEMORY = Shortage(
    "There is not enough memory",
    "Free some memory, raise any limit on it (`ulimit -v`, a container's, `-Xmx`, `DOTNET_GCHeapHardLimit`), "
    "or use smaller inputs.",
    rf"^MemoryError\b|^Out of memory\.|{_FAILED_ALLOCATION}"
    r"|java\.lang\.OutOfMemoryError: (?!unable to create)|insufficient memory for the Java|Could not reserve enough"
    r"|OutOfMemoryException|GC heap initialization failed|HRESULT: 0x8007000[Ee]",
)
THREADS = Shortage(
    "A thread or process cannot be started",
    "Free some memory, or raise the limits on memory and processes (`ulimit -v`, `ulimit -u`, a container's).",
    r"can't start new thread|pthread_create failed|unable to create (new )?native thread",
)
DISK = Shortage(
    "A file cannot be written",
    "Free some space, or raise the quota or `ulimit -f`.",
    r"No space left on device|Disk quota exceeded",
)
MAPPING = Shortage(
    "A library cannot be mapped into memory",
    "Move it off any mount that is noexec, or raise `ulimit -v`.",
    r"failed to map segment from shared object|cannot map zero-fill pages",
)
_SHORTAGES = (FILES, THREADS, MEMORY, DISK, MAPPING)
_BY_ERRNO = {
    errno.EMFILE: FILES,
    errno.ENFILE: FILES,
    errno.ENOMEM: MEMORY,
    # How fork reports the limit on processes.
    errno.EAGAIN: THREADS,
    errno.ENOSPC: DISK,
    errno.EDQUOT: DISK,
}


def shortage_named_in(text: str) -> MachineError | None:
    """The shortage that an error's message or a dead process's log speaks of, if any."""
    for shortage in _SHORTAGES:
        found = re.search(shortage.wording, text, re.MULTILINE)
        if found:
            line_start = text.rfind("\n", 0, found.start()) + 1
            start = max(line_start, found.start() - 120)
            return shortage.error(text[start : found.end() + 80].partition("\n")[0].strip())
    return None


def is_failed_allocation(message: str) -> bool:
    """Whether native code says that it was refused memory. A size that is garbage has that effect too."""
    return bool(re.search(_FAILED_ALLOCATION, message))


def missing_locale(message: str) -> str | None:
    """The locale that an op needs and the machine lacks, if that is what ONNX Runtime's message says."""
    found = re.search(r"Failed to construct locale with name:([\w.@-]+)", message)
    return found[1] if found else None


def shortage_behind(error: BaseException) -> MachineError | None:
    """The shortage that led to an exception, if one did. The exception may be Python's, Java's or .NET's."""
    for link in exception_chain(error):
        if isinstance(link, OSError) and link.errno in _BY_ERRNO:
            return _BY_ERRNO[link.errno].error(str(link))
        if isinstance(link, MemoryError):
            return MEMORY.error("the machine ran out of memory")
        # Our own messages quote users' text, which may say anything.
        if not isinstance(link, ParityError):
            shortage = shortage_named_in(f"{type(link).__name__}: {link}")
            if shortage:
                return shortage
    return None


@contextmanager
def reporting_shortages() -> Iterator[None]:
    """Turns any exception that a shortage caused into MachineError."""
    try:
        yield
    except ParityError:
        raise
    except Exception as error:
        shortage = shortage_behind(error)
        if shortage:
            raise shortage from error
        raise


def raise_if_shortage(error: OSError, failure: str) -> None:
    """Raises MachineError if the error is a shortage. `failure` says what could not be done."""
    shortage = shortage_behind(error)
    # A full disk is left to the caller, who knows which folder it is and how to move it.
    if shortage and shortage.remedy != DISK.remedy:
        raise MachineError(f"{failure}: {error.strerror or error}", shortage.remedy) from None


def remedy_for_shortage(output: str) -> str | None:
    """The remedy, if a tool's output tells of a shortage."""
    # A tool, unlike a model, never says this of a size that it was given.
    if re.search("memoryerror|out ?of ?memory", output, re.IGNORECASE):
        return MEMORY.remedy
    shortage = shortage_named_in(output)
    return shortage.remedy if shortage else None

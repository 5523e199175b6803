"""How much memory this machine has, and how much of it this process may use."""

import os
import resource

from ort_parity.errors import MachineError

_BYTES_TO_START = 200 << 20


def physical_memory() -> int:
    """The machine's memory, in bytes."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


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

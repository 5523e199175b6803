"""Tells a machine that has run short of open files, memory or processes from one that lacks what was looked for."""

import errno
import os

from ort_parity.errors import MachineError

_REMEDIES = {
    errno.EMFILE: "Raise the limit on open files, with `ulimit -n`.",
    errno.ENFILE: "Close some programs, or raise the system's limit on open files.",
    errno.ENOMEM: "Free some memory, or raise its limit, with `ulimit -v`.",
    errno.EAGAIN: "End some processes, or raise their limit, with `ulimit -u`.",
}


def raise_if_shortage(error: OSError, failure: str) -> None:
    """Raises MachineError if the error is a shortage. `failure` says what could not be done."""
    if error.errno in _REMEDIES:
        raise MachineError(f"{failure}: {error.strerror}", _REMEDIES[error.errno]) from None


def remedy_for_shortage(text: str) -> str | None:
    """The remedy, if another program's output tells of a shortage."""
    lowered = text.lower()
    # ENFILE's words begin with EMFILE's, so it comes first. EAGAIN's are left out: a failed DNS look-up has them too.
    for code in (errno.ENFILE, errno.EMFILE, errno.ENOMEM):
        if os.strerror(code).lower() in lowered:
            return _REMEDIES[code]
    if "memoryerror" in lowered or "out of memory" in lowered:
        return _REMEDIES[errno.ENOMEM]
    return None

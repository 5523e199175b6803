"""Tells a machine that has run short of open files or memory from one that lacks what was looked for."""

import errno

from ort_parity.errors import MachineError, shortage_behind


def raise_if_shortage(error: OSError, failure: str) -> None:
    """Raises MachineError if the error is such a shortage. `failure` says what could not be done."""
    # A full disk is left to the caller, who knows which folder it is and how to move it.
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return
    if error.errno == errno.EAGAIN:
        raise MachineError(f"{failure}: {error.strerror}", "Raise the limit on processes, with `ulimit -u`.") from None
    shortage = shortage_behind(error)
    if shortage:
        raise MachineError(f"{failure}: {error.strerror or error}", shortage.remedy) from None


def remedy_for_shortage(text: str) -> str | None:
    """The remedy, if another program's output tells of such a shortage."""
    # As Python, the JVM, .NET and compilers say it.
    is_memory = any(words in text.lower() for words in ("memoryerror", "outofmemory", "out of memory"))
    shortage = shortage_behind(MemoryError() if is_memory else OSError(text))
    return shortage.remedy if shortage else None

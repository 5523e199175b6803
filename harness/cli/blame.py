"""Decides whose fault an exception is: the user's input (2), the machine (3) or ort-parity itself (4)."""

import errno
import traceback
from pathlib import Path
from typing import NamedTuple

from ort_parity import __version__
from ort_parity.cli.shadowing import shadow_behind
from ort_parity.core.redaction import redact
from ort_parity.errors import InputError, InternalError, MachineError, ParityError, exception_chain
from ort_parity.host.shortages import shortage_behind
from ort_parity.host.streams import INTERRUPTED_STATUS
from ort_parity.host.user_folders import working_folder_is_gone

_BAD_PATH_ERRORS = (errno.ENAMETOOLONG, errno.ELOOP)
_MACHINE_ERRORS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EIO, errno.EAGAIN, errno.EFBIG, errno.ESTALE)
_MOST_SUMMARY_CHARACTERS = 300


class Failure(NamedTuple):
    """How a command that could not finish ends. The message holds no secret."""

    message: str
    status: int


def failure_of(error: BaseException) -> Failure:
    """The message and the exit status for an exception. One of ort-parity's own also gets a log of its traceback."""
    if isinstance(error, KeyboardInterrupt):
        return Failure("interrupted. `ort-parity report` opens what was recorded.", INTERRUPTED_STATUS)
    explained = _explained(error)
    if explained is None:
        return Failure(_log_own_fault(error), InternalError.status)
    return Failure(redact(str(explained)), explained.status)


def _explained(error: BaseException) -> ParityError | None:
    """The error as the user should see it, or None if nothing outside ort-parity accounts for it."""
    # A relative path then leads nowhere, and cannot even be made absolute.
    if working_folder_is_gone() and any(map(_is_relative_path_not_found, exception_chain(error))):
        return MachineError(
            "The working folder has been deleted", "Change to a folder that exists, or give full paths and --out."
        )
    if isinstance(error, MachineError):
        return error
    # Even an InputError: a file that could not be opened for want of descriptors is not damaged.
    shortage = shortage_behind(error)
    if shortage:
        return shortage
    if isinstance(error, ParityError) and not isinstance(error, InternalError):
        return error
    if isinstance(error, OSError) and error.errno in _BAD_PATH_ERRORS:
        return InputError(f"Cannot use the path {error.filename}: {error.strerror}", "Choose another.")
    if isinstance(error, OSError) and error.errno in _MACHINE_ERRORS:
        return MachineError(f"The system refused: {error}", "Check the permissions, the disk and `ulimit -a`.")
    return shadow_behind(error)


def _is_relative_path_not_found(error: BaseException) -> bool:
    return isinstance(error, FileNotFoundError) and not Path(str(error.filename)).is_absolute()


def _log_own_fault(error: BaseException) -> str:
    """Writes the whole chain of tracebacks to a private file, and returns a message that names it."""
    # Late: it imports much, and a user's `random.py` must be named before that hides anything from it.
    import tempfile

    summary = error.cause if isinstance(error, InternalError) else f"{type(error).__name__}: {error}"
    summary = redact(summary).partition("\n")[0][:_MOST_SUMMARY_CHARACTERS].rstrip(". ")
    lead = f"This is a fault in ort-parity itself: {summary}."
    content = redact(f"ort-parity {__version__}\n" + "".join(traceback.format_exception(error)))
    try:
        with tempfile.NamedTemporaryFile(prefix="ort-parity-", suffix=".log", delete=False) as log:
            log.write(content.encode(errors="backslashreplace"))
    except OSError as refusal:
        return f"{lead} Its traceback could not be saved: {refusal.strerror}."
    return f"{lead} Please report it, with the traceback in {log.name}"

"""Expected failures: each names its cause and its remedy, and carries the exit status."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# For a file that cannot be read or written because the machine has run out of something.
_SHORTAGE_REMEDIES = {
    errno.EMFILE: "Raise the limit on open files, with `ulimit -n`.",
    errno.ENFILE: "Close other programs.",
    errno.ENOMEM: "Free some memory, or raise its limit.",
    errno.ENOSPC: "Free some space.",
    errno.EDQUOT: "Free some space, or raise the quota.",
}
# The exit status of a difference, and of nothing else. Each error below has its own.
DIFFERENCE_STATUS = 1


class ParityError(Exception):
    """Any failure that ort-parity explains in one message."""

    status: int

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause.rstrip('. ')}. {remedy}")
        self.cause = cause
        self.remedy = remedy


class WorkerExitError(ParityError, AssertionError):
    """A binding's worker crashed or hung while exiting. That is a finding, so it fails a test as a difference does."""

    status = DIFFERENCE_STATUS


class InputError(ParityError):
    """The command line or one of the user's files is at fault."""

    status = 2


class MachineError(ParityError):
    """The machine lacks something that was asked for."""

    status = 3


class InternalError(ParityError):
    """ort-parity itself is at fault."""

    status = 4


def choices_remedy(word: str, choices: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest right one, or else all of them."""
    import difflib

    names = list(choices)
    if not names:
        return "Leave it out."
    nearest = difflib.get_close_matches(word, names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {listing(names, limit=12)}."


def listing(names: Iterable[str], limit: int = 5) -> str:
    """The first few names, separated by commas, and how many more there are."""
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def exception_chain(error: BaseException) -> list[BaseException]:
    """The exception, then the one that led to it, and so on."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


@contextmanager
def reading(what: str, path: object) -> Iterator[None]:
    """Turns a failure to read a user's file into a message that blames either the path or the machine."""
    try:
        yield
    except MemoryError:
        raise MachineError(
            f"Cannot read the {what} {path}: the machine ran out of memory", _SHORTAGE_REMEDIES[errno.ENOMEM]
        ) from None
    except OSError as error:
        cause = f"Cannot read the {what} {path}: {error.strerror or error}"
        if error.errno in _SHORTAGE_REMEDIES:
            raise MachineError(cause, _SHORTAGE_REMEDIES[error.errno]) from None
        if error.errno == errno.EIO:
            raise MachineError(cause, "Check the disk or the mount.") from None
        raise InputError(cause, "Check the path.") from None


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turns a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        cause = f"Cannot write to {path}: {error.strerror or error}"
        if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
            raise MachineError(cause, _SHORTAGE_REMEDIES[error.errno]) from None
        raise MachineError(cause, "Free some space, or choose a writable place.") from None

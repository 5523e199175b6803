"""Expected failures: each names its cause and its remedy, and carries the exit status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class ParityError(Exception):
    status: int

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause.rstrip('. ')}. {remedy}")
        self.cause, self.remedy = cause, remedy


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
    if nearest := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {listing(names, limit=12)}." if names else "Leave it out."


def listing(names: Iterable[str], limit: int = 5) -> str:
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


@contextmanager
def reading(what: str, path: object) -> Iterator[None]:
    """Turns the system's refusal to read a user's file into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror or error}", "Check the path.") from None


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turns a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"Cannot write to {path}: {error.strerror or error}", "Free some space, or choose a writable place."
        ) from None

"""Picks checks by id."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from ort_parity.checks.check import Check
from ort_parity.errors import InputError


def select(checks: Sequence[Check], patterns: Sequence[str]) -> list[Check]:
    """A pattern is a whole id, or else a piece of one, in which `*` and `?` are wildcards."""
    chosen: set[str] = set()
    for pattern in patterns:
        matching = {check.id for check in checks if check.id == pattern} or {
            check.id for check in checks if pattern in check.id or fnmatchcase(check.id, f"*{pattern}*")
        }
        if not matching:
            raise InputError(f"No check matches -k {pattern!r}", "`ort-parity list` prints the ids.")
        chosen |= matching
    return [check for check in checks if check.id in chosen or not patterns]

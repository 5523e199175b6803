"""Picks checks by id: by pattern, and by shard."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from ort_parity.errors import InputError

if TYPE_CHECKING:
    from ort_parity.core.check import Check

# Which one, from 1, of how many.
Shard = tuple[int, int]


def select_ids(ids: Collection[str], patterns: Sequence[str]) -> set[str]:
    """The ids that match any pattern, or all of them if there is none. Each pattern must match something."""
    if not patterns:
        return set(ids)
    chosen: set[str] = set()
    for pattern in patterns:
        matching = _matching(ids, pattern)
        if not matching:
            raise InputError(f"No check matches -k {pattern!r}", "`ort-parity list` prints the ids.")
        chosen |= matching
    return chosen


def _matching(ids: Collection[str], pattern: str) -> set[str]:
    """A pattern is a whole id, or else a piece of one, in which `*` and `?` are wildcards."""
    if pattern in ids:
        return {pattern}
    return {id for id in ids if pattern in id or fnmatchcase(id, f"*{pattern}*")}


def ids_in_shard(ids: Collection[str], shard: Shard | None) -> set[str]:
    """One shard's ids. They are dealt out in order, so sizes differ by at most one and slow families are spread."""
    number, count = shard or (1, 1)
    if count > len(ids):
        raise InputError(f"{len(ids)} checks cannot fill {count} shards", "Use fewer shards.")
    return set(sorted(ids)[number - 1 :: count])


def select(checks: "Sequence[Check]", patterns: Sequence[str]) -> "list[Check]":
    """The checks that `select_ids` picks, in their own order."""
    chosen = select_ids({check.id for check in checks}, patterns)
    return [check for check in checks if check.id in chosen]


def in_shard(checks: "Sequence[Check]", shard: Shard | None) -> "list[Check]":
    """The checks that `ids_in_shard` picks, in their own order."""
    chosen = ids_in_shard([check.id for check in checks], shard)
    return [check for check in checks if check.id in chosen]

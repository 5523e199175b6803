"""Picks checks by id."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from ort_parity.errors import InputError

if TYPE_CHECKING:
    from ort_parity.core.check import Check

# Which one, from 1, of how many.
Shard = tuple[int, int]


def select_ids(ids: Collection[str], patterns: Sequence[str]) -> set[str]:
    """A pattern is a whole id, or else a piece of one, in which `*` and `?` are wildcards."""
    chosen: set[str] = set() if patterns else set(ids)
    for pattern in patterns:
        matching = (
            {pattern} if pattern in ids else {id for id in ids if pattern in id or fnmatchcase(id, f"*{pattern}*")}
        )
        if not matching:
            raise InputError(f"No check matches -k {pattern!r}", "`ort-parity list` prints the ids.")
        chosen |= matching
    return chosen


def ids_in_shard(ids: Collection[str], shard: Shard | None) -> set[str]:
    """Dealt out in the order of their ids: sizes differ by at most one, and each family's slow checks are spread."""
    number, count = shard or (1, 1)
    if count > len(ids):
        raise InputError(f"{len(ids)} checks cannot fill {count} shards", "Use fewer shards.")
    return set(sorted(ids)[number - 1 :: count])


def select(checks: "Sequence[Check]", patterns: Sequence[str]) -> "list[Check]":
    chosen = select_ids({check.id for check in checks}, patterns)
    return [check for check in checks if check.id in chosen]


def in_shard(checks: "Sequence[Check]", shard: Shard | None) -> "list[Check]":
    chosen = ids_in_shard([check.id for check in checks], shard)
    return [check for check in checks if check.id in chosen]

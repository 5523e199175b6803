"""How much a user may ask for. Each limit is checked before the work that it guards."""

import os

from ort_parity.errors import InputError

MOST_BYTES = 16 << 30
MOST_ITERATIONS = 10_000
HIGHEST_RANK = 32


def require_room(size: int, what: str, remedy: str = "Use smaller tensors.") -> None:
    """The controller holds all of a model's inputs at once, and each binding maps them."""
    limit = min(MOST_BYTES, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2)
    if size > limit:
        raise InputError(
            f"{what} would take {size >> 30:,} GiB, and the limit on this machine is {limit / 2**30:.1f} GiB", remedy
        )

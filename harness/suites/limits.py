"""How much a user may ask for. Each limit is checked before the work that it guards."""

from ort_parity.errors import InputError
from ort_parity.host.limits import physical_memory

MOST_BYTES = 16 << 30
MOST_ITERATIONS = 10_000
# Past either, a model is large, and gets one set of inputs by default: the bytes of its files, and of one typical set.
LARGE_WEIGHTS = 512 << 20
LARGE_INPUTS = 16 << 20
# What the default sets may take together.
MOST_DEFAULT_BYTES = 64 << 20
HIGHEST_RANK = 32
# Over eleven days. The system's timers overflow at a little over twice this.
MOST_SECONDS = 1_000_000


def require_room(size: int, what: str, remedy: str = "Use smaller tensors.") -> None:
    """Refuses tensors too large to hold. The controller holds all of a model's inputs, and each binding maps them."""
    limit = min(MOST_BYTES, physical_memory() // 2)
    if size > limit:
        raise InputError(
            f"{what} would take {size >> 30:,} GiB, and the limit on this machine is {limit / 2**30:.1f} GiB", remedy
        )

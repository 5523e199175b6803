"""Tells a leak from a warm-up: collectors, JITs and arenas grow and then stop, and a leak does not."""

from collections.abc import Sequence
from itertools import pairwise

from ort_parity.core.observation import MemorySample

_WINDOWS = 4
# Growth over the soak's second half that is too small to call. Resident memory is the noisier measure.
_LEAST_FROM_MALLOC = 256 << 10
_LEAST_RESIDENT = 2 << 20


def leak_per_run(samples: Sequence[MemorySample]) -> int | None:
    """In bytes, if memory grew at a like rate through every part of the soak's second half."""
    late = samples[len(samples) // 2 :]
    marks = [late[(len(late) - 1) * window // _WINDOWS] for window in range(_WINDOWS + 1)]
    runs = marks[-1].runs - marks[0].runs
    for sizes, least in (
        ([each.malloc for each in marks], _LEAST_FROM_MALLOC),
        ([each.resident for each in marks], _LEAST_RESIDENT),
    ):
        total = sizes[-1] - sizes[0]
        if total > least and all(after - before > total / _WINDOWS / 3 for before, after in pairwise(sizes)):
            return round(total / runs)
    return None

"""Tells a leak from a warm-up: collectors, JITs and arenas grow and then stop, and a leak does not."""

from collections.abc import Sequence
from itertools import pairwise

from ort_parity.core.observation import MemorySample

_WINDOWS = 4
# Each window must hold this much of the whole growth: a third of an even share.
_LEAST_SHARE = 1 / 12
# Growth over the soak's second half that is too small to call. Resident memory is the noisier measure.
_LEAST_FROM_MALLOC = 256 << 10
_LEAST_RESIDENT = 2 << 20


def leak_per_run(samples: Sequence[MemorySample]) -> int | None:
    """Bytes lost at each run, if memory grew at a like rate through every part of the soak's second half."""
    late = samples[len(samples) // 2 :]
    marks = [late[(len(late) - 1) * window // _WINDOWS] for window in range(_WINDOWS + 1)]
    growth = _steady_growth([mark.malloc for mark in marks], _LEAST_FROM_MALLOC)
    growth = growth or _steady_growth([mark.resident for mark in marks], _LEAST_RESIDENT)
    if not growth:
        return None
    return round(growth / (marks[-1].runs - marks[0].runs))


def _steady_growth(sizes: list[int], least: int) -> int | None:
    total = sizes[-1] - sizes[0]
    is_steady = all(after - before > total * _LEAST_SHARE for before, after in pairwise(sizes))
    return total if total > least and is_steady else None

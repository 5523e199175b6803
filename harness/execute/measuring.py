"""Times a session's runs, and watches the process's memory over a soak."""

import ctypes
import gc
import os
import statistics
from array import array
from collections.abc import Sequence
from pathlib import Path

from ort_parity.core.observation import Costs, MemorySample
from ort_parity.execute.adapter import Adapter, Call, Handle

_BATCHES = 32
_MOST_RUNS = 16_000
# The soak is cut short so that a fast leak does not take the machine down.
_MOST_GROWTH = 1 << 30
_SESSIONS = 3


class _MallocInfo(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_size_t) for name in ("a", "b", "c", "d", "mapped", "e", "f", "in_use", "g", "h"))


def measure(
    binding: Adapter, options: Handle, model: str, session: Handle, call: Call, seconds: float, load_seconds: float
) -> Costs:
    session_seconds = statistics.median(binding.time_session(options, model) for _ in range(_SESSIONS))
    binding.time_runs(session, call, 2)
    before = _sample(binding, 0)
    pace = min(binding.time_runs(session, call, 3)) / 1e9
    memory = [_sample(binding, 0)]
    growth = max(1, (memory[0].malloc - before.malloc) // 3)
    batch = max(1, int(min(seconds / max(pace, 1e-9), _MOST_RUNS, _MOST_GROWTH / growth)) // _BATCHES)
    # Made beforehand, so that keeping the times is not itself taken for a leak.
    stored = array("q", [0]) * (batch * _BATCHES)
    for start in range(0, len(stored), batch):
        stored[start : start + batch] = array("q", binding.time_runs(session, call, batch))
        memory.append(_sample(binding, start + batch))
    warm = sorted(stored[len(stored) // 4 :])
    return Costs(load_seconds, session_seconds, _percentiles(warm), 1e9 * len(warm) / max(1, sum(warm)), memory)


def _percentiles(ordered: Sequence[int]) -> list[float]:
    return [ordered[round((len(ordered) - 1) * share / 100)] / 1e9 for share in range(101)]


def _sample(binding: Adapter, runs: int) -> MemorySample:
    gc.collect()
    binding.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    # glibc has had this since 2.33. Without it, only resident memory is watched.
    if not (ask := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        return MemorySample(runs, 0, resident)
    ask.restype = _MallocInfo
    info = ask()
    return MemorySample(runs, info.in_use + info.mapped, resident)

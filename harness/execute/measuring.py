"""Times a session's runs, and watches the process's memory over a soak."""

import gc
import statistics
from array import array
from collections.abc import Sequence

from ort_parity.core.observation import Costs, MemorySample
from ort_parity.execute.adapter import Adapter, Call, Handle
from ort_parity.host.this_process import allocated_bytes, resident_bytes

_SESSIONS = 3
_WARM_UP_RUNS = 2
_TRIAL_RUNS = 3
# Memory is sampled after each batch.
_BATCHES = 32
_MOST_RUNS = 16_000
# The soak is cut short so that a fast leak does not take the machine down.
_MOST_GROWTH_BYTES = 1 << 30


def measure(
    adapter: Adapter, options: Handle, model: str, session: Handle, call: Call, seconds: float, load_seconds: float
) -> Costs:
    """Times opening the model with these options, then runs the session for up to `seconds`."""
    session_seconds = statistics.median(adapter.time_session(options, model) for _ in range(_SESSIONS))
    adapter.time_runs(session, call, _WARM_UP_RUNS)

    before_trial = _sample_memory(adapter, 0)
    seconds_per_run = max(1, min(adapter.time_runs(session, call, _TRIAL_RUNS))) / 1e9
    memory = [_sample_memory(adapter, 0)]
    growth_per_run = max(1, (memory[0].malloc - before_trial.malloc) // _TRIAL_RUNS)
    affordable_runs = int(min(seconds / seconds_per_run, _MOST_GROWTH_BYTES / growth_per_run, _MOST_RUNS))
    batch = max(1, affordable_runs // _BATCHES)

    # Made beforehand, so that keeping the times is not itself taken for a leak.
    nanoseconds = array("q", [0]) * (batch * _BATCHES)
    for start in range(0, len(nanoseconds), batch):
        nanoseconds[start : start + batch] = array("q", adapter.time_runs(session, call, batch))
        memory.append(_sample_memory(adapter, start + batch))

    # The first quarter lets compilers and caches settle.
    settled = sorted(nanoseconds[len(nanoseconds) // 4 :])
    runs_per_second = 1e9 * len(settled) / max(1, sum(settled))
    return Costs(load_seconds, session_seconds, _percentiles_in_seconds(settled), runs_per_second, memory)


def _percentiles_in_seconds(ordered: Sequence[int]) -> list[float]:
    last = len(ordered) - 1
    return [ordered[round(last * percent / 100)] / 1e9 for percent in range(101)]


def _sample_memory(adapter: Adapter, runs: int) -> MemorySample:
    gc.collect()
    adapter.collect()
    return MemorySample(runs, allocated_bytes(), resident_bytes())

"""Only steady growth is a leak."""

import pytest

from ort_parity.core.observation import MemorySample
from ort_parity.judge.leaks import leak_per_run

SOAK = range(0, 16_001, 500)


def from_malloc(growth):
    return leak_per_run([MemorySample(runs, 5000 + growth(runs), 0) for runs in SOAK])


def resident(growth):
    return leak_per_run([MemorySample(runs, 0, 5000 + growth(runs)) for runs in SOAK])


@pytest.mark.parametrize(
    ("growth", "leak"),
    [
        (lambda runs: 1000 * runs, 1000),
        (lambda runs: 1000 * max(runs, 8000), 1000),
        (lambda runs: 1000 * max(runs, 10_000), None),
        (lambda runs: 1000 * min(runs, 14_000), None),
        (lambda runs: 1000 * min(runs, 15_000), 875),
        (lambda runs: 1000 * min(runs, 14_500), None),
        (lambda runs: 100_000 * min(runs, 5000), None),
        (lambda runs: (1 << 28) * (runs > 12_000), None),
        (lambda runs: 1 << runs.bit_length() + 10, None),
        (lambda runs: runs, None),
    ],
)
def test_only_growth_through_the_whole_second_half_is_a_leak(growth, leak):
    assert (from_malloc(growth), resident(growth)) == (leak, leak)


def test_the_least_growth_that_counts():
    assert [from_malloc(lambda runs, size=size: size * runs // 8000) for size in (256 << 10, 257 << 10)] == [None, 33]
    assert [resident(lambda runs, size=size: size * runs // 8000) for size in (2048 << 10, 2049 << 10)] == [None, 262]

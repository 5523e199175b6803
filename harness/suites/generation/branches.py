"""Chooses values that take each side of the branches that an input decides."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ort_parity.suites.generation.clues import InputClues, Role

_MOST_CONSTANTS = 8
_MOST_COMBINATIONS = 16
_SAMPLE_RATES = (16000, 8000)


class Interval(NamedTuple):
    """The values from one to another, with both ends."""

    low: float
    high: float


def branch_constants(clues: InputClues, *, exact: bool) -> list[float]:
    """The constants that branches test the input for equality with, or else for order, as the graph lists them."""
    constants: list[float] = []
    for landmark in clues.landmarks:
        if landmark.decides_branch and landmark.is_exact == exact:
            constants += landmark.values[:_MOST_CONSTANTS].tolist()
    return list(dict.fromkeys(constants))[:_MOST_CONSTANTS]


def sides_of(role: Role, clues: InputClues, *, is_whole: bool) -> list[Interval]:
    """An interval for each way that the input can send the branches, the likeliest first."""
    equals = branch_constants(clues, exact=True)
    if role is Role.SAMPLE_RATE:
        rates = dict.fromkeys([*sorted(equals, key=lambda rate: rate != _SAMPLE_RATES[0]), *_SAMPLE_RATES])
        return [Interval(rate, rate) for rate in rates]
    if not clues.decides_branch:
        return []
    if role is Role.FLAG:
        return [Interval(1, 1), Interval(0, 0)]
    if role not in (Role.NUMBERS, Role.FACTOR, Role.FRACTION, Role.INDICES):
        return []
    constants = [*equals, *branch_constants(clues, exact=False)]
    if not constants and role is not Role.NUMBERS:
        return []
    # Where the test is not known, the sign is the best guess.
    exact = [Interval(constant, constant) for constant in dict.fromkeys(constants or [0])]
    return exact + _between(sorted(set(constants or [0])), is_whole=is_whole)


def combinations(sides: Mapping[str, Sequence[Interval]]) -> list[dict[str, Interval]]:
    """Every combination of the inputs' sides, which reaches nested branches too, or else each side at least once."""
    if not sides:
        return []
    if math.prod(map(len, sides.values())) <= _MOST_COMBINATIONS:
        return [dict(zip(sides, chosen, strict=True)) for chosen in itertools.product(*sides.values())]
    chosen = []
    for turn in range(max(map(len, sides.values()))):
        chosen.append({name: intervals[turn % len(intervals)] for name, intervals in sides.items()})
    # Then one input at a time leaves the first combination.
    for name, intervals in sides.items():
        chosen.append(chosen[0] | {name: intervals[-1]})
    return chosen[: 2 * _MOST_COMBINATIONS]


def _between(constants: Sequence[float], *, is_whole: bool) -> list[Interval]:
    """The intervals above, between and below these sorted constants."""
    # The outer two keep to their own side of zero, so that a sum of such values lies on the same side as each.
    top, bottom = max(constants[-1], 0), min(constants[0], 0)
    above = Interval(top + 1, top + 3 + top / 4)
    below = Interval(bottom - 3 + bottom / 4, bottom - 1)
    intervals = [above]
    for low, high in itertools.pairwise(constants):
        margin = 1 if is_whole else (high - low) / 8
        if low + margin <= high - margin:
            intervals.append(Interval(low + margin, high - margin))
    if constants[0] > 1:
        # A count or a size may have to be positive.
        intervals.append(Interval(constants[0] / 2, constants[0] - 1 if is_whole else constants[0] * 7 / 8))
    return [*intervals, below]

"""Chooses values that take each side of the branches that an input decides."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ort_parity.suites.generation.clues import InputClues, Landmark, Role

_MOST_CONSTANTS = 12
_MOST_COMBINATIONS = 32
# The others are masks or the operands of single ops, which have only a few values that mean anything.
_TAKE_ANY_VALUE = {Role.FACTOR, Role.FRACTION, Role.INDICES, Role.IMAGE, Role.SOUND, Role.STATE}
_TAKE_ANY_VALUE |= {Role.LENGTHS, Role.POSITIONS, Role.IMAGE_SIZE}
_SAMPLE_RATES = (16000, 8000)


class Interval(NamedTuple):
    """The values from one to another, with both ends."""

    low: float
    high: float
    # True if only one element lies there and the others are zero, so that their sum and their norm lie there too.
    is_alone: bool = False


class Decider(NamedTuple):
    """An input that decides a branch, or one column of it."""

    input: str
    column: int | None = None


def is_switch(role: Role, clues: InputClues, *, is_whole: bool) -> bool:
    """Whether the input chooses among a few ways to run the model, and most other values of it mean nothing."""
    if role is Role.SAMPLE_RATE:
        return True
    is_one_integer = is_whole and clues.shape in ((), (1,)) and role in (Role.NUMBERS, Role.INDICES)
    is_listed = bool(clues.index_ranges or clues.categories)
    return is_one_integer and not is_listed and any(each.is_exact and each.decides_branch for each in clues.landmarks)


def sides_of(name: str, role: Role, clues: InputClues, *, is_whole: bool) -> dict[Decider, list[Interval]]:
    """An interval for each way that the input, or each of its columns, can send the branches, the likeliest first."""
    tests = [landmark for landmark in clues.landmarks if landmark.decides_branch]
    if role is Role.SAMPLE_RATE:
        tested = sorted(_constants(tests, exact=True), key=lambda rate: rate != _SAMPLE_RATES[0])
        return {Decider(name): [Interval(rate, rate) for rate in dict.fromkeys([*tested, *_SAMPLE_RATES])]}
    if not clues.decides_branch:
        return {}
    if role is Role.FLAG:
        return {Decider(name): [Interval(1, 1), Interval(0, 0)]}
    if role is not Role.NUMBERS and not (tests and role in _TAKE_ANY_VALUE):
        return {}
    if clues.width > 1 and tests and all(len(test.columns) == 1 for test in tests):
        by_column: dict[int, list[Landmark]] = defaultdict(list)
        for test in tests:
            by_column[int(test.columns[0])].append(test)
        return {Decider(name, column): _sides(own, is_whole=is_whole) for column, own in by_column.items()}
    return {Decider(name): _sides(tests, is_whole=is_whole)}


def combinations(sides: Mapping[Decider, Sequence[Interval]]) -> list[dict[Decider, Interval]]:
    """Every combination of the sides, which reaches nested branches too, or else the likeliest, and each side once."""
    if not sides:
        return []
    if math.prod(map(len, sides.values())) <= _MOST_COMBINATIONS:
        return [dict(zip(sides, chosen, strict=True)) for chosen in itertools.product(*sides.values())]
    chosen = []
    for turn in range(max(map(len, sides.values()))):
        chosen.append({decider: intervals[turn % len(intervals)] for decider, intervals in sides.items()})
    ends = {decider: (intervals[0], intervals[-1]) for decider, intervals in sides.items()}
    if 2 ** len(ends) <= _MOST_COMBINATIONS:
        return chosen + [each for each in combinations(ends) if each not in chosen]
    # One at a time leaves the first combination.
    return chosen + [chosen[0] | {decider: ends[decider][-1]} for decider in list(ends)[:_MOST_COMBINATIONS]]


def _constants(tests: Sequence[Landmark], *, exact: bool) -> list[float]:
    """Those of the tests for equality, or else for order, as the graph lists them."""
    constants: list[float] = []
    for test in tests:
        if test.is_exact == exact:
            constants += test.values[:_MOST_CONSTANTS].tolist()
    return list(dict.fromkeys(constants))[:_MOST_CONSTANTS]


def _sides(tests: Sequence[Landmark], *, is_whole: bool) -> list[Interval]:
    """The first and the last lie on opposite sides of the tests."""
    equals = _constants(tests, exact=True)
    # Where the test is not known, the sign is the best guess.
    constants = [*equals, *_constants(tests, exact=False)] or [0]
    exact = [Interval(constant, constant) for constant in constants]
    above, *inner, below = _between(sorted(set(constants)), is_whole=is_whole)
    sides = [*exact, above, *inner] if equals else [above, *exact, *inner]
    if any(test.is_of_summary for test in tests):
        sides += [side._replace(is_alone=True) for side in (*exact, *inner) if side.low or side.high]
        # The least that a norm can be.
        sides.append(Interval(0, 0))
    return list(dict.fromkeys([*sides, below]))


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

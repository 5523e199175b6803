"""Draws plain numbers, as a table with a row for each item and the input's columns."""

import math
from collections.abc import Mapping
from itertools import groupby
from typing import TypeVar

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.element_types import TYPES
from ort_parity.suites.generation.recipes import MISSING_TURNS, MOST_TURNS, Values
from ort_parity.suites.generation.values.request import Request

T = TypeVar("T")

# Wide values stay below 2 to these powers. In a network, rounding errors grow with the values, and past the default
# tolerance two releases of ONNX Runtime would seem to differ.
_WIDEST_POWER = 13
_WIDEST_IN_SHALLOW_NETWORK = 5
_WIDEST_IN_DEEP_NETWORK = 2
_WIDEST_WITH_HALF_FLOATS = 4
_NARROWEST_POWER = -7
# A size is a product of such values, and stays within this.
_MOST_ELEMENTS = 4096


def uniform(random: np.random.Generator, shape: tuple[int, ...], element: str = "float32") -> NDArray:
    """Floats from 0 to 1, with as many digits as the element type has."""
    return np.asarray(random.random(shape, np.float64 if element == "float64" else np.float32))


def bell(random: np.random.Generator, shape: tuple[int, ...], element: str = "float32") -> NDArray:
    """Floats with a mean of 0 and a deviation of 1, between -3 and 3."""
    total = uniform(random, shape, element) + uniform(random, shape, element) + uniform(random, shape, element)
    return np.asarray(total * 2 - 3)


def draw_numbers(request: Request) -> NDArray:
    """Numbers that suit the recipe, and the scale that the graph expects."""
    shape = (request.rows, request.clues.width)
    if request.clues.is_setting and request.recipe.values in (Values.ONES, Values.ZEROS):
        # A step of 0 might never end a loop.
        refuses_zero = request.clues.ends_loop or request.clues.may_divide
        return np.full(shape, int(request.recipe.values is Values.ONES or refuses_zero))
    if request.clues.largest_safe is not None:
        return _sizes(request, shape, request.clues.largest_safe)
    table = _floats(request, shape) if request.is_float else _integers(request, shape)
    # These two owe nothing to the weights, so two versions of a model get the same.
    if request.recipe.values not in (Values.SIGNED, Values.WIDE):
        table = _on_scale(request, table)
        table = _near_examples(request, table)
    return table


def with_known_values(request: Request, table: NDArray) -> NDArray:
    """The table, with indices and categories in the columns that take those."""
    clues = request.clues
    if clues.index_ranges or clues.categories:
        table = table.astype(np.float64 if request.is_float else np.int64)
    for categories, columns in _grouped(clues.categories):
        known, part = np.array(categories, table.dtype), table[:, columns]
        drawn = known[choices_for(request, len(known), part.shape)]
        if request.recipe.values in (Values.LEAVES, Values.THRESHOLDS):
            # Trees may have chosen among the categories already.
            drawn = np.where(np.isin(part, known), part, drawn)
        if request.recipe.values is Values.UNKNOWN and not clues.refuses_unknown:
            drawn[unknown_rows(request, columns[0])] = known.max() + 1
        table[:, columns] = drawn
    for (low, high), columns in _grouped(clues.index_ranges):
        table[:, columns] = low + choices_for(request, high - low + 1, (len(table), len(columns)))
    return table


def with_landmarks(request: Request, table: NDArray) -> NDArray:
    """The table, with most values on a constant that their column is compared with, or just beside one."""
    constants, counts = request.clues.constants_by_column()
    if not len(constants):
        return table
    # Each place takes its constants and the three steps in turn, and then keeps its own value for three turns.
    turns = _turns(request, table.shape)
    # Later rows take them at random, so that tests of several columns meet in every combination.
    later = turns[3 * (int(counts.max()) + 1) :]
    later[:] = request.random.integers(3 * (counts + 1), size=later.shape)
    choices = turns // 3 % (counts + 1)
    chosen = constants[np.minimum(np.cumsum(counts) - counts + choices, len(constants) - 1)]
    step = np.maximum(np.abs(chosen), 1 / 64) / 512 if request.is_float else 1
    return np.where(choices < counts, chosen + np.array([0, 1, -1])[turns % 3] * step, table)


def with_missing(request: Request, table: NDArray) -> NDArray:
    """The table, with some values missing in the columns where the graph allows for that."""
    markers = request.clues.missing
    is_allowed = markers != np.inf if request.is_float else np.isfinite(markers)
    is_missing = uniform(request.random, table.shape) < 1 / MISSING_TURNS
    if len(table) < MISSING_TURNS:
        places = np.add.outer(np.arange(len(table)), np.arange(request.clues.width))
        is_missing = (places - request.recipe.repeat) % MISSING_TURNS == 0
    is_missing[:1, :1] |= request.recipe.repeat == 0
    return np.where(is_missing & is_allowed, markers, table)


def within_limits(request: Request, table: NDArray) -> NDArray:
    """The table, without any value that is past the end of a table, makes a tensor huge, or divides by zero."""
    clues = request.clues
    for (low, high), columns in _grouped(clues.index_ranges):
        table[:, columns] = np.clip(np.nan_to_num(table[:, columns]), low, high)
    if clues.largest_safe is not None and not clues.index_ranges and not clues.categories:
        table = np.clip(table, -clues.largest_safe, clues.largest_safe)
    if clues.poles:
        table = np.where(np.isin(np.trunc(table), clues.poles), max(clues.poles) + 1, table)
    return table


def each_in_turn(random: np.random.Generator, choices: int, count: int) -> NDArray:
    """Places in a list, at random, with none coming up twice before every one has come up once."""
    return np.asarray(random.permutation(np.resize(random.permutation(choices), count)))


def _grouped(by_column: Mapping[int, T]) -> list[tuple[T, list[int]]]:
    """Each value with the run of columns that have it. A sequence of fixed length may have thousands."""
    runs = groupby(by_column, key=by_column.__getitem__)
    return [(value, list(columns)) for value, columns in runs]


def unknown_rows(request: Request, column: int) -> slice:
    """The rows in which a column gets an unknown category: every other one, so that it also meets known ones."""
    return slice((request.clues.first_column + column) % min(request.rows, 2), None, 2)


def _turns(request: Request, shape: tuple[int, ...]) -> NDArray:
    """Counts down each column of a table, and goes on from one set to the next of the same purpose."""
    rows, columns = shape
    return np.asarray(np.add.outer(np.arange(rows), np.arange(columns)) + request.recipe.repeat * rows)


def choices_for(request: Request, size: int, shape: tuple[int, ...]) -> NDArray:
    """A table of places in a list of this size. A short list is used in full, and a long one to both its ends."""
    random, count = request.random, math.prod(shape)
    if request.recipe.values is Values.IN_TURN:
        turns = _turns(request, shape)
        if size <= MOST_TURNS * len(turns):
            return np.asarray((turns - 1) % size)
        return np.where(turns < 2, (turns - 1) % size, random.integers(size, size=shape))
    if size <= 2 * count:
        return each_in_turn(random, size, count).reshape(shape)
    anywhere = random.integers(size, size=count)
    # A vocabulary has its commonest tokens first.
    early = anywhere >> random.integers(max(1, size.bit_length() - 6), size=count)
    rows = np.where(uniform(random, (count,)) < 0.5, anywhere, early)
    has_ends = request.recipe.values in (Values.SIGNED, Values.LIKELY_ROWS)
    if has_ends and count > 2:
        rows[1:3] = size - 1, 0
    elif has_ends:
        rows[0] = size - 1
    return rows.reshape(shape)


def _floats(request: Request, shape: tuple[int, int]) -> NDArray:
    random, element = request.random, request.element
    if request.recipe.values is Values.WIDE:
        powers = random.integers(_NARROWEST_POWER, _widest_power(request), shape, np.int8)
        powers.flat[:1] = _widest_power(request) - 1
        table = np.ldexp(1 + uniform(random, shape, element), powers)
        kinds = random.integers(16, size=shape, dtype=np.int8)
        kinds.flat[:1] = 1
        # Most are positive, as most measurements are.
        return np.asarray(np.where(kinds == 0, 0, np.where(kinds > 10, -table, table)))
    if request.recipe.values is Values.SIGNED:
        return _with_both_signs(bell(random, shape, element))
    return uniform(random, shape, element)


def _integers(request: Request, shape: tuple[int, int]) -> NDArray:
    clues, random, values = request.clues, request.random, request.recipe.values
    element = TYPES[request.element]
    is_signed = element.kind == "int"
    if clues.may_divide and not clues.poles:
        return random.integers(1, 100 if values is Values.WIDE else 10, shape)
    # Nothing says how long the table is, and a custom op may not check.
    if clues.may_index or (clues.feeds_custom_op and values not in (Values.SIGNED, Values.WIDE)):
        return random.integers(8 if values is Values.WIDE else 2, size=shape)
    if element.bits <= 8:
        # The lowest is left out, since dividing it by -1 overflows.
        highest = 2 ** (element.bits - is_signed) - 1
        lowest = -highest if is_signed and values in (Values.SIGNED, Values.WIDE) else 0
        return random.integers(lowest, highest, shape, np.int16, endpoint=True)
    if values is Values.WIDE:
        bits = min(element.bits - 2, 40)
        is_measurement = clues.feeds_trees or not np.isnan(clues.spreads).all()
        if clues.feeds_custom_op or is_measurement or request.model.layers or request.model.has_half_floats:
            bits = min(bits, max(_widest_power(request), 4))
        shifts = random.integers(bits, size=shape)
        shifts.flat[:1] = 0
        table = random.integers(2 ** (bits - 1), 2**bits, shape) >> shifts
        is_negative = uniform(random, shape) < (0.3 if is_signed else 0)
        is_negative.flat[:1] = False
        return np.where(is_negative, -table, table)
    if values is Values.SIGNED and is_signed:
        return _with_both_signs(random.integers(1, 10, shape) * (2 * random.integers(2, size=shape) - 1))
    return random.integers(10, size=shape)


def _with_both_signs(table: NDArray) -> NDArray:
    """Chance alone would leave a scalar positive half of the time."""
    table.flat[:1] = -np.abs(table.flat[:1])
    table.flat[1:2] = np.abs(table.flat[1:2])
    return table


def _sizes(request: Request, shape: tuple[int, int], largest: float) -> NDArray:
    """Small numbers, for an input that can decide how much memory or time a run takes."""
    if request.is_float:
        if request.count > 8 and (request.model.layers or not request.clues.may_divide):
            fractions = uniform(request.random, shape, request.element)
            # A network predicts plausible sizes only from features near zero.
            if (request.model.layers or request.recipe.values is Values.SIGNED) and not request.clues.ends_loop:
                fractions = (fractions - 0.5) / 2
            return fractions * min(largest, 1)
        # Not near zero, since it may be a step or a divisor.
        return np.asarray((1 + uniform(request.random, shape, request.element)) / 2 * min(largest, 1))
    highest = 4
    while highest > 1 and (highest > largest or highest ** min(request.count, 64) > _MOST_ELEMENTS):
        highest -= 1
    if request.count > 32:
        return request.random.integers(2, size=shape)
    if request.count == 1:
        # In turn, so that the first sets differ.
        return np.full(shape, (request.recipe.turn + 1) % highest + 1)
    return request.random.integers(1, highest, shape, endpoint=True)


def _widest_power(request: Request) -> int:
    model = request.model
    if model.is_deep or TYPES[request.element].bits <= 8:
        return _WIDEST_IN_DEEP_NETWORK
    if model.has_half_floats or request.element == "float16":
        return _WIDEST_WITH_HALF_FLOATS
    return _WIDEST_IN_SHALLOW_NETWORK if model.layers else _WIDEST_POWER


def _on_scale(request: Request, table: NDArray) -> NDArray:
    clues = request.clues
    is_known = ~np.isnan(clues.spreads)
    if not is_known.any():
        return table
    centers, spreads = coarse_scale(clues.centers, clues.spreads)
    return np.asarray(np.where(is_known, centers + spreads * bell(request.random, table.shape, request.element), table))


def coarse_scale(centers: NDArray, spreads: NDArray) -> tuple[NDArray, NDArray]:
    """The scale in round figures, which a small change to the model seldom alters."""
    _, powers = np.frexp(np.nan_to_num(spreads) * 0.75)
    rounded = np.ldexp(1.0, powers)
    return np.rint(np.nan_to_num(centers) / rounded * 2) * rounded / 2, rounded


def _near_examples(request: Request, table: NDArray) -> NDArray:
    """Far from its support vectors, a kernel gives the same answer everywhere."""
    examples, random = request.clues.examples, request.random
    # The first set is left as it is, so that it does not change with the weights.
    if examples is None or request.recipe.turn == 0:
        return table
    first = examples[each_in_turn(random, len(examples), len(table))]
    second = examples[random.integers(len(examples), size=len(table))]
    shares = uniform(random, (len(table), 1))
    rows = first + (second - first) * (shares * shares * shares / 2)
    return np.where(np.isnan(rows), table, rows)

"""Draws one tensor, in the way that its role calls for."""

import math

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of, from_numpy
from ort_parity.core.values.data import Array
from ort_parity.suites.generation.clues import Role
from ort_parity.suites.generation.dimensions import Axis
from ort_parity.suites.generation.recipes import Values
from ort_parity.suites.generation.values import companions, numbers
from ort_parity.suites.generation.values.pictures import draw_images, pixel_range
from ort_parity.suites.generation.values.ranges import as_array, draw_between, in_type, stretched
from ort_parity.suites.generation.values.request import Request
from ort_parity.suites.generation.values.sounds import draw_sound
from ort_parity.suites.generation.values.texts import draw_texts

# A vocabulary that the graph does not show surely has this many tokens.
_FEWEST_TOKENS = {Values.TYPICAL: 20, Values.SIGNED: 100}
_PLAIN_ROLES = (Role.NUMBERS, Role.INDICES, Role.PAST, Role.STATE, Role.FACTOR, Role.FRACTION)
_INT16_RANGE = (-32767, 32767)


def draw_tensor(request: Request, bounds: tuple[float, float] | None, tree_rows: NDArray | None) -> Array:
    """`bounds` is the user's range. `tree_rows` has values that trees call for, and NaN where they call for none."""
    if request.role is Role.TEXT:
        return from_numpy(draw_texts(request).reshape(request.shape))
    evenly = draw_between(request, *bounds) if bounds else None
    if not request.count:
        return as_array(np.zeros(0), request)
    if evenly is not None and _is_plain(request, tree_rows):
        return as_array(evenly, request)
    table = _by_role(request, bounds).reshape(request.rows, request.clues.width)
    if tree_rows is not None:
        table = np.where(np.isnan(tree_rows), table, tree_rows)
    table = _with_clues(request, table)
    drawn = in_type(table.reshape(-1), request.element)
    if bounds and evenly is not None:
        if request.clues.poles and not request.is_float:
            evenly = np.where(np.isin(evenly, request.clues.poles), evenly.max(), evenly)
        exact = drawn.real.astype(np.float64) if request.is_float else drawn
        drawn = np.where((exact >= bounds[0]) & (exact <= bounds[1]), drawn, evenly.astype(dtype_of(request.element)))
    return as_array(drawn, request)


def _is_plain(request: Request, tree_rows: NDArray | None) -> bool:
    """Whether a range that the user gave is all that is known of the values."""
    clues = request.clues
    has_own_values = clues.categories or clues.index_ranges or clues.poles or tree_rows is not None
    is_aimed = bool(request.intervals) or request.recipe.values is Values.LANDMARKS
    return request.role in _PLAIN_ROLES and not has_own_values and not is_aimed


def _by_role(request: Request, bounds: tuple[float, float] | None) -> NDArray:
    match request.role:
        case Role.NUMBERS | Role.SAMPLE_RATE | Role.TEXT:
            return numbers.draw_numbers(request)
        case Role.IMAGE:
            return stretched(draw_images(request), *(bounds or pixel_range(request)))
        case Role.SOUND:
            bounds = bounds or (None if request.is_float else _INT16_RANGE)
            return stretched((draw_sound(request) + 1) / 2, *bounds) if bounds else draw_sound(request)
        case Role.INDICES:
            tokens = min(_FEWEST_TOKENS.get(request.recipe.values, 1000), request.clues.largest_safe or math.inf)
            return request.random.integers(math.ceil(tokens), size=request.count)
        case Role.FLAG:
            return companions.draw_flags(request)
        case Role.MASK:
            return companions.draw_mask(request)
        case Role.PADDING_MASK:
            return ~companions.draw_mask(request)
        case Role.TOKEN_TYPES:
            return companions.draw_token_types(request)
        case Role.POSITIONS:
            return companions.draw_positions(request)
        case Role.LENGTHS:
            return companions.draw_lengths(request)
        case Role.TOKEN_COUNT:
            return np.full(request.count, companions.count_of_tokens(request))
        case Role.LAST_POSITION:
            return np.full(request.count, companions.count_of_tokens(request) - 1)
        case Role.PAST | Role.STATE:
            return companions.draw_state(request)
        case Role.HAS_PAST:
            return np.full(request.count, request.layout.sizes[Axis.PAST_TOKENS] > 0)
        case Role.IMAGE_SIZE:
            return companions.draw_image_size(request)
        case Role.FACTOR:
            return companions.draw_factors(request)
        case Role.FRACTION:
            return companions.draw_fraction(request)
        case Role.NEW_SHAPE:
            return companions.draw_new_shape(request)
        case Role.RESIZE_SCALES:
            return companions.draw_resize_scales(request)
        case Role.AXES:
            return companions.draw_axes(request)


def _spans_its_table(request: Request) -> bool:
    """Whether token types or positions get any rows of their table, since the plausible ones are only the first few."""
    # A lone position may be an offset, which the tokens count on from.
    return request.recipe.is_padded and request.clues.table_rows > 2 and request.count > 1


def _with_clues(request: Request, table: NDArray) -> NDArray:
    role, values = request.role, request.recipe.values
    is_number = role in (Role.NUMBERS, Role.INDICES, Role.FACTOR)
    is_place = role in (Role.TOKEN_TYPES, Role.POSITIONS)
    if is_place:
        table = table.astype(np.int64)
    if values is Values.LIKELY_ROWS and is_number and request.clues.likely_rows > 0:
        table = numbers.choices_for(request, request.clues.likely_rows, table.shape)
    if is_number or (is_place and _spans_its_table(request)):
        table = numbers.with_known_values(request, table)
    if values is Values.LANDMARKS and (is_number or role in (Role.IMAGE, Role.SOUND, Role.STATE, Role.FRACTION)):
        table = numbers.with_landmarks(request, table)
    if values is Values.MISSING and is_number:
        table = numbers.with_missing(request, table)
    if request.intervals:
        table = _in_intervals(request, table)
    # A sample rate that a branch tests for is what the model was made to take.
    if is_number or is_place or (request.intervals and role is not Role.SAMPLE_RATE):
        table = numbers.within_limits(request, table)
    return table


def _in_intervals(request: Request, table: NDArray) -> NDArray:
    table = table.astype(np.float64)
    for column, interval in request.intervals.items():
        part = table if column is None else table[:, column]
        part[:] = stretched(request.random.random(part.shape), interval.low, interval.high)
        if interval.is_alone:
            part.flat[1:] = 0
    return table

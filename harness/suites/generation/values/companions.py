"""Draws the inputs that describe other inputs, or tune the model: masks, lengths, positions, sizes and thresholds."""

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.clues import Role
from ort_parity.suites.generation.dimensions import Axis
from ort_parity.suites.generation.recipes import Length, Values
from ort_parity.suites.generation.values.numbers import bell, uniform
from ort_parity.suites.generation.values.request import Request

# Low ones first, so that a detector keeps some boxes.
_FRACTIONS = (0.05, 0.001, 0.25, 0.01, 0.5)


def draw_mask(request: Request) -> NDArray:
    """Ones, with zeros for any padding: at the ends of the rows, or at the start of a decoder's past."""
    length = request.shape[-1] if request.shape else 1
    rows = request.count // max(length, 1)
    if not request.recipe.is_padded:
        return np.ones((rows, length), bool)
    past = min(request.layout.sizes[Axis.PAST_TOKENS], length)
    paddable = past or length
    # A lone row is padded as the second of three would be.
    kept = _unpadded(3, paddable)[1:2] if rows == 1 else _unpadded(rows, paddable)
    if past:
        return np.asarray(np.arange(length) >= past - kept[:, None])
    return np.asarray(np.arange(length) < kept[:, None])


def draw_lengths(request: Request) -> NDArray:
    """How much of each item is not padding."""
    measured = request.layout.lengths.get(request.name)
    if measured is None:
        return (np.arange(request.count) + request.recipe.turn) % 4 + 1
    return _unpadded(request.count, measured) if request.recipe.is_padded else np.full(request.count, measured)


def count_of_tokens(request: Request) -> int:
    """The past tokens and the new ones."""
    sizes = request.layout.sizes
    return sizes[Axis.PAST_TOKENS] + sizes.get(Axis.TOKENS, 1)


def draw_positions(request: Request) -> NDArray:
    """Each token's place, counted on from the past tokens."""
    length = request.shape[-1] if request.shape else 1
    first = request.layout.sizes[Axis.PAST_TOKENS]
    if not first and request.recipe.values is Values.SIGNED and not request.has_loaded:
        first = 1
    return np.resize(np.arange(first, first + length), request.count)


def draw_token_types(request: Request) -> NDArray:
    """One sentence in the first set, and a pair in the others."""
    length = request.shape[-1] if request.shape else 1
    is_pair = request.recipe.turn > 0 and not request.has_loaded
    return np.resize(np.arange(length) >= (length + 1) // 2, request.count) & is_pair


def draw_flags(request: Request) -> NDArray:
    """True and False, with the first of them taking turns from set to set."""
    flags = uniform(request.random, (request.count,)) < 0.5
    flags[:1] = request.recipe.turn % 2 == 0
    return flags


def draw_state(request: Request) -> NDArray:
    """Numbers of both signs. Beside loaded inputs, the first set has the zeros that a stream starts with."""
    if request.has_loaded and request.recipe.turn == 0:
        return np.zeros(request.count, np.float32)
    spread = 0.25 if request.role is Role.STATE else 1 + (request.recipe.values is not Values.TYPICAL)
    return bell(request.random, (request.count,), request.element) * spread


def draw_image_size(request: Request) -> NDArray:
    """The height and the width of the image."""
    sizes = request.layout.sizes
    return np.resize([sizes.get(Axis.HEIGHT, 1), sizes.get(Axis.WIDTH, 1)], request.count)


def draw_factors(request: Request) -> NDArray:
    """Numbers near 1, and in the first set 1 itself."""
    if request.recipe.turn == 0:
        return np.ones(request.count)
    # A low speed makes speech several times longer, so only short inputs get one.
    low, high = (0.25, 0.35) if request.recipe.length is Length.SHORT else (0.625, 1.25)
    return low + uniform(request.random, (request.count,)) * (high - low)


def draw_fraction(request: Request) -> NDArray:
    """One of a few numbers between 0 and 1."""
    return np.full(request.count, _FRACTIONS[request.recipe.turn % len(_FRACTIONS)])


def draw_new_shape(request: Request) -> NDArray:
    """A shape that any tensor can be given: all of its elements on one axis."""
    shape = np.ones(request.count, np.int64)
    shape[request.recipe.turn % max(request.count, 1) :][:1] = -1
    return shape


def draw_resize_scales(request: Request) -> NDArray:
    """Scales for the last two axes, with 1 for the others."""
    scales = np.ones(request.count)
    scales[-2:] = (2, 1.5, 0.5)[request.recipe.turn % 3]
    return scales


def draw_axes(request: Request) -> NDArray:
    """The first axes, or the last ones."""
    return np.arange(request.count) - request.count * (request.recipe.turn % 2)


def _unpadded(rows: int, length: int) -> NDArray:
    """The first row is full, as the longest in a real batch is, and the others are shorter."""
    return np.asarray(length - np.arange(rows) % 8 * length // min(max(rows, 1) + 1, 9))

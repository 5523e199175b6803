"""The size that a recipe gives each kind of axis, where nothing else decides it."""

import math
from collections.abc import Mapping, Sequence

from ort_parity.suites.generation.clues import InputClues, ModelClues, Role
from ort_parity.suites.generation.dimensions import Axis
from ort_parity.suites.generation.recipes import Batch, Length, Recipe

# More than one element, so that order and stride matter.
_FREE_SIZE = 4
_SEVERAL = 3
_CHANNELS = 3
_HEIGHTS = {Length.USUAL: 224, Length.SHORT: 64, Length.LONG: 256}
_WIDTHS = {Length.USUAL: 224, Length.SHORT: 192, Length.LONG: 384}
_LINE_HEIGHTS = (32, 48, 64)
_TOKENS = {Length.USUAL: 16, Length.SHORT: 1, Length.LONG: 128}
_ENCODER_TOKENS = {Length.USUAL: 16, Length.SHORT: 3, Length.LONG: 40}
_PAST_TOKENS = {Length.USUAL: 4, Length.SHORT: 1, Length.LONG: 40, Length.PROMPT: 0}
_NEW_TOKENS = {Length.USUAL: 1, Length.SHORT: 1, Length.LONG: 5, Length.PROMPT: 24}
_FRAMES = {Length.USUAL: 64, Length.SHORT: 16, Length.LONG: 200}
_MILLISECONDS = {Length.USUAL: 1000, Length.SHORT: 250, Length.LONG: 2500}
# A model that carries a state takes sound a frame at a time.
_FRAME_MILLISECONDS = {Length.USUAL: 32, Length.SHORT: 36, Length.LONG: 96}
# Each token of a model that speaks becomes thousands of samples.
_LONGEST_SPOKEN = 32
# RoBERTa's positions start at 2.
_SPARE_POSITIONS = 2
_LARGEST_STRIDE = 128
_FEWEST_TOKENS = 8
_HEAVY_WEIGHTS = 24 << 20
_MOST_FRAMES = 32
_MOST_ROWS = 256
_MOST_TREE_ROWS = 512
# Enough for every category, or every row of a table.
_MOST_ROWS_FOR_LISTS = 1024
_MOST_CELLS = 1 << 16
_MOST_CELLS_IN_NETWORK = 1 << 14
# Each map takes the three bindings about a millisecond, so only a model that is slow to open gets many.
_FEWEST_MAPS = 64
_BYTES_FOR_EACH_MAP = 6 << 10
# Rows times the bytes of weights that each goes through.
_MOST_WORK = 1 << 30


class UsualSizes:
    """Sizes that suit one model."""

    def __init__(
        self, clues: ModelClues, roles: Mapping[str, Role], axes: Mapping[str, Sequence[Axis]], weight_bytes: int
    ) -> None:
        self._clues = clues
        self._roles = set(roles.values())
        self._weight_bytes = weight_bytes
        self.is_heavy = weight_bytes > _HEAVY_WEIGHTS
        open_axes = [_open_axes(clues.inputs[name], axes[name]) for name in axes]
        self._has_past = any(Axis.PAST_TOKENS in each for each in open_axes) or Role.PAST in self._roles
        self._most_other_axes = max((each.count(Axis.OTHER) for each in open_axes), default=0)
        self._names_batch = any("batch" in str(each.shape).lower() for each in clues.inputs.values())
        has_high_rank = any(len(each.shape) > 2 for each in clues.inputs.values())
        self._is_table = not has_high_rank and Role.SOUND not in self._roles
        # A few indices in a row are more likely a user and an item than a sentence.
        self._has_tokens = any(
            Axis.TOKENS in axes[name] and each.shape[-1] not in range(_FEWEST_TOKENS)
            for name, each in clues.inputs.items()
        )
        self._decides_sizes = any(each.largest_safe is not None for each in clues.inputs.values())

    def size(self, axis: Axis, clues: InputClues, recipe: Recipe, sample_rate: int) -> int:
        """The size for an axis of an input with these clues."""
        length = Length.USUAL if recipe.length is Length.PROMPT else recipe.length
        match axis:
            case Axis.BATCH:
                return self._batch(recipe.batch, length)
            case Axis.CHANNELS:
                return _CHANNELS
            case Axis.HEIGHT:
                return _height(length, clues)
            case Axis.WIDTH:
                return _for_strides(_WIDTHS[length], clues)
            case Axis.SAMPLES:
                if Role.STATE in self._roles:
                    return _FRAME_MILLISECONDS[length] * sample_rate // 1000
                return max(_MILLISECONDS[length] * sample_rate // 1000, clues.least_side)
            case Axis.TOKENS | Axis.ALL_TOKENS:
                wanted = _NEW_TOKENS[recipe.length] if self._has_past else _TOKENS[length]
                return max(self._within_positions(wanted), clues.least_side)
            case Axis.PAST_TOKENS:
                return min(_PAST_TOKENS[recipe.length], self._within_positions(_TOKENS[Length.LONG]) // 2)
            case Axis.ENCODER_TOKENS:
                return self._within_positions(_ENCODER_TOKENS[length])
            case Axis.OTHER:
                return self._other(length, clues)

    def many_rows(self) -> int:
        """How many items the largest batch has."""
        if Role.SOUND in self._roles and Role.STATE in self._roles:
            return _MOST_FRAMES
        if not self._is_table:
            return 2 if self.is_heavy else _SEVERAL
        if self._has_tokens or self._decides_sizes:
            return _SEVERAL if self._decides_sizes else 8
        inputs = self._clues.inputs.values()
        cells = sum(each.shape[-1] if each.shape and isinstance(each.shape[-1], int) else each.width for each in inputs)
        if cells > _MOST_CELLS:
            return _SEVERAL
        wanted = _MOST_TREE_ROWS if self._clues.splits else _MOST_ROWS
        if any(wanted < max(each.most_categories, each.table_rows) <= _MOST_ROWS_FOR_LISTS for each in inputs):
            wanted = _MOST_ROWS_FOR_LISTS
        rows = min(wanted, _MOST_CELLS // max(cells, 1))
        if self._clues.layers:
            rows = min(rows, _MOST_WORK // max(self._weight_bytes, 1), _MOST_CELLS_IN_NETWORK // max(cells, 1))
        if self._clues.gives_maps:
            rows = min(rows, max(_FEWEST_MAPS, self._weight_bytes // _BYTES_FOR_EACH_MAP))
        # A power of two, so that a small change to the model does not change it.
        return max(1 << max(rows, 1).bit_length() - 1, 8)

    def _batch(self, batch: Batch, length: Length) -> int:
        if batch is Batch.MANY:
            return self.many_rows()
        if batch is Batch.HALF_AS_MANY:
            return max(self.many_rows() // 2, _SEVERAL)
        if batch is Batch.SEVERAL:
            return _SEVERAL
        # Many models take only one item, whatever they declare.
        if self._names_batch or not self._is_table or self._has_tokens or length is Length.SHORT:
            return 1
        return _FREE_SIZE

    def _other(self, length: Length, clues: InputClues) -> int:
        if clues.convolved_axes:
            return _for_strides(_FRAMES[length] if self._most_other_axes == 1 else _FRAMES[length] // 4, clues)
        if length is Length.LONG:
            # Odd, so that a vectorised loop has a tail.
            return self._within_positions({1: 67, 2: 19}.get(self._most_other_axes, 5))
        return 1 if length is Length.SHORT else _FREE_SIZE

    def _within_positions(self, tokens: int) -> int:
        if self._decides_sizes and self._clues.layers and not self._has_past and Role.MASK not in self._roles:
            tokens = min(tokens, _LONGEST_SPOKEN)
        most = self._clues.most_positions
        return tokens if most is None else max(1, min(tokens, most - _SPARE_POSITIONS))


def _open_axes(clues: InputClues, axes: Sequence[Axis]) -> list[Axis]:
    return [axis for axis, size in zip(axes, clues.shape, strict=True) if not isinstance(size, int)]


def _height(length: Length, clues: InputClues) -> int:
    if clues.height_stride <= clues.stride:
        return _for_strides(_HEIGHTS[length], clues)
    # This shrinks the height faster than the width, as a reader of lines of text does. It must end with one row.
    heights = sorted(_LINE_HEIGHTS, key=lambda height: (height != clues.height_stride, height != 48))
    return heights[length is Length.SHORT]


def _for_strides(size: int, clues: InputClues) -> int:
    """A size that outlasts the convolutions, and that their strides divide, as skip connections need."""
    step = clues.stride if clues.stride <= _LARGEST_STRIDE else 1
    return math.ceil(max(size, clues.least_side) / step) * step

"""Guesses what each input stands for: from what the graph does with it, and then from its name, type and shape."""

import re
from collections.abc import Mapping

from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.suites.generation.clues import InputClues, ModelClues, Role

_CHANNEL_COUNTS = (1, 3, 4)
_SMALLEST_IMAGE_SIDE = 8
_IMAGE_WORDS = {"image", "images", "img", "pixel", "pixels"}
_SOUND_WORDS = {"audio", "wav", "wave", "waveform", "waveforms", "pcm", "speech"}
_LENGTH_WORDS = {"len", "lens", "length", "lengths", "seqlen", "seqlens"}
_STATE_WORDS = {"state", "h", "c", "h0", "c0", "hx", "cx"}
_FACTOR_WORDS = {"scale", "scales", "speed", "temperature", "penalty"}


def words_in(name: str) -> set[str]:
    """The words of a name such as `attention_mask:0` or `inputIds`, in lower case."""
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+[0-9]*|[A-Z]+", str(name))}


def choose_roles(tensors: Mapping[str, TensorType], clues: ModelClues) -> dict[str, Role]:
    """The role of each input."""
    roles = {name: _role_of(words_in(name), tensor.element, clues.inputs[name]) for name, tensor in tensors.items()}
    if Role.SAMPLE_RATE in roles.values():
        for name, role in roles.items():
            if role is Role.NUMBERS and TYPES[tensors[name].element].kind == "float" and _is_mono(clues.inputs[name]):
                roles[name] = Role.SOUND
    # Without what they describe, these are inputs like any other.
    pasts = [clues.inputs[name].shape for name, role in roles.items() if role is Role.PAST]
    can_past_be_empty = any(not isinstance(size, int) for shape in pasts for size in shape[1:])
    for name, role in roles.items():
        if role is Role.IMAGE_SIZE and Role.IMAGE not in roles.values():
            roles[name] = Role.NUMBERS
        if role is Role.HAS_PAST and not can_past_be_empty:
            roles[name] = Role.FLAG
    return roles


def channel_axis(shape: tuple[int | str | None, ...]) -> int | None:
    """The axis of an image of this shape that holds its colours. None if it has none."""
    if len(shape) not in (3, 4):
        return None
    first, last = len(shape) - 3, len(shape) - 1
    for axis in (first, last):
        if shape[axis] in _CHANNEL_COUNTS or "channel" in str(shape[axis]).lower():
            return axis
    return None


def _role_of(words: set[str], element: str, clues: InputClues) -> Role:
    kind = TYPES[element].kind
    if kind == "string":
        return Role.TEXT
    if clues.role:
        return clues.role
    # A table's columns have names of every sort, such as `petal_length`.
    is_column = clues.is_feature and _is_short(clues) and not clues.index_ranges
    if is_column or clues.feeds_trees or clues.categories:
        return Role.FLAG if kind == "bool" else Role.NUMBERS
    if "mask" in words and clues.shape and clues.table_rows <= 2:
        return Role.PADDING_MASK if words & {"padding", "pad"} else Role.MASK
    if kind == "bool":
        return Role.HAS_PAST if words & {"cache", "past"} else Role.FLAG
    # A forecaster's `past_values` are no such thing.
    if words & {"past", "cache"} and len(clues.shape) >= (3 if words & {"key", "cache"} else 4):
        return Role.PAST
    if _is_image(words, element, clues) and not clues.index_ranges:
        return Role.IMAGE
    if _is_short(clues) and not clues.index_ranges:
        if words & {"sr", "samplerate"} or ("rate" in words and words & {"sample", "sampling"}):
            return Role.SAMPLE_RATE
        if words & {"size", "sizes", "shape", "hw"} and clues.shape[-1:] == (2,):
            return Role.IMAGE_SIZE
    if _is_mono(clues) and words & _SOUND_WORDS and (kind == "float" or element == "int16"):
        return Role.SOUND
    if kind == "float":
        return _role_of_floats(words, clues)
    return _role_of_integers(words, clues)


def _role_of_integers(words: set[str], clues: InputClues) -> Role:
    if words & {"position", "positions"} or {"pos", "ids"} <= words:
        return Role.POSITIONS
    if words & {"type", "segment"} and words & {"ids", "token"}:
        return Role.TOKEN_TYPES
    if len(clues.index_ranges) == clues.width:
        return Role.INDICES
    if words & _LENGTH_WORDS and len(clues.shape) <= 1 and not words & {"max", "min"}:
        return Role.LENGTHS
    if words & {"ids", "tokens"}:
        return Role.INDICES
    return Role.NUMBERS


def _role_of_floats(words: set[str], clues: InputClues) -> Role:
    if len(clues.index_ranges) == clues.width:
        return Role.INDICES
    if words & _STATE_WORDS and len(clues.shape) == 3:
        return Role.STATE
    if _is_mono(clues) and clues.convolved_axes == 1:
        return Role.SOUND
    if _is_short(clues) and words & {"threshold", "thresh", "conf"}:
        return Role.FRACTION
    if _is_short(clues) and words & _FACTOR_WORDS:
        return Role.FACTOR
    return Role.NUMBERS


def _is_image(words: set[str], element: str, clues: InputClues) -> bool:
    shape = clues.shape
    axis = channel_axis(shape)
    if axis is None:
        return False
    sides = [size for index, size in enumerate(shape) if index != axis][-2:]
    if any(isinstance(side, int) and side < _SMALLEST_IMAGE_SIDE for side in sides):
        return False
    if words & _IMAGE_WORDS or element == "uint8":
        return True
    if len(shape) == 3:
        return shape[axis] == 3 and clues.convolved_axes == 2
    # Four is as likely to be a count of attention heads.
    return shape[axis] != 4 and TYPES[element].kind == "float"


def _is_mono(clues: InputClues) -> bool:
    """Whether its shape could be that of one channel of sound."""
    shape = clues.shape
    if not 1 <= len(shape) <= 3 or (len(shape) == 3 and shape[1] != 1):
        return False
    return not isinstance(shape[-1], int) or shape[-1] >= 128


def _is_short(clues: InputClues) -> bool:
    """Whether it holds only a few numbers for each item of a batch."""
    if len(clues.shape) > 2:
        return False
    last = clues.shape[-1] if clues.shape else 1
    return last <= 4 if isinstance(last, int) else len(clues.shape) == 1

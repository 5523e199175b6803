"""Reads the names of dimensions: which are no names at all, which are formulas, and what each axis counts."""

import ast
import operator
import re
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from functools import lru_cache

from ort_parity.core.values.value_types import Dimension
from ort_parity.suites.generation.clues import InputClues, Role
from ort_parity.suites.generation.roles import channel_axis, words_in

# What exporters write for "any size". Two such dimensions have nothing to do with each other.
_PLACEHOLDER = re.compile(r"[?*_\s]*|-1|none|null|unk|unknown|dynamic|any", re.IGNORECASE)
# Names that an exporter numbered, which leave open whether two dimensions are the same.
_NUMBERED = re.compile(r"unk__\d+|.*dynamic_?(axes|dimension).*|.*_dim_?\d+", re.IGNORECASE)
_LONGEST_FORMULA = 200
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
}
_TOKEN_ROLES = (Role.INDICES, Role.TOKEN_TYPES, Role.POSITIONS, Role.MASK, Role.PADDING_MASK)


class Axis(Enum):
    """What an axis counts."""

    BATCH = auto()
    CHANNELS = auto()
    HEIGHT = auto()
    WIDTH = auto()
    SAMPLES = auto()
    TOKENS = auto()
    PAST_TOKENS = auto()
    # The past tokens and the new ones.
    ALL_TOKENS = auto()
    ENCODER_TOKENS = auto()
    OTHER = auto()


@lru_cache(maxsize=1024)
def name_of(dimension: Dimension) -> str:
    """The dimension's name. It is empty for a size, a placeholder such as `?`, and no name."""
    if not isinstance(dimension, str) or _PLACEHOLDER.fullmatch(dimension):
        return ""
    return dimension


@lru_cache(maxsize=1024)
def is_anonymous(dimension: Dimension) -> bool:
    """Whether nobody chose a name for it."""
    name = name_of(dimension)
    return not name or bool(_NUMBERED.fullmatch(name))


def terms_of(name: str) -> list[str]:
    """The names in a formula such as `past + 1`. A plain name has none."""
    formula = _parse(name)
    if formula is None:
        return []
    return list(dict.fromkeys(node.id for node in ast.walk(formula) if isinstance(node, ast.Name)))


def evaluate(name: str, sizes: Mapping[str, int]) -> int:
    """The value of a formula, given the size of each of its terms."""
    formula = _parse(name)
    assert formula
    return _value_of(formula, sizes)


def axes_of(name: str, role: Role, clues: InputClues, all_roles: Collection[Role]) -> list[Axis]:
    """What each axis of an input counts. `all_roles` are those of the model's inputs."""
    has_past = Role.PAST in all_roles
    is_tokens = has_past or Role.INDICES in all_roles
    axes = []
    for index, dimension in enumerate(clues.shape):
        axis = _axis_by_name(name_of(dimension).lower(), is_tokens=is_tokens, has_past=has_past)
        axis = axis or _axis_by_place(index, role, clues, is_tokens=is_tokens)
        # Beside tokens, a second axis that has no name most likely counts them too.
        if axis is Axis.OTHER and index == 1 and is_tokens and not isinstance(dimension, int):
            axis = Axis.TOKENS if is_anonymous(dimension) else axis
        is_last = index == len(clues.shape) - 1
        is_other_mask = role in (Role.MASK, Role.PADDING_MASK) and not is_tokens
        if is_last and (role is Role.SOUND or (is_other_mask and Role.SOUND in all_roles)):
            axis = Axis.SAMPLES
        elif is_other_mask and Role.IMAGE in all_roles and index >= max(len(clues.shape) - 2, 1):
            axis = Axis.WIDTH if is_last else Axis.HEIGHT
        elif axis in (Axis.TOKENS, Axis.PAST_TOKENS) and "encoder" in words_in(name):
            axis = Axis.ENCODER_TOKENS
        elif axis is Axis.TOKENS and role is Role.PAST:
            axis = Axis.PAST_TOKENS
        elif axis is Axis.TOKENS and role is Role.MASK and has_past and is_last:
            axis = Axis.ALL_TOKENS
        axes.append(axis)
    return axes


def _axis_by_name(name: str, *, is_tokens: bool, has_past: bool) -> Axis | None:
    words = words_in(name)
    if "batch" in name:
        return Axis.BATCH
    if "channel" in name:
        return Axis.CHANNELS
    if "height" in words:
        return Axis.HEIGHT
    if "width" in words:
        return Axis.WIDTH
    if words & {"encoder", "enc"}:
        return Axis.ENCODER_TOKENS
    if "past" in words:
        return Axis.ALL_TOKENS if "+" in name else Axis.PAST_TOKENS
    if "total" in words and (has_past or words & {"seq", "sequence"}):
        return Axis.ALL_TOKENS
    if words & {"seq", "sequence", "tokens"} and is_tokens:
        return Axis.TOKENS
    return None


def _axis_by_place(index: int, role: Role, clues: InputClues, *, is_tokens: bool) -> Axis:
    shape = clues.shape
    rank = len(shape)
    if role is Role.IMAGE:
        channels = channel_axis(shape)
        others = [place for place in range(rank) if place != channels]
        return {channels: Axis.CHANNELS, others[-2]: Axis.HEIGHT, others[-1]: Axis.WIDTH}.get(index, Axis.BATCH)
    if role is Role.STATE and index == 1 and isinstance(shape[0], int):
        return Axis.BATCH
    if role is Role.PAST and index > 0:
        # Some stack the keys on the values, and have the batch second.
        return Axis.BATCH if rank == 5 and index == 1 else Axis.PAST_TOKENS
    if role is Role.POSITIONS and rank == 1:
        return Axis.TOKENS
    if index == 0:
        return Axis.BATCH
    return Axis.TOKENS if is_tokens and role in _TOKEN_ROLES else Axis.OTHER


@lru_cache(maxsize=256)
def _parse(name: str) -> ast.expr | None:
    if len(name) > _LONGEST_FORMULA or not re.fullmatch(r"[\w\s()]+([-+*/]+[\w\s()]+)+", name, re.ASCII):
        return None
    # A hyphen or a slash between two words is more likely part of a name, as in `batch-size`.
    if re.fullmatch(r"\w+([-/][A-Za-z_]\w*)+", name) or re.search(r"\b\d+[A-Za-z_]", name):
        return None
    try:
        formula = ast.parse(name.replace("floor(", "(").strip(), mode="eval").body
    except SyntaxError:
        return None
    return formula if _is_arithmetic(formula) else None


def _is_arithmetic(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return type(node.op) in _OPERATORS and _is_arithmetic(node.left) and _is_arithmetic(node.right)
    return isinstance(node, ast.Name) or (isinstance(node, ast.Constant) and type(node.value) is int)


def _value_of(node: ast.expr, sizes: Mapping[str, int]) -> int:
    if isinstance(node, ast.Name):
        return sizes[node.id]
    if isinstance(node, ast.BinOp):
        try:
            return _OPERATORS[type(node.op)](_value_of(node.left, sizes), _value_of(node.right, sizes))
        except ZeroDivisionError:
            return 0
    return int(ast.literal_eval(node))

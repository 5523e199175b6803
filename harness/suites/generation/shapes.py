"""Chooses a shape for each generated input. One name means one size, and related dimensions agree."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ort_parity.core.values.data import Shape
from ort_parity.core.values.value_types import ContainerType, Dimension, TensorType, ValueType
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.generation.clues import InputClues, ModelClues, Role
from ort_parity.suites.generation.dimensions import Axis, axes_of, evaluate, is_anonymous, name_of, terms_of
from ort_parity.suites.generation.recipes import Length, Recipe
from ort_parity.suites.generation.roles import words_in
from ort_parity.suites.generation.usual_sizes import UsualSizes

_USUAL_SAMPLE_RATE = 16000
_HIGHEST_SAMPLE_RATE = 96000
# These go with the tokens, whatever their dimensions are called.
_COMPANIONS = (Role.MASK, Role.PADDING_MASK, Role.TOKEN_TYPES, Role.POSITIONS, Role.LENGTHS)


def tensor_inside(type: ValueType) -> TensorType | None:
    """The type itself, or that of the tensors in a container. None for a type that holds none."""
    while isinstance(type, ContainerType):
        type = type.item
    return type if isinstance(type, TensorType) else None


def require_fit(name: str, declared: TensorType, shape: Sequence[int], sizes: dict[str, int] | None = None) -> None:
    """Raises InputError unless the input can have this shape.

    With `sizes`, dimensions of one name must have one size, which it records there.
    """
    if declared.shape is None:
        return
    problem = f"The shape {list(shape)} does not fit the input {name!r}, which is {declared}"
    if len(shape) != len(declared.shape):
        raise InputError(problem, f"Give {len(declared.shape)} sizes.")
    for axis, (dimension, size) in enumerate(zip(declared.shape, shape, strict=True)):
        if isinstance(dimension, int) and dimension != size:
            raise InputError(problem, f"Axis {axis} must be {dimension}.")
        label = name_of(dimension)
        if label and sizes is not None and sizes.setdefault(label, size) != size:
            raise InputError(problem, f"Give {label!r} one size everywhere: it is already {sizes[label]}.")


def stated_shapes(
    tensors: Mapping[str, TensorType], input_shapes: Mapping[str, Sequence[int]], dims: Mapping[str, int]
) -> dict[str, Shape]:
    """The shapes that the user gave, by input. Raises InputError unless they and the dimensions suit the model."""
    names = [name_of(dimension) for tensor in tensors.values() for dimension in tensor.shape or ()]
    choices = dict.fromkeys(term for name in names if name for term in (*terms_of(name), name))
    for name in dims:
        if name not in choices:
            has_choice = choices and name_of(name)
            remedy = choices_remedy(name, choices) if has_choice else "Give whole shapes, with --input-shapes."
            raise InputError(f"No input of the model has a dimension named {name!r}", remedy)
    shapes = {name or _only_input(tensors): tuple(shape) for name, shape in input_shapes.items()}
    sizes = dict(dims)
    for name, shape in shapes.items():
        if name not in tensors:
            raise InputError(f"The model has no input {name!r} to give a shape to", choices_remedy(name, tensors))
        require_fit(name, tensors[name], shape, sizes)
    return shapes


@dataclass(frozen=True)
class Layout:
    """The shapes of one set."""

    shapes: dict[str, Shape]
    # The size of the first axis of each kind that the inputs have.
    sizes: dict[Axis, int]
    # For each input of lengths: the size of the axis that it measures.
    lengths: dict[str, int]


class ShapeChooser:
    """Lays out the sets of one model."""

    def __init__(
        self, clues: ModelClues, roles: Mapping[str, Role], dims: Mapping[str, int], weight_bytes: int
    ) -> None:
        self.clues = clues
        self.roles = roles
        self.dims = dims
        all_roles = set(roles.values())
        self.axes = {name: axes_of(name, roles[name], each, all_roles) for name, each in clues.inputs.items()}
        self.usual = UsualSizes(clues, roles, self.axes, weight_bytes)
        measured = {name: self._measured_axis(name) for name, role in roles.items() if role is Role.LENGTHS}
        self._measured = {name: place for name, place in measured.items() if place}

    def layout(self, recipe: Recipe, given: Mapping[str, Shape]) -> Layout:
        """Every input's shape. Those that are given stay as they are, and the others are fitted to them."""
        if not self.clues.inputs:
            return Layout({}, {}, {})
        sizes = _Sizes(self, recipe, given)
        shapes = sizes.shapes()
        if needed := self._needed_sizes(shapes, given):
            sizes = _Sizes(self, replace(recipe, sizes=needed | dict(recipe.sizes)), given)
            shapes = sizes.shapes()
        by_axis: dict[Axis, int] = {}
        for name, shape in shapes.items():
            if self.roles[name] is not Role.LENGTHS:
                for axis, size in zip(self.axes[name], shape, strict=False):
                    by_axis.setdefault(axis, size)
        # Past keys have axes of fixed size too, which count heads and not tokens.
        by_axis[Axis.PAST_TOKENS] = sizes.past
        lengths = {
            name: shapes[other][axis] for name, (other, axis) in self._measured.items() if axis < len(shapes[other])
        }
        return Layout(shapes, by_axis, lengths)

    def _needed_sizes(self, shapes: Mapping[str, Shape], given: Mapping[str, Shape]) -> dict[tuple[str, int], int]:
        """By input and axis: larger sizes, where the first ops would refuse these."""
        needed: dict[tuple[str, int], int] = {}
        for name, clues in self.clues.inputs.items():
            if clues.size_needs and name not in given:
                grown = _grown(shapes[name], clues)
                needed |= {(name, axis): size for axis, size in enumerate(grown) if size != shapes[name][axis]}
        return needed

    def _measured_axis(self, name: str) -> tuple[str, int] | None:
        """The input and the axis that an input of lengths most likely measures."""
        if self.clues.inputs[name].measures:
            return self.clues.inputs[name].measures
        candidates = []
        for other, clues in self.clues.inputs.items():
            for index, (axis, size) in enumerate(zip(self.axes[other], clues.shape, strict=True)):
                if other != name and index > 0 and axis not in (Axis.BATCH, Axis.CHANNELS):
                    shared_words = len(words_in(name) & words_in(other))
                    candidates.append(((-shared_words, isinstance(size, int), index), (other, index)))
        return min(candidates)[1] if candidates else None


class _OpenAxis(NamedTuple):
    input: str
    place: int
    dimension: Dimension
    axis: Axis


class _Sizes:
    """The sizes of one set: first those that are stated, and then the recipe's."""

    def __init__(self, chooser: ShapeChooser, recipe: Recipe, given: Mapping[str, Shape]) -> None:
        self._chooser = chooser
        self._recipe = recipe
        self._given = given
        self._by_name = dict(chooser.dims)
        self._by_axis: dict[Axis, int] = {}
        self._by_place = dict(recipe.sizes)
        self._open = [
            _OpenAxis(name, index, dimension, chooser.axes[name][index])
            for name, clues in chooser.clues.inputs.items()
            for index, dimension in enumerate(clues.shape)
            if not isinstance(dimension, int)
        ]
        self._note_stated(given)
        self._solve_formulas()
        self.past, self._tokens = self._share_tokens()

    def shapes(self) -> dict[str, Shape]:
        given = self._given
        return {name: given[name] if name in given else self._shape_of(name) for name in self._chooser.clues.inputs}

    def _shape_of(self, name: str) -> Shape:
        declared = self._chooser.clues.inputs[name].shape
        return tuple(self._size_of(name, index, dimension) for index, dimension in enumerate(declared))

    def _note_stated(self, given: Mapping[str, Shape]) -> None:
        for name, index, dimension, axis in self._open:
            if name in given and index < len(given[name]):
                self._note(dimension, axis, given[name][index])
        for _, _, dimension, axis in self._open:
            if name_of(dimension) in self._by_name:
                self._note(dimension, axis, self._by_name[name_of(dimension)])
        for name, index, dimension, axis in self._open:
            if (name, index) in self._by_place:
                self._note(dimension, axis, self._by_place[name, index])
        # A fixed size binds too, as where only the mask leaves its length open.
        for name, clues in self._chooser.clues.inputs.items():
            if self._chooser.roles[name] is Role.INDICES and len(clues.shape) == 2:
                for axis, size in zip(self._chooser.axes[name], clues.shape, strict=True):
                    if isinstance(size, int):
                        self._by_axis.setdefault(axis, size)

    def _note(self, dimension: Dimension, axis: Axis, size: int) -> None:
        if name_of(dimension):
            self._by_name.setdefault(name_of(dimension), size)
        if axis is Axis.ALL_TOKENS or not terms_of(name_of(dimension)):
            self._by_axis.setdefault(axis, size)

    def _solve_formulas(self) -> None:
        """Finds the one unknown term of a formula whose value is stated, such as `n` from `2*n + 1`."""
        for formula, size in list(self._by_name.items()):
            unknown = [term for term in terms_of(formula) if term not in self._by_name]
            if len(unknown) == 1 and "past" not in formula.lower():
                at_0, at_1 = (evaluate(formula, self._by_name | {unknown[0]: value}) for value in (0, 1))
                if at_0 != at_1:
                    self._by_name[unknown[0]] = max(0, (size - at_0) // (at_1 - at_0))

    def _share_tokens(self) -> tuple[int, int]:
        """How many tokens are past, and how many new. Together they are all the tokens."""
        names: dict[Axis, set[str]] = defaultdict(set)
        for each in self._open:
            names[each.axis] |= {name_of(each.dimension)} - {""}
        in_formulas = {term for name in names[Axis.ALL_TOKENS] for term in terms_of(name) if "past" in term.lower()}
        past = self._by_axis.get(Axis.PAST_TOKENS)
        for term in sorted(in_formulas & self._by_name.keys()):
            past = self._by_name[term]
        tokens, total = self._by_axis.get(Axis.TOKENS), self._by_axis.get(Axis.ALL_TOKENS)
        has_past = bool(in_formulas) or any(each.axis is Axis.PAST_TOKENS for each in self._open)
        # A mask that is as long as the new tokens leaves no room for past ones.
        if past is None and (not has_past or names[Axis.ALL_TOKENS] & names[Axis.TOKENS]):
            past = 0
        # Several stated tokens are most likely a prompt.
        if past is None and total is None and (tokens or 0) > 1 and self._recipe.length is Length.USUAL:
            past = 0
        if tokens is None:
            is_one_step = any(name.replace(" ", "").endswith("+1") for name in names[Axis.ALL_TOKENS])
            if total is not None and past is not None:
                tokens = max(total - past, 1)
            elif is_one_step and (past or total or self._usual(Axis.PAST_TOKENS)):
                tokens = 1
            else:
                tokens = min(self._usual(Axis.TOKENS), total or self._usual(Axis.TOKENS))
        if past is None:
            past = self._usual(Axis.PAST_TOKENS) if total is None else max(total - tokens, 0)
        self._by_name |= {term: past for term in sorted(in_formulas) if term not in self._by_name}
        return past, tokens

    def _size_of(self, name: str, index: int, dimension: Dimension) -> int:
        if isinstance(dimension, int):
            return dimension
        label = name_of(dimension)
        if label in self._by_name:
            return self._by_name[label]
        axis = self._chooser.axes[name][index]
        if terms_of(label) and axis is not Axis.ALL_TOKENS:
            return max(0, evaluate(label, {term: self._term(term, name, axis) for term in terms_of(label)}))
        follows_others = is_anonymous(dimension) or self._chooser.roles[name] in _COMPANIONS
        if axis is Axis.PAST_TOKENS:
            size = self.past
        elif axis is Axis.ALL_TOKENS:
            size = self.past + self._tokens
        elif axis in self._by_axis and (follows_others or axis is Axis.ENCODER_TOKENS):
            size = self._by_axis[axis]
        elif axis is Axis.TOKENS and Axis.TOKENS not in self._by_axis:
            size = self._tokens
        else:
            size = self._usual(axis, name)
            self._by_axis.setdefault(axis, size)
        if label:
            self._by_name[label] = size
        return size

    def _term(self, term: str, name: str, axis: Axis) -> int:
        for other, index, dimension, _ in self._open:
            if dimension == term:
                return self._size_of(other, index, dimension)
        return self._by_name.setdefault(term, self._usual(axis, name))

    def _usual(self, axis: Axis, name: str = "") -> int:
        inputs = self._chooser.clues.inputs
        name = name or next((each.input for each in self._open if each.axis is axis), next(iter(inputs)))
        rates = [
            int(interval.low)
            for decider, interval in self._recipe.intervals.items()
            if self._chooser.roles[decider.input] is Role.SAMPLE_RATE and 0 < interval.low <= _HIGHEST_SAMPLE_RATE
        ]
        return self._chooser.usual.size(axis, inputs[name], self._recipe, (*rates, _USUAL_SAMPLE_RATE)[0])


def _grown(shape: Shape, clues: InputClues) -> list[int]:
    """The shape, with its open sizes raised to meet the input's needs."""
    sizes = list(shape)
    open_axes = [axis for axis, dimension in enumerate(clues.shape) if not isinstance(dimension, int)]
    for need in clues.size_needs:
        axis = need.axis % len(sizes)
        # An empty past is meant to be empty.
        if axis in open_axes and sizes[axis]:
            sizes[axis] = max(sizes[axis], need.least)
        last = open_axes[-1]
        step = need.multiple // math.gcd(need.multiple, math.prod(sizes[:last] + sizes[last + 1 :]))
        sizes[last] = -(-sizes[last] // step) * step
    return sizes


def _only_input(tensors: Mapping[str, TensorType]) -> str:
    if len(tensors) != 1:
        raise InputError("A shape was given with no input's name", "Write it as NAME:[8,128].")
    return next(iter(tensors))

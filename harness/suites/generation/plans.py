"""Decides which sets a model calls for."""

import itertools
import math
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ort_parity.core.values.data import Shape
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.suites.generation.branches import Decider, Interval, combinations, is_switch, sides_of
from ort_parity.suites.generation.clues import InputClues, Role
from ort_parity.suites.generation.dimensions import Axis
from ort_parity.suites.generation.recipes import MISSING_TURNS, MOST_TURNS, Batch, Length, Recipe, Values
from ort_parity.suites.generation.shapes import ShapeChooser

_MOST_TESTED_SIZES = 6
_MOST_WIDE_SIDES = 4
# Where a set holds only a row or so, this many more sets stand in for a large batch.
_ROUNDS = 8
_LONGEST_SHORT_ROW = 8
# The other sets reach as many as this.
_FEWEST_ROWS_TO_GUESS = 2


class Plan:
    """The recipes for the inputs that are to be generated."""

    def __init__(
        self,
        tensors: Mapping[str, TensorType],
        chooser: ShapeChooser,
        given: Mapping[str, Shape],
        ranged: Container[str],
    ) -> None:
        """`tensors` are those inputs. The user has fixed the shapes in `given`, and the ranges of those in `ranged`."""
        self._unranged = {name: tensor for name, tensor in tensors.items() if name not in ranged and "" not in ranged}
        self._clues = chooser.clues
        self._chooser = chooser
        self._given = given
        self._tensors = tensors
        self._inputs = [self._clues.inputs[name] for name in tensors]
        self._roles = {chooser.roles[name] for name in tensors}
        self._sides: dict[Decider, list[Interval]] = {}
        # An input that is a switch keeps to its likeliest value, except in the sets that are for the other branches.
        self._usual_intervals: dict[Decider, Interval] = {}
        for name, tensor in tensors.items():
            role, clues = chooser.roles[name], self._clues.inputs[name]
            is_whole = TYPES[tensor.element].kind != "float"
            sides = sides_of(name, role, clues, is_whole=is_whole)
            self._sides |= sides
            if is_switch(role, clues, is_whole=is_whole):
                self._usual_intervals |= {decider: intervals[0] for decider, intervals in sides.items()}

    def typical(self) -> Recipe:
        """The first of the default sets."""
        return Recipe("typical values", intervals=self._usual_intervals)

    def recipes(self) -> list[Recipe]:
        """The default sets. Those that come and go with the weights are last, so the others keep their places."""
        recipes = [*self._for_values(), *self._for_shapes(), *self._for_graph(), *self._for_branches()]
        return self._numbered(recipes)

    def endless(self) -> Iterator[Recipe]:
        """The default sets, again and again with new values."""
        recipes = self.recipes()
        for cycle in itertools.count():
            for recipe in recipes:
                # The extra one keeps an even number of recipes from giving each the same flags every time.
                turn = recipe.turn + cycle * (len(recipes) | 1)
                yield replace(recipe, turn=turn, repeat=recipe.repeat + cycle * len(recipes))

    def _numbered(self, recipes: list[Recipe]) -> list[Recipe]:
        numbered: list[Recipe] = []
        for turn, recipe in enumerate(recipes):
            repeat = sum(earlier.purpose == recipe.purpose for earlier in numbered)
            intervals = self._usual_intervals | dict(recipe.intervals)
            numbered.append(replace(recipe, turn=turn, repeat=repeat, intervals=intervals))
        return numbered

    def _for_values(self) -> Iterator[Recipe]:
        yield self.typical()
        if self._has_trees():
            yield Recipe("rows that reach many leaves", Values.LEAVES, Batch.MANY)
        # This has the typical shapes, so that a model which takes no others still gets two sets.
        yield Recipe("both signs" if self._has_free_numbers() else "other values", Values.SIGNED, is_padded=True)
        if self._has_free_numbers():
            yield Recipe("wide magnitudes", Values.WIDE, Batch.HALF_AS_MANY if self._has_trees() else Batch.USUAL)
        elif self._roles & {Role.NUMBERS, Role.IMAGE, Role.SOUND}:
            yield Recipe("other values", Values.WIDE)
        if self._needs_bytes():
            yield Recipe("pixels up to 255", Values.BYTES)
        if any(
            self._chooser.roles[name] is Role.NUMBERS and self._clues.inputs[name].is_setting for name in self._unranged
        ):
            yield Recipe("settings of 1", Values.ONES)
            yield Recipe("settings of 0", Values.ZEROS)

    def _for_shapes(self) -> Iterator[Recipe]:
        is_many = self._chooser.usual.many_rows() > 8 and Role.SOUND not in self._roles
        if self._changes_shapes(Recipe("", batch=Batch.MANY)) and not self._has_trees():
            yield Recipe("many rows" if is_many else "a larger batch", batch=Batch.MANY, is_padded=True)
            if is_many and self._has_free_numbers():
                yield Recipe("many rows of wide magnitudes", Values.WIDE, Batch.HALF_AS_MANY)
        for recipe in (
            Recipe("a first step, with no past", length=Length.PROMPT),
            Recipe("short inputs", Values.SIGNED, length=Length.SHORT),
            Recipe("long inputs", Values.SIGNED, length=Length.LONG),
        ):
            if self._changes_shapes(recipe):
                yield recipe

    def _for_graph(self) -> Iterator[Recipe]:
        if self._has_trees():
            yield Recipe("rows on and beside the trees' thresholds", Values.THRESHOLDS, Batch.MANY)
        if any(np.any(clues.missing != np.inf) for clues in self._inputs):
            widest = max(clues.width for clues in self._inputs)
            for _ in range(min(MISSING_TURNS, widest) if self._has_few_rows() else 1):
                yield Recipe("missing values", Values.MISSING, Batch.HALF_AS_MANY)
        if any((clues.categories or clues.words or clues.keys) and not clues.refuses_unknown for clues in self._inputs):
            yield Recipe("unknown categories and words", Values.UNKNOWN, Batch.SEVERAL)
        if any(not landmark.decides_branch for clues in self._inputs for landmark in clues.landmarks):
            batch = Batch.MANY if self._chooser.usual.many_rows() > 8 else Batch.USUAL
            for _ in range(self._sets_for_constants(batch)):
                yield Recipe("values on and beside the graph's constants", Values.LANDMARKS, batch)
        if any(
            self._clues.inputs[name].likely_rows > _FEWEST_ROWS_TO_GUESS
            and self._chooser.roles[name] in (Role.NUMBERS, Role.INDICES)
            for name in self._unranged
        ):
            yield Recipe("likely rows of a table", Values.LIKELY_ROWS, Batch.MANY)
        if self._clues.selects_boxes and Role.IMAGE in self._roles:
            for values in (Values.TYPICAL, Values.BYTES if self._needs_bytes() else Values.WIDE):
                yield Recipe("another picture", values)
        if self._has_few_rows():
            yield from self._more_rows()

    def _sets_for_constants(self, batch: Batch) -> int:
        """How many sets it takes for each column to lie on, above and below each of its constants."""
        sets = 3 if self._has_few_rows() else 1
        for clues, rows in self._short_rows(batch):
            constants = int(clues.constants_by_column()[1].max())
            # Columns after the first may start with the turns in which they keep their own values.
            turns = 3 * (constants + (clues.width > 1)) if constants else 0
            sets = max(sets, min(math.ceil(turns / rows), self._most_turns()))
        return sets

    def _sets_for_lists(self) -> int:
        """How many sets of the usual shapes it takes to go through the categories, and the rows of the tables."""
        sets = 0
        for clues, rows in self._short_rows(Batch.USUAL):
            sets = max(sets, math.ceil(max(clues.most_categories, clues.table_rows) / rows))
        return min(sets, self._most_turns())

    def _short_rows(self, batch: Batch) -> Iterator[tuple[InputClues, int]]:
        """Each input that is no long sequence, which has many values in even one row, and how many rows it has."""
        shapes = self._chooser.layout(Recipe("", batch=batch), self._given).shapes
        for name, clues in zip(self._tensors, self._inputs, strict=True):
            if clues.width <= _LONGEST_SHORT_ROW or clues.categories:
                yield clues, max(math.prod(shapes[name]) // clues.width, 1)

    def _most_turns(self) -> int:
        if self._chooser.usual.is_heavy:
            return 1
        return 3 if self._clues.is_deep else MOST_TURNS

    def _more_rows(self) -> Iterator[Recipe]:
        for _ in range(self._sets_for_lists()):
            yield Recipe("categories and rows in turn", Values.IN_TURN)
        if self._has_trees():
            for _ in range(_ROUNDS):
                yield Recipe("rows that reach many leaves", Values.LEAVES)
                yield Recipe("rows on and beside the trees' thresholds", Values.THRESHOLDS)
                yield Recipe("wide magnitudes" if self._has_free_numbers() else "other values", Values.WIDE)
        elif any(map(_has_known_values, self._inputs)):
            for _ in range(_ROUNDS - self._sets_for_lists()):
                yield Recipe("typical values")
        elif self._has_free_numbers() and self._clues.layers:
            for _ in range(_ROUNDS // 2):
                yield Recipe("both signs", Values.SIGNED)
                yield Recipe("wide magnitudes", Values.WIDE)

    def _for_branches(self) -> Iterator[Recipe]:
        for intervals in combinations(self._sides):
            yield Recipe("one side of a branch", Values.SIGNED, intervals=intervals)
        deciding = {decider.input for decider in self._sides if decider.column is None}
        if self._has_free_numbers(apart_from=deciding):
            for intervals in combinations(self._sides)[:_MOST_WIDE_SIDES]:
                yield Recipe("one side of a branch, with wide magnitudes", Values.WIDE, intervals=intervals)
        for switch in list(self._usual_intervals)[:1]:
            # A switch may choose between two whole models, so the second gets the other shapes too.
            for recipe in self._for_shapes():
                yield replace(recipe, purpose="one side of a branch", intervals={switch: self._sides[switch][1]})
        tested = [(name, axis, size) for name, axis, size in self._clues.tested_sizes if name in self._tensors]
        nearby = dict.fromkeys((name, axis, size + step) for name, axis, size in tested for step in (0, 1, -1))
        recipes = [
            Recipe("a size that a branch tests", Values.SIGNED, sizes={(name, axis): size})
            for name, axis, size in nearby
            if size > 0
        ]
        yield from [recipe for recipe in recipes if self._changes_shapes(recipe)][:_MOST_TESTED_SIZES]

    def _has_trees(self) -> bool:
        return any(clues.feeds_trees for clues in self._inputs)

    def _has_free_numbers(self, apart_from: Container[str] = ()) -> bool:
        """Whether any input may have either sign and any magnitude."""
        for name in self._unranged:
            if name in apart_from:
                continue
            role, clues = self._chooser.roles[name], self._clues.inputs[name]
            is_listed = len(clues.categories.keys() | clues.index_ranges.keys()) == clues.width
            if role is Role.NUMBERS and not is_listed and clues.largest_safe is None:
                return True
            if self._has_free_pixels(name):
                return True
        return False

    def _has_few_rows(self) -> bool:
        """Whether this is a table's row or two, in a model that takes no more at once."""
        if any(len(clues.shape) > 2 for clues in self._inputs) or self._chooser.usual.is_heavy:
            return False
        layout = self._chooser.layout(Recipe("", batch=Batch.MANY), self._given)
        is_one_row = all(len(clues.shape) < 2 and clues.width > 1 for clues in self._inputs)
        return is_one_row or layout.sizes.get(Axis.BATCH, 1) < 3

    def _needs_bytes(self) -> bool:
        return any(
            self._has_free_pixels(name) and np.isnan(self._clues.inputs[name].spreads).all() for name in self._unranged
        )

    def _has_free_pixels(self, name: str) -> bool:
        is_float_image = self._chooser.roles[name] is Role.IMAGE and TYPES[self._tensors[name].element].kind == "float"
        return is_float_image and not self._clues.needs_dim_pixels(self._clues.inputs[name])

    def _changes_shapes(self, recipe: Recipe) -> bool:
        typical = self._chooser.layout(Recipe(""), self._given)
        return self._chooser.layout(recipe, self._given).shapes != typical.shapes


def _has_known_values(clues: InputClues) -> bool:
    """Whether the graph says what the input's typical values are."""
    return bool(clues.categories or clues.keys) or clues.examples is not None or not np.isnan(clues.spreads).all()

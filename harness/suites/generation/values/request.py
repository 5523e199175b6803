"""All that goes into drawing one input's values for one set."""

import math
from dataclasses import dataclass

import numpy as np

from ort_parity.core.values.data import Shape
from ort_parity.core.values.element_types import TYPES
from ort_parity.suites.generation.branches import Interval
from ort_parity.suites.generation.clues import InputClues, ModelClues, Role
from ort_parity.suites.generation.recipes import Recipe
from ort_parity.suites.generation.shapes import Layout


@dataclass(frozen=True)
class Request:
    """One tensor to draw."""

    name: str
    element: str
    shape: Shape
    role: Role
    clues: InputClues
    model: ModelClues
    recipe: Recipe
    layout: Layout
    random: np.random.Generator
    # True if it goes with inputs that the user loaded.
    has_loaded: bool

    @property
    def count(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def rows(self) -> int:
        """The number of rows, of the clues' columns each."""
        return self.count // self.clues.width

    @property
    def intervals(self) -> dict[int | None, Interval]:
        """Where its values must lie for a branch to be taken: by column, or under None for all of them."""
        return {decider.column: each for decider, each in self.recipe.intervals.items() if decider.input == self.name}

    @property
    def is_float(self) -> bool:
        """Whether the values may have fractions."""
        return TYPES[self.element].kind in ("float", "complex")

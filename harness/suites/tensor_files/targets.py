"""The inputs or outputs of a model, as places for the values in a user's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType, is_optional
from ort_parity.errors import InputError, choices_remedy, listing
from ort_parity.suites.tensor_files.class_labels import Labels
from ort_parity.suites.tensor_files.csv_cells import is_integer, is_text
from ort_parity.suites.tensor_files.csv_files import Table
from ort_parity.suites.tensor_files.file_values import FileValue, Side, Zipped

# The type of each name that a value may have. None where the model does not say.
Declared: TypeAlias = Mapping[str, ValueType | None]


@dataclass(frozen=True)
class Targets:
    """All that the model says about one side."""

    side: Side
    declared: Declared
    # The names that a value with no name of its own can go by, in the model's order.
    main: Sequence[str]
    # The class labels of each ZipMap output.
    labels: Mapping[str, Labels]
    # For outputs: how many rows the inputs of each iteration have. Empty if that is not known.
    batch_sizes: Sequence[int]

    @property
    def required(self) -> list[str]:
        """The main names, less those of optional values."""
        return [name for name in self.main if not is_optional(self.declared[name])]

    def tensor_type(self, name: str) -> TensorType | None:
        """The type of a value that is a dense tensor, or an optional one. None for any other."""
        type = self.declared[name]
        if isinstance(type, ContainerType) and type.kind == "optional":
            type = type.item
        return type if isinstance(type, TensorType) and not type.sparse else None

    def name_of(self, value: FileValue) -> str:
        """The input or output that the value is for. Raises InputError if there is none, or it is unclear."""
        if value.name is not None and value.name in self.declared:
            return value.name
        # `arr_1` is a position, and no name that the user chose.
        is_positional_key = isinstance(value.content, Zipped) and value.position is not None
        if value.name is not None and not (is_positional_key and value.name == value.hint):
            raise InputError(
                f"The model has no {self.side} {value.name!r}, which {value.origin} is for",
                choices_remedy(value.name, self.declared),
            )
        if value.position is not None:
            if value.position >= len(self.main):
                raise InputError(
                    f"The model has no {self.side} number {value.position}, which {value.origin} is for",
                    f"Give one value for each of {listing(self.main) or 'none'}, in that order.",
                )
            return self.main[value.position]
        name = self.name_for_nameless(value)
        if name is None:
            raise InputError(
                f"{value.origin} does not say which {self.side} it is for, of {listing(self.main) or 'none'}",
                "Name it, as NAME:PATH.",
            )
        return name

    def name_for_nameless(self, value: FileValue) -> str | None:
        """The only input or output that a value with no name or position can be meant for, if there is one."""
        if value.hint in self.declared:
            return value.hint
        if len(self.main) == 1:
            return self.main[0]
        # A classifier gives a label beside its probabilities.
        for_floats = [name for name in self.main if self._may_hold_floats(name)]
        if self.side == "output" and len(for_floats) == 1 and _is_float_matrix(value.content):
            return for_floats[0]
        return None

    def _may_hold_floats(self, name: str) -> bool:
        type = self.tensor_type(name)
        return type is None or TYPES[type.element].kind == "float"


def _is_float_matrix(content: object) -> bool:
    """Whether it has rows of several floats, as `predict_proba` returns."""
    if isinstance(content, np.ndarray | Zipped):
        return content.dtype.kind == "f" and len(content.shape) == 2 and content.shape[1] > 1
    if isinstance(content, Table):
        return content.width > 1 and not all(is_text(cell) or is_integer(cell) for cell in content.cells)
    rows = content if isinstance(content, list) else []
    return any(isinstance(row, list) and len(row) > 1 and float in map(type, row) for row in rows)

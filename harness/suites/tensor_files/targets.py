"""The inputs or outputs of a model, as places for the values in a user's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.errors import InputError, choices_remedy, listing
from ort_parity.suites.tensor_files.class_labels import Labels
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
        return [name for name in self.main if not _is_optional(self.declared[name])]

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
        if value.hint in self.declared:
            return value.hint
        if len(self.main) != 1:
            raise InputError(
                f"{value.origin} does not say which {self.side} it is for, of {listing(self.main) or 'none'}",
                "Name it, as NAME:PATH.",
            )
        return self.main[0]


def _is_optional(type: ValueType | None) -> bool:
    return isinstance(type, ContainerType) and type.kind == "optional"

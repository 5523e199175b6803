"""Matches the values in a user's files to a model's inputs or outputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import InputError, listing
from ort_parity.suites.generation.shapes import require_fit
from ort_parity.suites.limits import require_room
from ort_parity.suites.tensor_files.class_labels import Labels, is_array, require_column_for_each, zip_maps
from ort_parity.suites.tensor_files.conversion import convert_value
from ort_parity.suites.tensor_files.csv_files import Table
from ort_parity.suites.tensor_files.csv_values import TableValues, table_values
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration, Side, Zipped
from ort_parity.suites.tensor_files.folders import read_folder
from ort_parity.suites.tensor_files.formats import apply_name, read_file
from ort_parity.suites.tensor_files.numpy_files import inflated
from ort_parity.suites.tensor_files.rows import deal_rows, has_rows_of_all_iterations
from ort_parity.suites.tensor_files.sources import Source, StoredValues, Supply
from ort_parity.suites.tensor_files.stored_values import stored_iterations
from ort_parity.suites.tensor_files.targets import Declared, Targets

_Values: TypeAlias = dict[str, Data]
# ZipMap takes no other type.
_PROBABILITIES = TensorType("float32")


class Loaded(NamedTuple):
    """The values in a user's files, and where they came from."""

    # One dict for each iteration.
    iterations: list[_Values]
    # By name: a phrase for a report, such as `from x.npy, rounded from float64`. It names no folder.
    origins: dict[str, str]


@dataclass
class _Origin:
    """Where the values of one name came from, and what was done to them."""

    titles: list[str] = field(default_factory=list)
    rounded_from: set[str] = field(default_factory=set)
    unused_columns: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        phrase = f"from {listing(dict.fromkeys(self.titles), limit=2)}"
        if self.unused_columns:
            phrase += f" (columns not used: {listing(dict.fromkeys(self.unused_columns))})"
        if self.rounded_from:
            phrase += f", rounded from {listing(sorted(self.rounded_from))}"
        return phrase


def load(
    supplies: Sequence[Supply],
    declared: Declared,
    main: Sequence[str],
    side: Side,
    labels: Mapping[str, Labels] | None = None,
    batch_sizes: Sequence[int] = (),
) -> Loaded:
    """Files that hold different names add up; one that repeats a name starts a new iteration.

    The other arguments are the fields of `Targets`.
    """
    targets = Targets(side, declared, main, labels or {}, batch_sizes)
    batches = [(supply, batch) for supply in supplies for batch in _batches_in(supply, targets)]
    _check_headers([value for _, batch in batches for iteration in batch for value in iteration], targets)

    reader = _Reader(targets)
    finished: list[_Values] = []
    # The iterations that a further file can still add to.
    current: list[_Values] = []
    for supply, batch in batches:
        loaded = reader.read(batch, _title_of(supply))
        # Several sets may have been generated around one iteration of the user's, and then kept without it.
        is_around_one = side == "input" and isinstance(supply, StoredValues) and len(current) == 1
        if is_around_one and _add_up(current * len(loaded), loaded):
            current *= len(loaded)
        if _add_up(current, loaded):
            current = [earlier | later for earlier, later in zip(current, loaded, strict=True)]
        else:
            finished += current
            current = loaded
    reader.require_no_column_was_missed()
    reader.require_no_position_was_skipped()

    iterations = finished + current
    # A program gives its answers for all rows at once, even where the model takes a few at a time.
    if len(iterations) == 1 and has_rows_of_all_iterations(iterations[0], targets):
        iterations = deal_rows(iterations[0], batch_sizes, targets)
    return Loaded(iterations, {name: str(origin) for name, origin in reader.origins.items()})


def _title_of(supply: Supply) -> str:
    if isinstance(supply, StoredValues):
        return supply.title
    return supply.path.name if isinstance(supply, Source) else "the caller"


def _batches_in(supply: Supply, targets: Targets) -> list[list[Iteration]]:
    if isinstance(supply, StoredValues):
        return [stored_iterations(supply, targets.declared, targets.side)]
    if not isinstance(supply, Source):
        values = [FileValue(content, f"the value given for {name!r}", name) for name, content in supply.items()]
        return [[values]]
    if supply.path.is_dir():
        return read_folder(supply, targets.side)
    return [apply_name(supply, read_file(supply))]


def _add_up(earlier: list[_Values], later: list[_Values]) -> bool:
    if len(earlier) != len(later):
        return False
    return all(first.keys().isdisjoint(second) for first, second in zip(earlier, later, strict=True))


def _check_headers(values: list[FileValue], targets: Targets) -> None:
    """Refuses what the headers in .npz files show to be wrong, since a small file can inflate to gigabytes."""
    total_size = 0
    for value in values:
        header = value.content
        if not isinstance(header, Zipped):
            continue
        name = targets.name_of(value)
        declared = targets.declared[name]
        if targets.labels.get(name):
            require_column_for_each(targets.labels[name], header.shape, value.origin)
            declared = _PROBABILITIES
        # An array with no elements is refused for its type just as a whole one is.
        empty = convert_value(replace(value, content=np.empty(0, header.dtype)), declared)
        # An output of another shape is no mistake in the file, but a difference.
        if targets.side == "input" and isinstance(declared, TensorType):
            require_fit(name, declared, header.shape)
        assert isinstance(empty, Array)
        total_size += math.prod(header.shape) * max(header.dtype.itemsize, TYPES[empty.type].bits // 8)
        require_room(total_size, f"The {targets.side}s, up to {value.origin},")


class _Reader:
    """Gives values their names and types, and remembers where each came from."""

    def __init__(self, targets: Targets) -> None:
        self.origins: dict[str, _Origin] = {}
        self._targets = targets
        self._tables: list[TableValues] = []
        # The .npz files of which an array got its name from its position alone.
        self._read_by_position: list[Path] = []

    def read(self, batch: list[Iteration], title: str) -> list[_Values]:
        """The values of each iteration, by name."""
        loaded = []
        for iteration in batch:
            # Only a table that is by itself can be several iterations.
            if len(iteration) == 1 and isinstance(iteration[0].content, Table):
                loaded += self._read_table(iteration[0])
            else:
                loaded.append(self._read_iteration(iteration))
        for name in dict.fromkeys(name for values in loaded for name in values):
            self._origin_of(name).titles.append(title)
        return loaded

    def require_no_column_was_missed(self) -> None:
        """Raises InputError if a column that went unused may be, under another name, a value that no file gave."""
        lacking = self._lacking()
        for table in self._tables:
            if lacking and table.unused_columns:
                side = self._targets.side
                raise InputError(
                    f"{table.path} has no column for the {side} {listing(map(repr, lacking))}, "
                    f"and no {side} has the name of its column {listing(map(repr, table.unused_columns))}",
                    f"Rename the column that is meant, or pick each one to load, as NAME:{table.path}.",
                )

    def require_no_position_was_skipped(self) -> None:
        """Raises InputError if inputs were saved by position and one is lacking, since any may be the one left out."""
        if self._targets.side == "input" and self._read_by_position and self._lacking():
            raise InputError(
                f"{self._read_by_position[0]} has arrays with no names, and too few for the inputs "
                f"{listing(self._targets.required)}, so it is unclear which they are",
                "Save each under its input's name, as in numpy.savez(PATH, NAME=array).",
            )

    def _lacking(self) -> list[str]:
        return [name for name in self._targets.required if name not in self.origins]

    def _origin_of(self, name: str) -> _Origin:
        return self.origins.setdefault(name, _Origin())

    def _read_iteration(self, iteration: Iteration) -> _Values:
        values: _Values = {}
        for value, whole in zip(iteration, inflated(iteration), strict=True):
            if isinstance(value.content, Table):
                named, *others = self._read_table(value)
                if others:
                    raise InputError(
                        f"{value.origin} holds several iterations, and its folder is one", "Name the file itself."
                    )
            else:
                name = self._targets.name_of(value)
                named = {name: self._convert(whole, name)}
                if isinstance(value.content, Zipped) and value.position is not None and name != value.name:
                    self._read_by_position.append(value.content.path)
            for name in named.keys() & values.keys():
                raise InputError(
                    f"{value.origin} is a second value for the {self._targets.side} {name!r}",
                    "Name each file, as NAME:PATH.",
                )
            values |= named
        return values

    def _read_table(self, value: FileValue) -> list[_Values]:
        table = table_values(value, self._targets)
        self._tables.append(table)
        values = {name: self._convert(column, name) for name, column in table.values.items()}
        for name in values:
            self._origin_of(name).unused_columns += table.unused_columns
        return deal_rows(values, table.batch_sizes, self._targets) if table.batch_sizes else [values]

    def _convert(self, value: FileValue, name: str) -> Data:
        rounded_from = self._origin_of(name).rounded_from
        labels = self._targets.labels.get(name)
        if not labels or not is_array(value):
            return convert_value(value, self._targets.declared[name], rounded_from)
        probabilities = convert_value(value, _PROBABILITIES, rounded_from)
        assert isinstance(probabilities, Array)
        require_column_for_each(labels, probabilities.shape, value.origin)
        return zip_maps(probabilities, labels)

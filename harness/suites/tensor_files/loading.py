"""Matches the values in a user's files to a model's inputs or outputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ort_parity.core.values.data import Data
from ort_parity.core.values.value_types import ValueType
from ort_parity.errors import InputError, choices_remedy, listing
from ort_parity.suites.tensor_files.class_labels import Labels
from ort_parity.suites.tensor_files.conversion import convert_value
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration, Side
from ort_parity.suites.tensor_files.folders import read_folder
from ort_parity.suites.tensor_files.formats import apply_name, read_file
from ort_parity.suites.tensor_files.sources import Source, StoredValues, Supply
from ort_parity.suites.tensor_files.stored_values import stored_iterations

# The type of each name that a value may have. None where the model does not say.
Declared: TypeAlias = Mapping[str, ValueType | None]
_Values: TypeAlias = dict[str, Data]


class Loaded(NamedTuple):
    """The values in a user's files, and where they came from."""

    # One dict for each iteration.
    iterations: list[_Values]
    # By name: a phrase for a report, such as `from rows.csv, rounded from float64`. It names no folder.
    origins: dict[str, str]


def load(
    supplies: Sequence[Supply],
    declared: Declared,
    main: Sequence[str],
    side: Side,
    labels: Mapping[str, Labels] | None = None,
    iterations: int | None = None,
) -> Loaded:
    """Files that hold different names add up; one that repeats a name starts a new iteration.

    `main` are the names that a value with no name of its own can go by. Expected outputs also take the class `labels`
    of each ZipMap output, and the number of `iterations` that there are inputs for.
    """
    finished: list[_Values] = []
    # The iterations that a further file can still add to.
    current: list[_Values] = []
    sources: dict[str, list[str]] = {}
    rounded_from: dict[str, set[str]] = {name: set() for name in declared}
    for supply in supplies:
        for batch in _batches_in(supply, declared, side):
            loaded = [_by_name(iteration, declared, main, side, rounded_from) for iteration in batch]
            for name in {name for values in loaded for name in values}:
                sources.setdefault(name, []).append(_title_of(supply))
            if _add_up(current, loaded):
                current = [earlier | later for earlier, later in zip(current, loaded, strict=True)]
            else:
                finished += current
                current = loaded
    origins = {name: f"from {listing(dict.fromkeys(files), limit=2)}" for name, files in sources.items()}
    for name in origins:
        if rounded_from[name]:
            origins[name] += f", rounded from {listing(sorted(rounded_from[name]))}"
    return Loaded(finished + current, origins)


def _title_of(supply: Supply) -> str:
    if isinstance(supply, StoredValues):
        return supply.title
    return supply.path.name if isinstance(supply, Source) else "the caller"


def _batches_in(supply: Supply, declared: Declared, side: Side) -> list[list[Iteration]]:
    if isinstance(supply, StoredValues):
        return [stored_iterations(supply, declared, side)]
    if not isinstance(supply, Source):
        values = [FileValue(content, f"the value given for {name!r}", name) for name, content in supply.items()]
        return [[values]]
    if supply.path.is_dir():
        return read_folder(supply, side)
    return [apply_name(supply, read_file(supply))]


def _add_up(earlier: list[_Values], later: list[_Values]) -> bool:
    if len(earlier) != len(later):
        return False
    return all(first.keys().isdisjoint(second) for first, second in zip(earlier, later, strict=True))


def _by_name(
    iteration: Iteration, declared: Declared, main: Sequence[str], side: Side, rounded_from: Mapping[str, set[str]]
) -> _Values:
    values = {}
    for value in iteration:
        name = _name_of(value, declared, main, side)
        if name in values:
            raise InputError(
                f"{value.origin} is a second value for the {side} {name!r}", "Name each file, as NAME:PATH."
            )
        values[name] = convert_value(value, declared[name], rounded_from[name])
    return values


def _name_of(value: FileValue, declared: Declared, main: Sequence[str], side: Side) -> str:
    if value.name is not None:
        if value.name not in declared:
            raise InputError(
                f"The model has no {side} {value.name!r}, which {value.origin} is for",
                choices_remedy(value.name, declared),
            )
        return value.name
    if value.position is not None:
        if value.position >= len(main):
            raise InputError(
                f"The model has no {side} number {value.position}, which {value.origin} is for", "Check the folder."
            )
        return main[value.position]
    if value.hint in declared:
        return value.hint
    if len(main) != 1:
        raise InputError(
            f"{value.origin} does not say which {side} it is for, of {listing(main) or 'none'}",
            "Name it, as NAME:PATH.",
        )
    return main[0]

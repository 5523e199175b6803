"""Reads two of a user's files or folders of tensors, with no model to say what they hold, for `diff`."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ort_parity.core import labels
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import InputError, reading
from ort_parity.suites.tensor_files.conversion import convert_value
from ort_parity.suites.tensor_files.csv_dumps import values_in_table
from ort_parity.suites.tensor_files.csv_files import TABLE_SUFFIXES, Table
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration
from ort_parity.suites.tensor_files.folders import UNREADABLE_SUFFIXES, files_under, in_order, is_data_set
from ort_parity.suites.tensor_files.formats import apply_name, is_tensor_file, read_file
from ort_parity.suites.tensor_files.numpy_files import inflated, read_raw
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, RawLayout, Source
from ort_parity.suites.tensor_files.undeclared import recognised


class Dumps(NamedTuple):
    """The values of each side, named so that those which belong together have one name."""

    old: dict[str, Data]
    new: dict[str, Data]
    # The paths of the files in either folder that hold no tensor, and so are not compared.
    skipped: list[str]


@dataclass(frozen=True)
class _Entry:
    """A value, and where on its side it lies."""

    value: FileValue
    iteration: int
    # The file's path inside the side's folder, and which of its iterations this is. Empty if the side is one file.
    place: str = ""
    # The subfolder, with its slash. A data set is an iteration, and so is no part of this.
    subfolder: str = ""

    @property
    def name(self) -> str:
        return self.value.name or self.value.hint

    @property
    def is_nameless(self) -> bool:
        """Whether it is a whole side, in a file that gives it no name. In a folder, a file's name is its value's."""
        return self.value.name is None and not self.place


def read_dumps(old: Source, new: Source) -> Dumps:
    """Reads every value of both sides. Raises InputError at a tensor file that cannot be read."""
    old_entries, old_skipped = _read_side(old)
    new_entries, new_skipped = _read_side(new)
    old_entries, new_entries = _with_table_read(old_entries, new_entries), _with_table_read(new_entries, old_entries)
    old_values, new_values = _pair(old_entries, new_entries)
    if all(_is_empty_list(entry.value) for entry in (*old_entries, *new_entries)):
        raise InputError(f"{old.path} and {new.path} hold no element to compare", "Check what wrote them.")
    dumps = Dumps({}, {}, list(dict.fromkeys(old_skipped + new_skipped)))
    for name in old_values | new_values:
        if name not in new_values:
            dumps.old[name] = convert_value(old_values[name], None)
        elif name not in old_values:
            dumps.new[name] = convert_value(new_values[name], None)
        else:
            dumps.old[name], dumps.new[name] = _typed_pair(old_values[name], new_values[name])
    return dumps


def _read_side(source: Source) -> tuple[list[_Entry], list[str]]:
    if source.path.is_dir():
        entries, skipped = _read_folder(source)
    else:
        iterations = apply_name(source, read_file(source))
        entries = [_Entry(value, index) for index, iteration in enumerate(iterations) for value in iteration]
        skipped = []
    if not entries:
        raise InputError(f"{source.path} holds no tensor", "Give a file or folder that does.")
    values = inflated([entry.value for entry in entries])
    return [replace(entry, value=recognised(value)) for entry, value in zip(entries, values, strict=True)], skipped


def _with_table_read(entries: list[_Entry], others: list[_Entry]) -> list[_Entry]:
    """Only a side that is one file can be a table."""
    if not isinstance(entries[0].value.content, Table):
        return entries
    return [_Entry(value, 0) for value in values_in_table(entries[0].value, [other.value for other in others])]


def _read_folder(source: Source) -> tuple[list[_Entry], list[str]]:
    if source.raw_layout:
        raise InputError(f"{source.path} is a folder, so it has no layout", "Compare its files one by one.")
    contents: dict[Path, list[Iteration]] = {}
    skipped = []
    for path in files_under(source.path):
        iterations = _read_in_folder(replace(source, path=path))
        if any(iterations):
            contents[path.relative_to(source.path)] = iterations
        else:
            skipped.append(str(path))
    entries = _entries_of(contents)
    if source.name is not None and len(entries) == 1:
        entries = [replace(entries[0], value=replace(entries[0].value, name=source.name))]
    elif source.name is not None:
        entries = [entry for entry in entries if entry.name == source.name]
        if not entries:
            raise InputError(f"{source.path} holds no value named {source.name!r}", "Give the path alone.")
    return entries, skipped


def _read_in_folder(source: Source) -> list[Iteration]:
    """Nothing, for a file that holds no tensor. One with no layout to read it by is taken as its bytes."""
    path = source.path
    refuse_lfs_pointer(path)
    # A CSV file among others may be a log as well as a table.
    is_bytes = path.suffix.lower() in (*UNREADABLE_SUFFIXES, *TABLE_SUFFIXES)
    if not is_bytes:
        return read_file(source) if is_tensor_file(path) or path.suffix == KEPT_SUFFIX else []
    if not path.is_file():
        return []
    with reading("dump", path):
        content = read_raw(path, RawLayout("uint8", str(path.stat().st_size), ""))
    return [[FileValue(content, str(path), f"the bytes of {path.name}")]]


def _entries_of(contents: dict[Path, list[Iteration]]) -> list[_Entry]:
    """Numbers the iterations: a folder's data sets in their order, and likewise its JSON files of values by name."""
    data_set_numbers = _number_data_sets({file.parent for file in contents})
    json_iterations: Counter[Path] = Counter()
    entries = []
    for file, iterations in contents.items():
        for index, values in enumerate(iterations):
            folder, iteration = file.parent, 0
            if folder in data_set_numbers:
                folder, iteration = folder.parent, data_set_numbers[folder]
            elif file.suffix.lower() == ".json" and all(value.name is not None for value in values):
                iteration = json_iterations[folder]
                json_iterations[folder] += 1
            place = f"{file}[{index}]" if index else str(file)
            subfolder = f"{folder}/" if folder.parts else ""
            entries += [_Entry(value, iteration, place, subfolder) for value in values]
    return entries


def _number_data_sets(folders: set[Path]) -> dict[Path, int]:
    numbers = {}
    siblings: Counter[Path] = Counter()
    for data_set in in_order([folder for folder in folders if is_data_set(folder)]):
        numbers[data_set] = siblings[data_set.parent]
        siblings[data_set.parent] += 1
    return numbers


def _pair(old: list[_Entry], new: list[_Entry]) -> tuple[dict[str, FileValue], dict[str, FileValue]]:
    """Each side's values, under names that are the same for the two of a pair and different for any others."""
    if len(old) == len(new) == 1 and (old[0].is_nameless or new[0].is_nameless or old[0].name == new[0].name):
        name = old[0].value.name or new[0].value.name or "the tensor"
        return {name: old[0].value}, {name: new[0].value}
    old, new = _borrow_names(old, new), _borrow_names(new, old)
    iterations = 1 + max(entry.iteration for entry in (*old, *new))
    ambiguous: set[str] = set()
    for side in (old, new):
        uses = Counter(_short_name(entry, iterations) for entry in side)
        ambiguous.update(name for name, count in uses.items() if count > 1)
    return _by_name(old, iterations, ambiguous), _by_name(new, iterations, ambiguous)


def _borrow_names(entries: list[_Entry], others: list[_Entry]) -> list[_Entry]:
    """An `output_0.pb` with no name inside it goes by the name that the other side's has."""
    names = {other.place: other.value.name for other in others if other.value.position is not None}
    named = []
    for entry in entries:
        name = entry.value.name
        if name is None and entry.place:
            name = names.get(entry.place)
        named.append(replace(entry, value=replace(entry.value, name=name)))
    return named


def _short_name(entry: _Entry, iterations: int) -> str:
    return labels.prefix("", entry.iteration, iterations) + entry.subfolder + entry.name


def _by_name(entries: list[_Entry], iterations: int, ambiguous: set[str]) -> dict[str, FileValue]:
    """A value goes by its own name, as a tolerance would name it, unless that takes its file to tell from another."""
    values: dict[str, FileValue] = {}
    for entry in entries:
        name = _short_name(entry, iterations)
        if name in ambiguous and entry.place:
            name = f"{entry.place}:{entry.name}"
        if name in values:
            raise InputError(f"{entry.value.origin} and {values[name].origin} have one name", "Rename one.")
        values[name] = entry.value
    return values


def _is_empty_list(value: FileValue) -> bool:
    """Whether it is `[]`, or lists with nothing but lists in them."""
    pending = [value.content]
    while pending:
        content = pending.pop()
        if not isinstance(content, list):
            return False
        pending += content
    return True


def _is_plain(value: FileValue) -> bool:
    """Whether it is plain JSON, which has no element type of its own."""
    return isinstance(value.content, list | int | float | str)


def _typed_pair(old: FileValue, new: FileValue) -> tuple[Data, Data]:
    """Plain JSON takes the other side's type where its numbers fit that. Otherwise the types differ, as do they."""
    if _is_plain(old) and not _is_plain(new):
        new_data = convert_value(new, None)
        return _typed_like(old, new_data), new_data
    old_data = convert_value(old, None)
    if _is_plain(new) and not _is_plain(old):
        return old_data, _typed_like(new, old_data)
    new_data = convert_value(new, None)
    if _is_plain(old):
        return _widened_to(old, old_data, new_data), _widened_to(new, new_data, old_data)
    return old_data, new_data


def _typed_like(value: FileValue, other: Data) -> Data:
    if isinstance(other, Array):
        with suppress(InputError):
            typed = convert_value(value, TensorType(other.type))
            if not _has_vanished_number(value, typed):
                return typed
    return convert_value(value, None)


def _widened_to(value: FileValue, own: Data, other: Data) -> Data:
    """Some writers spell 1.0 as 1, so whole numbers beside floats are floats, if that is exact."""
    if isinstance(own, Array) and isinstance(other, Array) and (own.type, other.type) == ("int64", "float64"):
        with suppress(InputError):
            return convert_value(replace(value, content=to_numpy(own)), TensorType("float64"))
    return own


def _has_vanished_number(value: FileValue, typed: Data) -> bool:
    """Dumps are compared bit for bit, so even a number that is tiny beside the others must not become zero."""
    if not isinstance(typed, Array) or TYPES[typed.type].kind != "float":
        return False
    is_zero = to_numpy(typed) == 0
    return bool(is_zero.any() and np.array(value.content, object)[is_zero].astype(np.float64).any())

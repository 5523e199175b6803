"""Reads a CSV file for `diff`, where only the other side can say what it holds."""

import re
from collections.abc import Sequence

from ort_parity.core.values.arrays import NDArray, strings
from ort_parity.core.values.data import Array
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.conversion import convert_value
from ort_parity.suites.tensor_files.csv_cells import DecimalMark, decimal_mark_of, has_text, is_integer, read_cells
from ort_parity.suites.tensor_files.csv_files import Table
from ort_parity.suites.tensor_files.csv_headers import (
    Columns,
    find_columns,
    has_header_over_numbers,
    looks_like_names,
    with_header,
    without_header,
)
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration

_HEADER_NAME = "the header"
# As a number, 007 would pass for 7, and an id that is too long for a float would pass for the next.
_CODE = re.compile(r"\s*(?:0[0-9]|[-+]?[0-9]{16,}\s*$)")


def values_in_table(value: FileValue, others: Sequence[FileValue]) -> Iteration:
    """The table's columns by name, if the other side has such names. Otherwise all of it, as one value."""
    table = value.content
    if value.name is not None:
        found = find_columns(table, [value.name])
        if found:
            return _columns_as_values(with_header(table), found, others)
    elif len(others) == 1 and isinstance(others[0].content, Table):
        if others[0].name is None and _names_its_columns(table) and _names_its_columns(others[0].content):
            return _each_column(table, others[0].content)
    else:
        found = find_columns(table, [other.name for other in others if other.name is not None])
        if found and _names_its_columns(table):
            columns = with_header(table)
            # Those that the other side lacks are differences.
            rest = {position: name for position, name in columns.names.items() if position not in found.values()}
            return _columns_as_values(columns, found | _distinct_names(table, rest), others)
    return [_whole(value, others)]


def _names_its_columns(table: Table) -> bool:
    return table.height > 1 and looks_like_names(table.row(0))


def _each_column(table: Table, other: Table) -> Iteration:
    columns = with_header(table)
    # A model with one input for all of the columns sees their order.
    header = FileValue(strings(*columns.names.values()), f"the header of {table.path}", _HEADER_NAME)
    # An index is left out only where the other side has none.
    indexes = range(min(min(each.names, default=table.width) for each in (columns, with_header(other))))
    names = {position: f"column {position + 1}" for position in indexes} | columns.names
    return [header, *_columns_as_values(columns, _distinct_names(table, names), [])]


def _distinct_names(table: Table, names: dict[int, str]) -> dict[str, int]:
    positions = {name: position for position, name in names.items()}
    if len(positions) < len(names):
        raise InputError(f"Two columns of {table.path} have one name", "Rename one.")
    return positions


def _columns_as_values(columns: Columns, positions: dict[str, int], others: Sequence[FileValue]) -> Iteration:
    body = columns.body
    arrays = {other.name: _array_of(other) for other in others}
    if len(others) == 1 and others[0].name is None:
        arrays = dict.fromkeys(positions, arrays[None])
    elements = {name: _element_in(body, [position], arrays.get(name)) for name, position in positions.items()}
    mark = decimal_mark_of(body, [positions[name] for name in positions if elements[name] != "string"])
    return [
        FileValue(_plain(body, [position], elements[name], mark, arrays.get(name)), f"{name!r} in {body.path}", name)
        for name, position in positions.items()
    ]


def _whole(value: FileValue, others: Sequence[FileValue]) -> FileValue:
    table = value.content
    other = _array_of(others[0]) if len(others) == 1 else None
    body, names = with_header(table) if _has_header(table, others, other) else without_header(table)
    element = _element_in(body, list(names), other)
    mark = decimal_mark_of(body, [] if element == "string" else list(names))
    return FileValue(_plain(body, list(names), element, mark, other), value.origin, value.name, value.hint)


def _has_header(table: Table, others: Sequence[FileValue], other: Array | None) -> bool:
    """A header that is taken for a row is compared too, which hides nothing."""
    if table.height == 1 or any(
        isinstance(each.content, Table) and each.content.row(0) == table.row(0) for each in others
    ):
        return False
    rows = other.shape[0] if other and other.shape else None
    if _element_of(table.row(1)[1:] or table.row(1), other) == "string":
        return rows == table.height - 1
    return has_header_over_numbers(table, rows)


def _array_of(value: FileValue) -> Array | None:
    data = None if isinstance(value.content, Table) else convert_value(value, None)
    return data if isinstance(data, Array) else None


def _element_in(body: Table, positions: list[int], other: Array | None) -> str:
    """The type of these columns. Floats in the top rows stay floats, unless a code lies among the plain rows."""
    if body.plain and not body.plain.may_have_codes:
        element = _element_of(body.without_plain_rows().cells_in(positions), other)
        if element != "int64":
            return element
    return _element_of(body.cells_in(positions), other)


def _element_of(cells: list[str], other: Array | None) -> str:
    if other is not None and other.type == "string":
        return "string"
    if has_text(cells) or (other is None and any(map(_CODE.match, cells))):
        return "string"
    # Only a float has a missing value, or a zero with a sign.
    is_whole = all(map(is_integer, cells)) and "-0" not in cells
    return "int64" if is_whole else "float64"


def _plain(body: Table, positions: list[int], element: str, mark: DecimalMark, other: Array | None) -> object:
    """The cells as plain lists, which take the other side's type. Axes of size 1 do not show in a table."""
    cells: NDArray = read_cells(body, positions, element, mark)
    if other is not None and [size for size in other.shape if size != 1] == list(cells.squeeze().shape):
        return cells.reshape(other.shape).tolist()
    cells = cells[:, 0] if len(positions) == 1 else cells
    # Lists are slow, and floats have no other type to take from a side that is no array.
    return cells if other is None and element == "float64" else cells.tolist()

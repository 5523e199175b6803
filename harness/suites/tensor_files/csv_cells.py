"""Reads the cells of a CSV file as numbers or text."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, filterfalse
from operator import methodcaller
from typing import Literal

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.conversion import LARGEST_EXACT_INTEGER
from ort_parity.suites.tensor_files.csv_files import Table
from ort_parity.suites.tensor_files.json_files import parse_float

DecimalMark = Literal[".", ","]

# As pandas, R, spreadsheets and databases write them.
_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None")
_WORDS = {
    **dict.fromkeys(_MISSING, "nan"),
    **dict.fromkeys(("True", "true", "TRUE"), "1"),
    **dict.fromkeys(("False", "false", "FALSE"), "0"),
}


def _grouped(mark: str) -> str:
    """The pattern of a whole number with this mark between its thousands."""
    return rf"[-+]?[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+"


_WHOLE_PART = rf"(?:[-+]?[0-9]*+|{_grouped('.')}|{_grouped(',')})"
_NUMBER = re.compile(rf"(?=[-+.,]*[0-9]){_WHOLE_PART}(?:[.,][0-9]*+)?(?:[eE][-+]?[0-9]+)?|[-+]?(?i:nan|inf|infinity)")
# By mark: a line that is a number in which that can only be the decimal mark.
_PROVES_DECIMAL_MARK = {
    mark: re.compile(rf"^(?!{_grouped(mark)}$)[-+]?[0-9{other}]*[{mark}][0-9]+(?:[eE][-+]?[0-9]+)?$", re.MULTILINE)
    for mark, other in (".,", ",.")
}


def is_text(cell: str) -> bool:
    """Whether the cell is no number, no truth value and no missing value."""
    cell = cell.strip()
    return cell not in _WORDS and not _NUMBER.fullmatch(cell)


def is_integer(cell: str) -> bool:
    """Whether the cell is written as an integer, which 3.0 is not."""
    return cell.strip().lstrip("+-").isdecimal()


def has_text(cells: Iterable[str]) -> bool:
    """Whether any of many cells is text."""
    return any(map(is_text, filterfalse(_NUMBER.fullmatch, cells)))


def decimal_mark_of(table: Table, numeric_columns: Sequence[int]) -> DecimalMark:
    """The mark that the numbers in these columns show. Raises InputError if `1,234` could mean two things."""
    if table.plain and not any("," in cell for cell in table.without_plain_rows().cells_in(numeric_columns)):
        return "."
    text = "\n".join(map(str.strip, table.cells_in(sorted(numeric_columns))))
    has_point, has_comma = "." in text, "," in text
    # Spreadsheets write semicolons where the comma is the decimal mark.
    usual: DecimalMark = "," if table.delimiter == ";" else "."
    if not (has_point if usual == "," else has_comma):
        return usual
    point = _PROVES_DECIMAL_MARK["."].search(text) if has_point else None
    comma = _PROVES_DECIMAL_MARK[","].search(text) if has_comma else None
    if point and comma:
        raise InputError(
            f"{table.path} has both {point[0][:40]} and {comma[0][:40]}, so its decimal mark is unclear",
            "Write every number with the same one.",
        )
    if point or comma:
        return "." if point else ","
    unusual = "." if usual == "," else ","
    unclear = re.search(rf"^[-+]?[1-9][0-9]{{0,2}}[{unusual}][0-9]{{3}}$", text, re.MULTILINE)
    if unclear:
        raise InputError(
            f"{table.path} has {unclear[0]}, in which {unusual!r} could be the decimal mark or could group thousands",
            "Save it with commas between cells, points in numbers, and no grouping.",
        )
    return usual


def read_cells(table: Table, columns: Sequence[int], element: str, mark: DecimalMark) -> NDArray:
    """These columns of every row, as text or in the widest type of the element's kind."""
    if table.plain and TYPES[element].kind == "float" and mark == ".":
        top = read_cells(table.without_plain_rows(), columns, element, mark)
        return np.concatenate([top, table.plain.numbers[:, columns]])
    cells = table.cells_in(columns)
    if element == "string":
        return np.array(cells, object).reshape(table.height, len(columns))
    read = _read_floats if TYPES[element].kind == "float" else _read_integers
    try:
        return read(_plain_spellings(cells, mark)).reshape(table.height, len(columns))
    except ValueError:
        raise _first_bad_cell(table, columns, element, lambda some: read(_plain_spellings(some, mark))) from None


def _plain_spellings(cells: list[str], mark: DecimalMark) -> list[str]:
    """The cells as Python spells numbers. Raises ValueError at one that only Python would take for a number."""
    cells = list(map(str.strip, cells))
    text = "".join(cells)
    if "_" in text:
        raise ValueError("is not a number")
    grouping = "," if mark == "." else "."
    if grouping in text:
        is_grouped = re.compile(rf"{_grouped(grouping)}(?:[{mark}][0-9]*)?").fullmatch
        if not all(is_grouped(cell) for cell in cells if grouping in cell):
            raise ValueError("is not a number")
        cells = list(map(methodcaller("replace", grouping, ""), cells))
    if mark == "," and mark in text:
        cells = list(map(methodcaller("replace", ",", "."), cells))
    return list(map(_WORDS.get, cells, cells))


def _read_floats(cells: list[str]) -> NDArray:
    try:
        numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        raise ValueError("is not a number") from None
    try:
        for cell in set(compress(cells, ((numbers == 0) | np.isinf(numbers)).tolist())):
            parse_float(cell)
    except ValueError:
        raise ValueError("is outside the range of any float") from None
    return numbers


def _read_integers(cells: list[str]) -> NDArray:
    for widest in (np.int64, np.uint64):
        try:
            return np.fromiter(map(int, cells), widest, len(cells))
        except (ValueError, OverflowError):
            continue
    # pandas writes 3.0 in a column that ever had a missing value, and numpy.savetxt does so always.
    numbers = _read_floats(cells)
    if np.isnan(numbers).any():
        raise ValueError("is a missing value")
    if (numbers != np.trunc(numbers)).any():
        raise ValueError("is not a whole number")
    if (np.abs(numbers) >= LARGEST_EXACT_INTEGER).any():
        raise ValueError("is too large to read exactly")
    return numbers.astype(np.int64)


def _first_bad_cell(
    table: Table, columns: Sequence[int], element: str, read: Callable[[list[str]], NDArray]
) -> InputError:
    """Finds it by halving, since the cells are read many at a time."""
    cells = table.cells_in(columns)
    start, end = 0, len(cells)
    while end - start > 1:
        middle = (start + end) // 2
        if _problem_with(cells[start:middle], read):
            end = middle
        else:
            start = middle
    problem = _problem_with(cells[start:end], read)
    if not problem:
        return InputError(
            f"{table.path} has integers too large to read exactly beside the others", "Write each with digits alone."
        )
    row, column = divmod(start, len(columns))
    return InputError(
        f"On line {table.lines[row]} of {table.path}, {cells[start][:40]!r} in column {columns[column] + 1} {problem}",
        f"Correct it: that column is read as {element}.",
    )


def _problem_with(cells: list[str], read: Callable[[list[str]], NDArray]) -> str:
    try:
        read(cells)
    except ValueError as error:
        return str(error)
    return ""

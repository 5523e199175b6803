"""Tells a CSV file's header from its first row, and finds columns by name."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ort_parity.errors import InputError, listing
from ort_parity.suites.tensor_files.csv_cells import is_integer, is_text
from ort_parity.suites.tensor_files.csv_files import COMMENT_MARK, Table

# pandas gives its index no name, and calls it `Unnamed: 0` once it has been read back as a column.
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.[0-9]+)*")


class Columns(NamedTuple):
    """A table's rows of data, and which of its columns hold any."""

    body: Table
    # The name of each, by its position. Empty names where there is no header.
    names: dict[int, str]


def with_header(table: Table) -> Columns:
    """Takes the first row as a header. pandas' index is left out, as are columns with no name and nothing in them."""
    body = table.without_first_row()
    if not body.height:
        raise InputError(f"{table.path} has a header and no rows", "Save it again.")
    names = dict(enumerate(cell.strip() for cell in table.row(0)))
    for position in range(table.width - 1):
        if not _INDEX_NAME.fullmatch(names[position]):
            break
        del names[position]
    used = {position: name for position, name in names.items() if name or any(body.column(position))}
    return Columns(body, used)


def without_header(table: Table) -> Columns:
    """Takes every row as data."""
    return Columns(table, dict.fromkeys(range(table.width), ""))


def numbers_itself(names: Iterable[str], start: int = 0) -> bool:
    """Whether these are 0, 1, 2 and so on, as pandas calls the columns of an array."""
    return all(name == str(number) for number, name in enumerate(names, start))


def looks_like_names(cells: Sequence[str]) -> bool:
    """Whether a row has words, and any numbers beside them only count columns, as in `id,0,1,2`."""
    numbers = [cell.strip() for cell in cells if cell.strip() and not is_text(cell)]
    counts_columns = len(numbers) != 1 and (numbers_itself(numbers) or numbers_itself(numbers, 1))
    return counts_columns and any(map(is_text, cells))


def has_header_over_numbers(table: Table, rows: int | None, labels: Sequence[str] = ()) -> bool:
    """For a table that should hold numbers, in `rows` rows if that is known. Raises InputError if it is unclear."""
    first = [cell.strip() for cell in table.row(0)]
    # A cell with no name may lead, for an index.
    names = first[1:] if table.width > 1 and not first[0] else first
    if any(map(is_text, names)):
        if looks_like_names(first):
            return True
        if _is_text_throughout(table, names):
            return False
        raise _unclear(table, "Give every column a name that is no number, or delete the header.")
    if not numbers_itself(names) and sorted(names) != sorted(labels):
        return False
    if table.height == 1:
        return False
    if rows in (table.height, table.height - 1):
        return rows != table.height
    body = table.without_first_row()
    if len(names) < table.width and all(map(is_integer, body.column(0))):
        return True
    # A row of 0, 1 could well be data. One that counts further, over nothing but fractions, is pandas' header.
    if len(names) > 2 and not any(map(is_integer, body.cells)):
        return True
    raise _unclear(table, "Name the columns in words, in its place or in a line above it.")


def _is_text_throughout(table: Table, first: list[str]) -> bool:
    """Whether the second row has text just where the first has, which is then data too."""
    return table.height > 1 and list(map(is_text, table.row(1)[-len(first) :])) == list(map(is_text, first))


def require_header_over_text(table: Table, name: str) -> None:
    """Any row of text could be a header, so a table of text must have one that shows itself. Raises InputError."""
    first = [cell.strip() for cell in table.row(0)]
    has_index = table.width > 1 and not first[0] and all(map(is_integer, table.column(0)[1:]))
    is_numbered = numbers_itself(first) and not all(map(is_integer, table.cells))
    if table.height == 1 or not (has_index or is_numbered):
        header = (
            name if table.width == 1 else ",".join(map(str, range(min(table.width, 3)))) + ",..." * (table.width > 3)
        )
        raise _unclear(table, f"Make the header {header!r}, in its place or in a line above it.")


def _unclear(table: Table, remedy: str) -> InputError:
    cells = listing(repr(cell[:40]) for cell in table.row(0))
    return InputError(f"Line {table.lines[0]} of {table.path} ({cells}) could be a header or a row", remedy)


def _as_identifier(name: str) -> str:
    """What skl2onnx makes of a column's name: `petal width (cm)` becomes `petal_width__cm_`."""
    name = re.sub(r"[^\w+]", "_", name)
    return f"_{name}" if re.match("[0-9]", name) else name


def _loosely(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.removeprefix(COMMENT_MARK).casefold()).strip("_") or name


def find_columns(table: Table, wanted: Iterable[str]) -> dict[str, int]:
    """The position in the first row of each wanted name that it has. Raises InputError if two columns could be it."""
    header = dict(enumerate(cell.strip() for cell in table.row(0)))
    names = list(wanted)
    found: dict[str, int] = {}
    # The closest spelling wins.
    spellings: list[Callable[[str], str]] = [str, _as_identifier, _loosely]
    for spell in spellings:
        positions: dict[str, list[int]] = {}
        for position, cell in header.items():
            positions.setdefault(spell(cell), []).append(position)
        for name in names:
            matches = [] if name in found else positions.get(spell(name), [])
            if len(matches) > 1:
                numbers = listing(str(position + 1) for position in matches)
                raise InputError(f"Columns {numbers} of {table.path} could each be {name!r}", "Keep one.")
            if matches and matches[0] not in header:
                raise InputError(
                    f"Column {matches[0] + 1} of {table.path} could be {name!r} or another",
                    "Spell it as the model does.",
                )
            if matches:
                found[name] = matches[0]
                del header[matches[0]]
    return found

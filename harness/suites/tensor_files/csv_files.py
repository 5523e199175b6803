"""Cuts a CSV file into cells. What they mean is for the model to say."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from ort_parity.core.wording import counted
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.csv_numbers import PlainRows, plain_rows

TABLE_SUFFIXES = (".csv", ".tsv")
# A table costs many times its size in memory.
_MOST_BYTES = 256 << 20
# A comma comes last, since it can also be a decimal mark.
_DELIMITERS = "\t;|,"
# For a table of one column. No text has this character.
_NO_DELIMITER = "\x1f"
_SAMPLE_ROWS = 20
# Excel reads the delimiter from such a first line.
_STATED_DELIMITER = re.compile(r"sep=(.)[\r\n]*", re.IGNORECASE)
# numpy.savetxt starts each line of its header so.
COMMENT_MARK = "# "
# Numbers as numpy.savetxt separates them by default, and quoted text beside them as in R's write.table.
_SPACED_ROW = re.compile(r'(?:(?:"[^"]*"|[-+]?[0-9.][0-9.eE+-]*|[-+]?(?i:nan?|inf)|TRUE|FALSE)(?: +|$)){2,}+')


@dataclass(frozen=True)
class Table:
    """Rows of one width. The first may be a header."""

    path: Path
    # Row after row, down to any plain rows.
    top_cells: list[str]
    width: int
    # The line of the file that each row starts on.
    lines: list[int]
    delimiter: str
    # The rest of a long table of numbers. It is cut into cells only if they are asked for.
    plain: PlainRows | None = None

    @cached_property
    def cells(self) -> list[str]:
        """All of them, row after row."""
        return self.top_cells + self.plain.cells() if self.plain else self.top_cells

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        """The cells of the first or the second row."""
        return self.top_cells[index * self.width : (index + 1) * self.width]

    def column(self, index: int) -> list[str]:
        """The cells of one column."""
        return self.cells[index :: self.width]

    def cells_in(self, columns: Sequence[int]) -> list[str]:
        """The cells of these columns, row after row. That is their order in memory, and so the quickest."""
        if len(columns) < 2:
            return self.column(columns[0]) if columns else []
        rows = (self.cells[start : start + self.width] for start in range(0, len(self.cells), self.width))
        return list(chain.from_iterable(map(itemgetter(*columns), rows)))

    def without_first_row(self) -> "Table":
        """The rows under a header."""
        return replace(self, top_cells=self.top_cells[self.width :], lines=self.lines[1:])

    def without_plain_rows(self) -> "Table":
        """The top rows."""
        return replace(self, lines=self.lines[: len(self.top_cells) // self.width], plain=None)


def read_table(path: Path) -> Table:
    """Raises InputError unless the file has rows, all of one width."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is over {_MOST_BYTES >> 20} MiB, the limit for CSV", "Save it as .npy or .npz.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text", 'Save it as UTF-8, which Excel calls "CSV UTF-8".') from None
    # Unlike str.splitlines, this breaks only where a line of CSV can end.
    lines = io.StringIO(text, newline="").readlines()
    stated = _STATED_DELIMITER.fullmatch(lines[0]) if lines else None
    start = first_row = 1 if stated else 0
    while first_row < len(lines) and (_is_blank(lines[first_row]) or lines[first_row].startswith(COMMENT_MARK)):
        first_row += 1
    if first_row == len(lines):
        raise InputError(f"{path} has no rows", "Save it again.")

    with _cells_of_any_length():
        delimiter = stated[1] if stated else _delimiter_of(lines[first_row:])
        if delimiter == " ":
            lines = [line.strip() + "\n" for line in lines]
            lines[:first_row] = map(_as_spaced_header, lines[:first_row])
        if first_row > start and _belongs_to_table(lines[first_row - 1], lines[first_row:], delimiter):
            first_row -= 1
        return _with_plain_rows(path, lines, first_row, delimiter) or _cut(path, lines, first_row, delimiter)


def _as_spaced_header(comment: str) -> str:
    """Between spaces, the mark would count as a cell. A row that has been commented out keeps it, and so stays out."""
    text = comment.removeprefix(COMMENT_MARK).lstrip(" ")
    return comment if _SPACED_ROW.fullmatch(text.strip()) else text


def _belongs_to_table(line: str, rows: list[str], delimiter: str) -> bool:
    """For the line above the rows. A comment with as many cells as they is their header."""
    return _is_blank(line) or _widths([line], delimiter) == _widths(rows, delimiter)[:1]


def _is_blank(line: str) -> bool:
    return not line.strip(" \r\n")


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    # The limit is the whole process's, and so is put back.
    limit = csv.field_size_limit(_MOST_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def _delimiter_of(lines: list[str]) -> str:
    """The first that cuts the top rows into one number of cells. Failing that, the first that cuts the first row."""
    widths = {delimiter: _widths(lines, delimiter) for delimiter in _DELIMITERS}
    candidates = [delimiter for delimiter in _DELIMITERS if widths[delimiter] and widths[delimiter][0] > 1]
    for delimiter in candidates:
        if len(set(widths[delimiter])) == 1:
            return delimiter
    if candidates:
        return candidates[0]
    # The first line may be a header. Spaces in a column of text do not cut it.
    rows = [line.strip() for line in lines[1:_SAMPLE_ROWS] if not _is_blank(line)] or [lines[0].strip()]
    return " " if all(map(_SPACED_ROW.fullmatch, rows)) else _NO_DELIMITER


def _widths(lines: list[str], delimiter: str) -> list[int]:
    """The number of cells in each of the top rows, as far as they can be read."""
    widths: list[int] = []
    with suppress(csv.Error):
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        widths.extend(len(row) for row in islice(rows, _SAMPLE_ROWS) if row not in ([], [""]))
    return widths


def _with_plain_rows(path: Path, lines: list[str], start: int, delimiter: str) -> Table | None:
    """The table that `_cut` would give, but sooner. None unless all but its top rows are plain numbers."""
    end = start + _SAMPLE_ROWS
    plain = plain_rows(lines[end:], delimiter)
    if plain is None:
        return None
    top = _cut(path, lines[:end], start, delimiter)
    if top.height != _SAMPLE_ROWS or top.width != plain.numbers.shape[1]:
        return None
    return replace(top, lines=list(range(start + 1, len(lines) + 1)), plain=plain)


def _cut(path: Path, lines: list[str], start: int, delimiter: str) -> Table:
    # Those who type a space after each comma do so in the first row too, and do not mean it as text.
    first = next((line for line in lines[start:] if not _is_blank(line)), "")
    is_spaced = delimiter == " " or first.count(delimiter) == first.count(f"{delimiter} ") > 0
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    cells: list[str] = []
    row_lines: list[int] = []
    width = blank_line = 0
    line = start + 1
    try:
        for row in reader:
            if len(row) < 2 and _is_blank(lines[line - 1]):
                blank_line = blank_line or line
            else:
                if len(row_lines) == 1 and len(row) == width + 1 and _has_row_name(first, lines[line - 1], row):
                    cells.insert(0, "")
                    width += 1
                width = width or len(row)
                if len(row) != width:
                    raise _uneven(path, line, len(row), row_lines[0], width)
                # In one column, a spreadsheet writes an empty cell as a blank line.
                if width == 1 and blank_line:
                    raise _empty_row(path, blank_line)
                if width > 1 and not any(map(str.strip, row)):
                    raise _empty_row(path, line)
                cells += row
                row_lines.append(line)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"The row on line {line} of {path} is not valid CSV ({error})",
            "Close its quotes, and write a quote inside quotes twice.",
        ) from None
    if not row_lines:
        raise InputError(f"{path} has no rows", "Save it again.")
    return Table(path, cells, width, row_lines, delimiter)


def _has_row_name(header: str, line: str, row: list[str]) -> bool:
    """R's write.table has no cell in the header for its row names. It quotes both, and ends no row with a delimiter."""
    return header.startswith('"') and line.startswith('"') and bool(row[-1].strip())


def _uneven(path: Path, line: int, count: int, first_line: int, width: int) -> InputError:
    return InputError(
        f"Line {line} of {path} has {counted(count, 'cell')}, and line {first_line} has {width}",
        "Give every row one cell for each column, quote any cell that holds the delimiter, and delete any title.",
    )


def _empty_row(path: Path, line: int) -> InputError:
    return InputError(
        f"Line {line} of {path} is empty, so it could be a row of missing values or no row at all",
        "Delete the empty lines and any title, or write NaN where values are missing.",
    )

"""Makes a model's inputs or outputs of a CSV file: one from each column that names one, or else one of it all."""

from dataclasses import dataclass
from pathlib import Path

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import Dimension, TensorType
from ort_parity.core.wording import counted
from ort_parity.errors import InputError, listing
from ort_parity.suites.limits import MOST_ITERATIONS
from ort_parity.suites.tensor_files.csv_cells import decimal_mark_of, is_text, read_cells
from ort_parity.suites.tensor_files.csv_files import Table
from ort_parity.suites.tensor_files.csv_headers import (
    Columns,
    find_columns,
    has_header_over_numbers,
    numbers_itself,
    require_header_over_text,
    with_header,
    without_header,
)
from ort_parity.suites.tensor_files.file_values import FileValue
from ort_parity.suites.tensor_files.rounding import round_floats
from ort_parity.suites.tensor_files.targets import Targets


@dataclass(frozen=True)
class TableValues:
    """What a table holds for a model."""

    path: Path
    # Each with all of the rows.
    values: dict[str, FileValue]
    # The rows of each iteration, for a model that takes a fixed number. Empty if all are one iteration.
    batch_sizes: list[int]
    # The names of the columns that are for no input or output.
    unused_columns: list[str]


@dataclass(frozen=True)
class _Layout:
    """How a value of the model lies in a table."""

    name: str
    type: TensorType
    # The number of rows that the model takes at once, and of columns. None where any will do.
    rows: int | None
    width: int | None


def table_values(value: FileValue, targets: Targets) -> TableValues:
    """The values in a table. Raises InputError if it does not fit the model, or could be read in two ways."""
    table = value.content
    if value.name is not None:
        # Refuses a name that the model lacks.
        targets.name_of(value)
    chosen = _named_columns(table, targets, value.name)
    if chosen:
        layouts = [_require_layout(table, name, targets) for name in chosen]
        columns = with_header(table)
        used = {position for positions in chosen.values() for position in positions}
        unused = [name or "(no name)" for position, name in columns.names.items() if position not in used]
    else:
        layout = _layout_of_whole(value, targets)
        columns = _columns_of_whole(table, layout, targets)
        layouts, chosen, unused = [layout], {layout.name: list(columns.names)}, []

    numeric = [column for each in layouts if each.type.element != "string" for column in chosen[each.name]]
    mark = decimal_mark_of(columns.body, numeric)
    values = {}
    for layout in layouts:
        cells = read_cells(columns.body, chosen[layout.name], layout.type.element, mark)
        origin = f"{layout.name!r} in {table.path}"
        values[layout.name] = FileValue(_shaped(_rounded(cells, layout.type.element, origin), layout), origin)
    # With NAME:PATH, the user has said which column is wanted.
    unused = unused if value.name is None else []
    return TableValues(table.path, values, _batch_sizes(columns.body, layouts, targets), unused)


def _layout_of(name: str, targets: Targets) -> _Layout | None:
    """None for a value that no table can hold."""
    labels = targets.labels.get(name)
    if labels:
        return _Layout(name, TensorType("float32", (None, len(labels))), None, len(labels))
    type = targets.tensor_type(name)
    if type is None or TYPES[type.element].kind == "complex":
        return None
    if type.shape is None:
        return _Layout(name, type, None, None)
    if not type.shape:
        return _Layout(name, type, 1, 1)
    rows, *row_shape = type.shape
    long_axes = [size for size in row_shape if size != 1]
    if len(long_axes) > 1:
        return None
    return _Layout(name, type, _fixed(rows) or None, _fixed(long_axes[0]) if long_axes else 1)


def _fixed(dimension: Dimension) -> int | None:
    return dimension if isinstance(dimension, int) else None


def _require_layout(table: Table, name: str, targets: Targets) -> _Layout:
    layout = _layout_of(name, targets)
    if layout is None:
        type = targets.declared[name] or "of no declared type"
        raise InputError(
            f"{table.path} has rows and columns, and the {targets.side} {name!r} is {type}", "Save it as .npy or JSON."
        )
    return layout


def _named_columns(table: Table, targets: Targets, only: str | None) -> dict[str, list[int]]:
    """The columns of each value that the first row names. A ZipMap output's columns are named by its labels."""
    names = [only] if only is not None else list(targets.declared)
    layouts = [layout for name in names if (layout := _layout_of(name, targets))]
    single = [each.name for each in layouts if each.width == 1 or (each.width is None and table.width == 1)]
    # A value of any width might be one column, or all of them.
    any_width = [each.name for each in layouts if each.width is None and table.width > 1]
    found = find_columns(table, single + any_width)
    if len(found) == 1 and found.keys() <= set(any_width) and len(with_header(table).names) > 1:
        ((name, position),) = found.items()
        if table.row(0)[position].strip() == name:
            raise InputError(
                f"The {targets.side} {name!r} could be the column of that name in {table.path}, or all of its columns",
                "Delete the other columns, or rename that one.",
            )
        found = {}
    # Older models list their weights among their inputs, and one may well be called `b`.
    if targets.side == "input" and only is None and table.width > 1 and found.keys().isdisjoint(targets.main):
        found = {}
    # A model may call an input `1`, and a row of numbers is still no header.
    if not any(map(is_text, table.row(0))) and len(found) < len(single):
        found = {}
    chosen = {name: [position] for name, position in found.items()}
    for name in filter(targets.labels.get, names):
        positions = _label_columns(table, name, targets, has_header=bool(found))
        if positions:
            chosen[name] = positions
    return chosen


def _label_columns(table: Table, name: str, targets: Targets, *, has_header: bool) -> list[int]:
    """The column of each of a ZipMap's labels, in the model's order. Empty if the first row does not name them."""
    labels = [str(label) for label in targets.labels.get(name, ())]
    first = [cell.strip() for cell in table.row(0)]
    if not labels or not set(labels) <= set(first):
        return []
    is_header = has_header or any(map(is_text, first)) or has_header_over_numbers(table, _rows_given(targets), labels)
    if not is_header:
        return []
    in_file_order = [cell for cell in first if cell in labels]
    if numbers_itself(in_file_order) and in_file_order != labels:
        raise InputError(
            f"The header of {table.path} could number its columns or give their classes, "
            f"which the model has in the order {listing(labels)}",
            "Put the columns in that order, and name them in words.",
        )
    found = find_columns(table, labels)
    return [found[label] for label in labels]


def _rows_given(targets: Targets) -> int | None:
    """For outputs: the number of rows in all of the inputs."""
    return sum(targets.batch_sizes) or None


def _layout_of_whole(value: FileValue, targets: Targets) -> _Layout:
    table = value.content
    if value.name is None and targets.name_for_nameless(value) is None and targets.main:
        raise InputError(
            f"Line {table.lines[0]} of {table.path} names none of the {targets.side}s {listing(targets.main)}",
            "Make that line a header that names a column for each, or give the whole file to one, as NAME:PATH.",
        )
    layout = _require_layout(table, targets.name_of(value), targets)
    shape = layout.type.shape
    # A vector may be written across the page.
    is_across = table.width > 1 and (table.height == 1 or (table.width == layout.rows and table.row(0)[0] != ""))
    if shape is not None and len(shape) == 1 and is_across and table.height != layout.rows:
        return _Layout(layout.name, layout.type, 1, layout.rows or table.width)
    return layout


def _columns_of_whole(table: Table, layout: _Layout, targets: Targets) -> Columns:
    if layout.type.element == "string":
        require_header_over_text(table, layout.name)
        columns = with_header(table)
    elif has_header_over_numbers(table, _rows_given(targets) or (layout.rows if layout.rows != 1 else None)):
        columns = with_header(table)
    else:
        columns = without_header(table)
        # Some programs end each row with a delimiter.
        if layout.width == table.width - 1 and not any(table.column(layout.width)):
            del columns.names[layout.width]

    names = list(columns.names.values())
    labels = [str(label) for label in targets.labels.get(layout.name, ())]
    if labels and set(names) & set(labels) and not numbers_itself(names):
        lacking = listing(repr(label) for label in labels if label not in names)
        raise InputError(f"{table.path} has no column for the class {lacking}", "Name a column for each class.")
    if layout.width is not None and len(names) != layout.width:
        listed = f" ({listing(names, limit=12)})" if all(names) and names else ""
        remedy = "The model does not name them, so keep just its columns, in its order, with no label, id or title."
        if layout.width == 1 and listed:
            remedy = f"Rename its column to {layout.name!r}, or keep just that column."
        raise InputError(
            f"{table.path} has {counted(len(names), 'column')}{listed}, "
            f"and the {targets.side} {layout.name!r}, which is {targets.declared[layout.name]}, takes {layout.width}",
            remedy,
        )
    return columns


def _rounded(cells: NDArray, element: str, origin: str) -> NDArray:
    """Decimals have no type of their own, so the model's nearest float is their value."""
    if TYPES[element].kind != "float":
        return cells
    try:
        return round_floats(cells, element)
    except ValueError as error:
        raise InputError(f"Cannot use {origin}: {error}", "Correct that number.") from None


def _shaped(cells: NDArray, layout: _Layout) -> NDArray:
    """Gives each row the shape that the model declares. A value with no batch axis gets one, if it has several rows."""
    rows, width = cells.shape
    shape = layout.type.shape
    if shape is None:
        return cells.reshape(rows) if width == 1 else cells
    if not shape:
        return cells.reshape(() if rows == 1 else rows)
    if len(shape) == 1:
        return cells.reshape(-1) if 1 in (rows, width) else cells
    return cells.reshape(rows, *(1 if size == 1 else width for size in shape[1:]))


def _batch_sizes(body: Table, layouts: list[_Layout], targets: Targets) -> list[int]:
    fixed = next((layout for layout in layouts if layout.rows), None)
    # Outputs follow the inputs, whatever the model declares.
    if targets.side == "output" or fixed is None or fixed.rows is None or body.height == fixed.rows:
        return []
    if body.height % fixed.rows:
        raise InputError(
            f"{body.path} has {counted(body.height, 'row')}, and the input {fixed.name!r} is {fixed.type}",
            f"Give {fixed.rows} rows, or a multiple of that.",
        )
    if body.height // fixed.rows > MOST_ITERATIONS:
        raise InputError(
            f"{body.path} has {body.height:,} rows, and the model takes {fixed.rows} at a time, "
            f"which is over the limit of {MOST_ITERATIONS:,} iterations",
            "Give fewer rows.",
        )
    return [fixed.rows] * (body.height // fixed.rows)

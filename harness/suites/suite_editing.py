"""Changes what a model of a suite loads, and leaves the user's comments and layout as they are."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import AbstractTable, Array, Table

from ort_parity.suites.option_kinds import items_of
from ort_parity.suites.options import Option
from ort_parity.suites.suite_file import key_for

_MODEL_HEADER = re.compile(r"""^[ \t]*\[\[[ \t"']*model[ \t"']*\]\]""", re.MULTILINE)
_BYTE_ORDER_MARK = "\ufeff"


def with_list_changed(text: str, model: int, option: Option, staying: Sequence[int], added: str | None) -> str:
    """The suite's text, in which the option of this model has only the items at those positions, and then `added`."""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    # A lone carriage return ends a line when the suite is read, and tomlkit would refuse it.
    text = re.sub(r"\r(?!\n)", "\n", text.removeprefix(mark))
    # tomlkit would move a [[difference]] from between two models, so it is given only this model's lines.
    starts = _starts_of_models(text)
    start, end = [*starts, len(text)][model : model + 2] if starts else (0, len(text))
    document: Any = tomlkit.parse(text[start:end])
    table = document["model"][0 if starts else model]
    key = key_for(option, table)
    if key not in table:
        _add_key(table, key, [added], "\r\n" if "\r\n" in text else "\n")
    else:
        _change_list(table, key, staying, added)
    return mark + text[:start] + tomlkit.dumps(document) + text[end:]


def _starts_of_models(text: str) -> list[int]:
    """Where each [[model]] line starts. There is none where the models are written as one inline list."""
    starts: list[int] = []
    for header in _MODEL_HEADER.finditer(text):
        # If what comes before is not whole, the line lies inside a string or a list.
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(text[starts[-1] if starts else 0 : header.start()])
            starts.append(header.start())
    return starts


def _add_key(table: AbstractTable, key: str, value: Sequence[str | None], newline: str) -> None:
    if not isinstance(table, Table):
        table[key] = value
        return
    # Left to tomlkit, the key would go below any comment that is there to head the next model.
    plain_values = [item for name, item in table.value.body if name and not item.is_table() and not item.is_aot()]
    trivia = plain_values[-1].trivia
    if not trivia.trail.endswith("\n"):
        trivia.trail += newline
    trivia.trail += f"{trivia.indent}{key} = {tomlkit.item(value).as_string()}{newline}"


def _change_list(table: AbstractTable, key: str, staying: Sequence[int], added: str | None) -> None:
    items = table[key]
    if not isinstance(items, Array):
        values = [item for position, item in enumerate(items_of(items.unwrap())) if position in staying]
        if added:
            values.append(added)
        table[key] = values[0] if len(values) == 1 else _array_of(values)
        return
    for position in reversed(range(len(items))):
        if position not in staying:
            del items[position]
    if added:
        items.append(added)


def _array_of(values: Sequence[Any]) -> Array:
    array = tomlkit.array()
    array.extend(values)
    return array

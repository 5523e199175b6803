"""Reads a user's TOML file, with messages that name the key at fault."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.errors import InputError, choices_remedy, reading

T = TypeVar("T")

# Far more than any real file has, and far less than would exhaust the stack of whatever walks it.
_DEEPEST_NESTING = 64


def read_toml(path: Path, type: type[T], what: str) -> T:
    """The file as a Struct of this type. `what` is the kind of file, for messages."""
    return convert_table(read_table(path, what), type, path)


def read_table(path: Path, what: str) -> dict[str, Any]:
    """The file as plain tables and lists."""
    refuse_lfs_pointer(path)
    too_deep = InputError(f"The {what} {path} is nested over {_DEEPEST_NESTING} levels deep", "Flatten it.")
    try:
        with reading(what, path):
            table = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"The {what} {path} is not UTF-8 text", "Save it as UTF-8, as TOML requires.") from None
    except ValueError as error:
        raise InputError(f"The {what} {path} is not valid TOML: {error}", "Correct it there.") from None
    except RecursionError:
        raise too_deep from None
    if _is_deeper_than(table, _DEEPEST_NESTING):
        raise too_deep
    return table


def convert_table(table: dict[str, Any], type: type[T], path: Path) -> T:
    """A table from the file at `path`, as a Struct of this type."""
    try:
        return msgspec.convert(table, type)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at ")
        location = location.strip("`$.")
        where = f"In {path}, at {location}" if location else f"In {path}"
        expected = _type_at(msgspec.inspect.type_info(type), location)
        raise InputError(f"{where}: {problem[0].lower()}{problem[1:]}", _remedy(problem, expected)) from None


def _is_deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper_than(item, levels - 1) for item in items)


def _remedy(problem: str, expected: msgspec.inspect.Type) -> str:
    unknown_key = re.search(r"unknown field `(.*)`", problem)
    if unknown_key and isinstance(expected, msgspec.inspect.StructType):
        return choices_remedy(unknown_key[1], [field.encode_name for field in expected.fields])
    unknown_value = re.search(r"enum value '(.*)'", problem)
    if unknown_value and isinstance(expected, msgspec.inspect.LiteralType):
        return choices_remedy(unknown_value[1], map(str, expected.values))
    return "Add it." if "missing" in problem else "Correct that value."


def _type_at(type: msgspec.inspect.Type, location: str) -> msgspec.inspect.Type:
    """The type that belongs at a location such as `difference[0].expect`."""
    for step in re.findall(r"\[[^\]]*\]|[^.\[]+", location):
        if isinstance(type, msgspec.inspect.StructType):
            type = next((field.type for field in type.fields if field.encode_name == step), type)
        else:
            type = getattr(type, "item_type", None) or getattr(type, "value_type", type)
        if isinstance(type, msgspec.inspect.UnionType):
            type = type.types[-1]
    return type

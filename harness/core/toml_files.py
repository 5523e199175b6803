"""Reads a user's TOML file into a Struct, with messages that name the key at fault."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import msgspec.inspect

from ort_parity.errors import InputError, choices_remedy, reading

T = TypeVar("T")


def read_toml(path: Path, type: type[T], what: str, adjust: Callable[[dict[str, Any]], None] | None = None) -> T:
    try:
        with reading(what, path):
            table = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"The {what} {path} is not UTF-8 text", "Save it as UTF-8, as TOML requires.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The {what} {path} is not valid TOML: {error}", "Correct it there.") from None
    if adjust:
        adjust(table)
    try:
        return msgspec.convert(table, type)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at ")
        location = location.strip("`$.")
        raise InputError(
            f"In {path}{f', at {location}' if location else ''}: {problem[0].lower()}{problem[1:]}",
            _remedy(problem, _type_at(msgspec.inspect.type_info(type), location)),
        ) from None


def _remedy(problem: str, expected: msgspec.inspect.Type) -> str:
    word = re.search(r"unknown field `(.*)`|enum value '(.*)'", problem)
    if word and isinstance(expected, msgspec.inspect.StructType):
        return choices_remedy(word[1], [field.encode_name for field in expected.fields])
    if word and isinstance(expected, msgspec.inspect.LiteralType):
        return choices_remedy(word[2], map(str, expected.values))
    return "Add it." if "missing" in problem else "Correct that value."


def _type_at(type: msgspec.inspect.Type, location: str) -> msgspec.inspect.Type:
    for step in re.findall(r"\[[^\]]*\]|[^.\[]+", location):
        if isinstance(type, msgspec.inspect.StructType):
            type = next(field.type for field in type.fields if field.encode_name == step)
        else:
            type = getattr(type, "item_type", None) or getattr(type, "value_type", type)
        if isinstance(type, msgspec.inspect.UnionType):
            type = type.types[-1]
    return type

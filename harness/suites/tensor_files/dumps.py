"""Reads two of a user's files or folders of tensors, with no model to say what they hold, for `diff`."""

from contextlib import suppress
from typing import NamedTuple

from ort_parity.core import labels
from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.found import Found, Proto
from ort_parity.suites.tensor_files.naming import typed
from ort_parity.suites.tensor_files.protos import name_in
from ort_parity.suites.tensor_files.sources import Source, read_source


class Dumps(NamedTuple):
    """The values of each side, named so that those which belong together have one name."""

    old: dict[str, Data]
    new: dict[str, Data]
    # The paths of the files in either folder that hold no tensor, and so are not compared.
    skipped: list[str]


def read_dumps(old: Source, new: Source) -> Dumps:
    """Reads every value of both sides."""
    lefts, rights = _found_in(old), _found_in(new)
    if len(lefts) == len(rights) == 1:
        # One value on each side: whatever they are called, they are the pair.
        name = next((found.name for found in (*lefts.values(), *rights.values()) if found.name), "the tensor")
        lefts, rights = {name: next(iter(lefts.values()))}, {name: next(iter(rights.values()))}
    return Dumps(
        {name: _typed_like(found, rights.get(name)) for name, found in lefts.items()},
        {name: _typed_like(found, lefts.get(name)) for name, found in rights.items()},
        [],
    )


def _found_in(source: Source) -> dict[str, Found]:
    iterations = read_source(source, "input")
    named = {
        labels.prefix("", index, len(iterations)) + _name(found): found
        for index, iteration in enumerate(iterations)
        for found in iteration
    }
    if not named:
        raise InputError(f"{source.path} holds no tensor", "Give a file that does.")
    return named


def _name(found: Found) -> str:
    return found.name or (name_in(found.value.content) if isinstance(found.value, Proto) else "") or found.hint


def _typed_like(found: Found, other: Found | None) -> Data:
    """Plain JSON has no types, so it takes the other file's where it can."""
    if other and isinstance(found.value, list | int | float) and not isinstance(other.value, list | int | float):
        model = typed(other, None)
        with suppress(InputError):
            return typed(found, TensorType(model.type) if isinstance(model, Array) else None)
    return typed(found, None)

"""Matches the values in a user's files to a model's inputs or outputs."""

from collections.abc import Mapping, Sequence

from ort_parity.core.values.data import Data
from ort_parity.core.values.value_types import ValueType
from ort_parity.errors import InputError, choices_remedy, listing
from ort_parity.suites.tensor_files.conforming import conform
from ort_parity.suites.tensor_files.found import Found, Iteration, Proto
from ort_parity.suites.tensor_files.protos import name_in
from ort_parity.suites.tensor_files.sources import Side, Source, read_source

# A file, or values already in memory.
Supply = Source | Mapping[str, object]


def load(
    supplies: Sequence[Supply], declared: Mapping[str, ValueType | None], main: Sequence[str], side: Side
) -> list[dict[str, Data]]:
    """One dict per iteration. Files that hold different names add up; one that repeats a name starts a new iteration.

    `main` are the names that a value with no name of its own can go by.
    """
    groups: list[list[dict[str, Data]]] = []
    for supply in supplies:
        if isinstance(supply, Source):
            iterations = read_source(supply, side)
        else:
            iterations = [[Found(value, f"The value given for {name!r}", name) for name, value in supply.items()]]
        loaded = [_named(iteration, declared, main, side) for iteration in iterations]
        if groups and len(groups[-1]) == len(loaded) and not groups[-1][0].keys() & loaded[0].keys():
            groups[-1] = [earlier | later for earlier, later in zip(groups[-1], loaded, strict=True)]
        else:
            groups.append(loaded)
    return [iteration for group in groups for iteration in group]


def typed(found: Found, declared: ValueType | None, *, may_round: bool = False) -> Data:
    try:
        return conform(found.value, declared, may_round=may_round)
    except ValueError as error:
        remedy = f"Save it as the model declares it, {declared}." if declared else "Save it as a plain array."
        raise InputError(f"Cannot use {found.origin}: {error}", remedy) from None


def _named(
    iteration: Iteration, declared: Mapping[str, ValueType | None], main: Sequence[str], side: Side
) -> dict[str, Data]:
    values = {}
    for found in iteration:
        name = _name_of(found, declared, main, side)
        if name in values:
            raise InputError(
                f"{found.origin} is a second value for the {side} {name!r}", "Name each file, as NAME:PATH."
            )
        values[name] = typed(found, declared[name], may_round=side == "output")
    return values


def _name_of(found: Found, declared: Mapping[str, ValueType | None], main: Sequence[str], side: Side) -> str:
    name = found.name
    if name is None and isinstance(found.value, Proto):
        name = name_in(found.value.content) or None
    if name is not None:
        if name not in declared:
            raise InputError(
                f"The model has no {side} {name!r}, which {found.origin} is for", choices_remedy(name, declared)
            )
        return name
    if found.position is not None:
        if found.position >= len(main):
            raise InputError(
                f"The model has no {side} number {found.position}, which {found.origin} is for", "Check the folder."
            )
        return main[found.position]
    if found.hint in declared:
        return found.hint
    if len(main) != 1:
        raise InputError(
            f"{found.origin} does not say which {side} it is for, of {listing(main) or 'none'}",
            "Name it, as NAME:PATH.",
        )
    return main[0]

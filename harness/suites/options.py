"""Declares an option once, as a field of a dataclass. Its flag, its suite key and its API keyword all come from that.

The options themselves are the fields of `ModelSpec` and `RunSpec`.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.option_kinds import Kind, empty_list

# The options that someone has set, by key, as `Option.convert` gives them. One that was left out is absent.
Given: TypeAlias = Mapping[str, Any]
# The tables of a suite in which a key may stand.
SuiteTable: TypeAlias = Literal["suite", "model"]


@dataclass(frozen=True)
class Option:
    """One option, in all of its spellings."""

    # The first is the one that messages use.
    flags: tuple[str, ...]
    kind: Kind
    help: str
    # The heading that it has in --help.
    group: str
    metavar: str | None = None
    default: Any = None
    # A value as it is typed, for the message about one that cannot be understood.
    example: str = ""
    # Other names for its key.
    aliases: tuple[str, ...] = ()
    suite_tables: tuple[SuiteTable, ...] = ()
    # True if an empty list asks for no more than silence does. Any other is refused: it is what a glob that matched
    # nothing gives, and to go on with the default would check something other than what was meant.
    may_be_empty: bool = False
    # False if it is left out of the command that a report gives for running one check again.
    in_rerun: bool = True
    # Its suite key and its API keyword: the name of its field.
    key: str = ""

    def parse(self, words: Sequence[str]) -> Any:
        """The value that all the words after its flag spell."""
        with located(f"Argument {self.flags[0]}"):
            try:
                plain = self.kind.parse(words)
            except ValueError:
                remedy = f"Write it as {self.flags[0]} {self.example or self.metavar}."
                raise InputError(f"cannot understand {' '.join(words)}", remedy) from None
            return self.convert(plain, Path())

    def convert(self, value: object, folder: Path) -> Any:
        """A suite's or a keyword's value, validated and in its one form."""
        try:
            converted = self.kind.convert(value, folder)
        except RecursionError:
            raise InputError("it is nested too deeply", "Flatten it.") from None
        if converted == () and not self.may_be_empty:
            raise empty_list()
        return converted


def option(*flags: str, kind: Kind, default: Any = None, **details: Any) -> Any:
    """A dataclass field that is an option. `details` are the other fields of `Option`."""
    metadata = {"option": Option(flags, kind, default=default, **details)}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def options_of(spec_class: Any) -> dict[str, Option]:
    """The options that a dataclass declares, by key."""
    fields = [field for field in dataclasses.fields(spec_class) if "option" in field.metadata]
    return {field.name: dataclasses.replace(field.metadata["option"], key=field.name) for field in fields}


def read_options(values: Mapping[str, object], options: Mapping[str, Option], folder: Path, lead: str) -> Given:
    """Reads the keys of a suite's table, or the keywords of a call. `lead` goes before a key in a message."""
    by_name = {name: option for option in options.values() for name in (option.key, *option.aliases)}
    given = {}
    for name, value in values.items():
        with located(lead + name):
            if name not in by_name:
                raise InputError("there is no such option", choices_remedy(name, by_name))
            if value is None:
                continue
            option = by_name[name]
            converted = option.convert(value, folder)
            # An empty table, or a list that may be empty, adds nothing to a default or a suite's value.
            if isinstance(converted, tuple | dict) and not converted:
                continue
            if option.key in given:
                raise InputError(f"{option.key} is given twice, under two names", "Keep one.")
            given[option.key] = converted
    return given


def combine(general: Given, specific: Given, options: Mapping[str, Option]) -> Given:
    """The options in force where both were given. Each option's kind says whether its values add up or replace."""
    combined = {**general, **specific}
    for key in general.keys() & specific.keys():
        combined[key] = options[key].kind.combine(general[key], specific[key])
    return combined


def only(given: Given, options: Mapping[str, Option]) -> Given:
    """Those of the given values that are for these options."""
    return {key: value for key, value in given.items() if key in options}


@contextmanager
def located(where: str) -> Iterator[None]:
    """Makes any refusal say where the value at fault was given."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error.cause}", error.remedy) from None

"""Makes flags out of declared options, and reads their values back. Imports nothing heavy."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ort_parity.core.expectations import Tolerances
from ort_parity.suites.options import Given, Option
from ort_parity.suites.spec import ALL_OPTIONS

_NARGS = {"none": 0, "one": None, "several": "+"}
# The attribute of the parsed arguments that holds, by key, the words that were typed for each option.
_TYPED = "typed_words"

# A parser's or a group's `add_argument`.
AddArgument = Callable[..., object]


class _SetOption(argparse.Action):
    """Gives an option the value that all of its uses so far spell."""

    def __init__(self, *arguments: Any, option: Option, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._option = option

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: str | None = None) -> None:
        words = vars(namespace).setdefault(_TYPED, {}).setdefault(self.dest, [])
        words += [values] if isinstance(values, str) else values
        setattr(namespace, self.dest, self._option.parse(words))


def add_flag(add: AddArgument, option: Option) -> None:
    """Adds an option's flag. Once parsed, the attribute named by its key has its value, or its default."""
    add(
        *sorted(option.flags, key=lambda flag: flag.startswith("--")),
        action=_SetOption,
        option=option,
        dest=option.key,
        nargs=_NARGS[option.kind.words],
        default=option.default,
        metavar=option.metavar,
        help=option.help,
    )


def add_grouped_flags(parser: argparse.ArgumentParser, options: Iterable[Option]) -> None:
    """Adds each option's flag under its own heading."""
    groups = {}
    for option in options:
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group)
        add_flag(groups[option.group].add_argument, option)


def given_options(arguments: argparse.Namespace) -> Given:
    """The values of those options whose flags were typed."""
    return {key: getattr(arguments, key) for key in getattr(arguments, _TYPED, ())}


def rerun_command(argv: Sequence[str], also_without: Sequence[str] = ()) -> list[str]:
    """The command line less the flags that choose checks or places, so that a report can add one check's id."""
    dropped = [flag for option in ALL_OPTIONS.values() if not option.in_rerun for flag in option.flags]
    dropped += also_without
    short_flags = tuple(flag for flag in dropped if not flag.startswith("--"))
    command = ["ort-parity"]
    words = iter(argv)
    for word in words:
        has_value_attached = word.partition("=")[0] in dropped or word.startswith(short_flags)
        if word in dropped:
            next(words, None)
        elif not has_value_attached:
            command.append(word)
    return command


def add_suite_argument(add: AddArgument) -> None:
    """Adds the optional SUITE."""
    help = "a suite.toml, or `onnx` for the standard's cases (default: the bundled checks)"
    add("suite", nargs="?", metavar="SUITE", help=help)


def add_known_argument(add: AddArgument) -> None:
    """Adds --known, whose paths are then in `known`."""
    add_flag(add, ALL_OPTIONS["known"])


def add_provider_argument(add: AddArgument) -> None:
    """Adds -p."""
    add_flag(add, ALL_OPTIONS["providers"])


def chosen_providers(arguments: argparse.Namespace) -> tuple[str, ...]:
    """What -p asked for, or the default."""
    return tuple(arguments.providers)


def add_tolerance_arguments(add: AddArgument) -> None:
    """Adds --atol and --rtol."""
    add_flag(add, ALL_OPTIONS["atol"])
    add_flag(add, ALL_OPTIONS["rtol"])


def chosen_tolerances(arguments: argparse.Namespace) -> Tolerances:
    """What --atol and --rtol asked for."""
    return Tolerances(arguments.atol, arguments.rtol)


def comma_list(text: str) -> list[str]:
    """An argparse type: names between commas, in lower case."""
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("it names nothing")
    return names

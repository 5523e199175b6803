"""Finds where a command line would write its reports, even one that does not parse."""

import argparse
import os
from pathlib import Path

from ort_parity.commands.folders import gathered_folders

_RUNNING_COMMANDS = ("run", "check", "bench")


def report_folders(argv: list[str]) -> list[Path]:
    """The folders in which this command line is meant to leave a report. Reading a run or help leaves none."""
    if not argv or argv[0] not in (*_RUNNING_COMMANDS, "report"):
        return []
    try:
        flags, _ = _lenient_parser().parse_known_args(argv[1:])
    except argparse.ArgumentError:
        return []
    if flags.help:
        return []
    out = _path(flags.out)
    gather = _path(flags.gather)
    if argv[0] == "run" and gather:
        return list(gathered_folders(gather, _bindings(flags.bindings), out))
    if out:
        return [out]
    if argv[0] not in _RUNNING_COMMANDS:
        return []
    # Late, so that a failure to import it is reported as any other is.
    from ort_parity.suites.spec import RunSpec

    return [RunSpec().out]


def is_loaded_from(argv: list[str], folder: Path) -> bool:
    """Whether the command line loads values from a run in that folder, whose reports must then stay."""
    from ort_parity.commands import loaded_runs
    from ort_parity.suites.spec import LOADING_OPTIONS

    if argv[0] == "run":
        # Which word is the suite cannot be told from a command line that does not parse.
        files = [path for path in map(_path, argv[1:]) if path and os.path.isfile(path)]  # noqa: PTH113 (Path may raise)
        supplies = [supply for file in files for supply in loaded_runs.supplies_named_in_suite(file)]
        return loaded_runs.overlaps_loaded_run(folder, supplies)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for option in LOADING_OPTIONS:
        parser.add_argument(*option.flags, dest=option.key, nargs="*", action="extend")
    flags, _ = parser.parse_known_args(argv[1:])
    return loaded_runs.overlaps_loaded_run(folder, loaded_runs.supplies_named_in(vars(flags), Path()))


def _lenient_parser() -> argparse.ArgumentParser:
    """Knows only the flags that place a report, and lets each go without its value."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--out", nargs="?")
    parser.add_argument("--gather", nargs="?")
    parser.add_argument("-b", "--bindings", nargs="?", action="append", const="", default=[])
    return parser


def _path(text: str | None) -> Path | None:
    return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (Path raises for an unknown user)


def _bindings(words: list[str]) -> list[str]:
    from ort_parity.bindings import BINDINGS

    if not words:
        return list(BINDINGS)
    named = {name.strip() for name in ",".join(words).lower().split(",")}
    return [binding for binding in BINDINGS if binding in named]

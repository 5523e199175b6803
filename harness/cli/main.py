"""Picks the command, and turns any failure into one line and an exit status."""

import argparse
import gc
import importlib
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NoReturn

from ort_parity import __version__
from ort_parity.cli.report_folders import is_loaded_from, report_folders
from ort_parity.cli.shadowing import refuse_shadowed_dependencies
from ort_parity.commands.earlier_reports import EarlierReports
from ort_parity.errors import InputError, MachineError, choices_remedy
from ort_parity.host.limits import require_room_to_start
from ort_parity.host.streams import GuardedFile, guard_standard_streams

# Each is a module with `add_arguments` and `execute`, imported only when chosen: start-up is most of a small run.
_COMMANDS = {
    "run": "run the bundled checks, a suite or the ONNX standard's cases in every binding",
    "check": "run your own model in every binding, and compare",
    "init": "draft a suite for your models",
    "list": "print the ids of the checks",
    "report": "merge run folders, judge them again, and render the report",
    "diff": "what changed between two runs, or how two tensor files differ",
    "known": "print a run's differences as known-difference entries, for review",
    "repro": "write stand-alone Python, Java and C# programs for one check",
    "doctor": "what each binding would load, what is missing, and the remedy",
    "build": "build the op library, and print its path",
    "bench": "latency and memory growth, binding beside binding",
    "bundle": "write one archive that runs with no network, JDK or .NET",
}
_DESCRIPTION = "Do my ONNX model, custom-op library and GPU options behave the same from Python, Java and .NET?"
_EPILOG = (
    "exit status: 0 parity, 1 a difference, 2 bad usage or input, 3 the machine lacks something asked for, "
    "4 a fault in ort-parity itself"
)


class _Parser(argparse.ArgumentParser):
    """Reports a usage error as any other bad input is reported."""

    # Said first if an argument is missing.
    advice = ""

    def error(self, message: str) -> NoReturn:
        advice = self.advice if "arguments are required" in message and "--" not in message else ""
        raise InputError(message[0].upper() + message[1:], f"{advice}See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command line, and returns its exit status. No exception leaves it, since Python would exit with 1."""
    # A run builds many lasting objects and few cycles, so frequent collections only slow it.
    gc.set_threshold(100_000)
    words = list(sys.argv[1:] if argv is None else argv)
    earlier_reports = EarlierReports([])
    try:
        stdout = guard_standard_streams()
        earlier_reports = EarlierReports(report_folders(words), partial(is_loaded_from, words))
        status = _dispatch(words)
        _require_output_written(stdout, status)
    except BaseException as error:
        return _fail(error, earlier_reports)
    # Spares the interpreter a last walk over all the objects.
    gc.freeze()
    return status


def _dispatch(argv: list[str]) -> int:
    if any("\0" in word for word in argv):
        raise InputError("An argument has a NUL character in it", "Take it out.")
    parser = _Parser(prog="ort-parity", description=_DESCRIPTION, epilog=_EPILOG, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary, epilog=_EPILOG, allow_abbrev=False)

    if argv and not argv[0].startswith("-"):
        if argv[0] not in _COMMANDS:
            raise InputError(f"There is no command {argv[0]!r}", choices_remedy(argv[0], _COMMANDS))
        return _run_command(commands.choices[argv[0]], argv)
    arguments = _parse(parser, argv, argv)
    if arguments is None:
        return 0
    if arguments.version:
        print(f"ort-parity {__version__}")
        return 0
    parser.print_help()
    return InputError.status


def _run_command(parser: _Parser, argv: list[str]) -> int:
    refuse_shadowed_dependencies()
    require_room_to_start()
    command = importlib.import_module(f"ort_parity.cli.{argv[0]}")
    command.add_arguments(parser)
    # Late, since it imports the options.
    from ort_parity.cli.value_lists import flags_with_lists, with_lists_ended

    words = with_lists_ended(argv[1:])
    greedy_flags = flags_with_lists(words)
    if greedy_flags:
        parser.advice = f"Put the model or the paths first, since {greedy_flags[-1]} takes the words after it. "
    arguments = _parse(parser, words, argv)
    if arguments is None:
        return 0
    return int(command.execute(arguments))


def _parse(parser: argparse.ArgumentParser, words: list[str], argv: list[str]) -> argparse.Namespace | None:
    """The parsed words, with the whole command line as `argv`. None if help was asked for, and has been printed."""
    try:
        return parser.parse_args(words, argparse.Namespace(argv=argv))
    except SystemExit:
        return None


def _require_output_written(stdout: GuardedFile | None, status: int) -> None:
    """A success whose output was lost is the machine's failure. A reader that stops early, as `head` does, is not."""
    sys.stdout.flush()
    failure = stdout.failure if stdout else None
    if status == 0 and failure and not isinstance(failure, BrokenPipeError):
        raise MachineError(f"Cannot write to standard output: {failure.strerror}", "Send it somewhere else.")


def _fail(error: BaseException, earlier_reports: EarlierReports) -> int:
    """Prints the one line, and leaves no earlier pass standing where this command's report should be."""
    try:
        from ort_parity.cli.blame import failure_of
        from ort_parity.report.text import one_line

        message, status = failure_of(error)
        message = one_line(message)
    except Exception:
        # The machine is too short of memory or descriptors even to load the code that would say more.
        message, status = f"The machine failed ({type(error).__name__}). Check `ulimit -a`.", MachineError.status
    # A second Ctrl-C must not end in a traceback.
    with suppress(KeyboardInterrupt):
        for folder in earlier_reports.replace(message, status):
            message += f" The report in {str(folder)!r} is still an earlier run's."
    print(f"ort-parity: {message}", file=sys.stderr, flush=True)
    return status

"""Picks the command, and turns expected failures into one line and an exit status."""

import argparse
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from ort_parity import __version__
from ort_parity.errors import InputError, ParityError, choices_remedy
from ort_parity.report.text import one_line

# Each is a module with `add_arguments` and `execute`, imported only when chosen: start-up is most of a small run.
_COMMANDS = {
    "run": "run the bundled checks, a suite or the ONNX standard's cases in every binding",
    "check": "run your own model in every binding, and compare",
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
_EPILOG = "exit status: 0 parity, 1 a difference, 2 bad usage or input, 3 the machine lacks something asked for"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message[0].upper() + message[1:], f"See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    # A run builds many lasting objects and few cycles, so frequent collections only slow it.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except ParityError as error:
        print(f"ort-parity: {one_line(str(error))}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        print("ort-parity: interrupted. `ort-parity report` opens what was recorded.", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Or Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    # Spares the interpreter a last walk over all of them.
    gc.freeze()
    return status


def _dispatch(argv: list[str]) -> int:
    parser = _Parser(
        prog="ort-parity",
        description="Do my ONNX model, custom-op library and GPU options behave the same from Python, Java and .NET?",
        epilog=_EPILOG,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command_parser = commands.add_parser(
            name, help=summary, description=summary, epilog=_EPILOG, allow_abbrev=False
        )
        if argv[:1] == [name]:
            command = importlib.import_module(f"ort_parity.cli.{name}")
            command.add_arguments(command_parser)
            return int(command.execute(command_parser.parse_args(argv[1:], argparse.Namespace(argv=argv))))
    if argv and not argv[0].startswith("-"):
        raise InputError(f"There is no command {argv[0]!r}", choices_remedy(argv[0], _COMMANDS))
    if parser.parse_args(argv).version:
        print(f"ort-parity {__version__}")
        return 0
    parser.print_help()
    return InputError.status

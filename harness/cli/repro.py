"""`ort-parity repro`: stand-alone programs that show one check, for a bug report."""

import argparse
from pathlib import Path

from ort_parity.commands.progress import ConsoleProgress
from ort_parity.commands.repro.bug_report import write_bug_report
from ort_parity.commands.repro.user_files import NamedFiles
from ort_parity.report.text import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a run folder")
    add("check", metavar="CHECK", help="a check's id, or a piece that only one id has")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--whole", action="store_true", help="do not cut the model down; starts no binding")
    add = parser.add_argument_group("for files that have moved, or a run that you did not make here").add_argument
    add("--model", type=Path, metavar="MODEL", help="the model that ran; it is copied into the report")
    add(
        "--library",
        type=Path,
        action="append",
        default=[],
        metavar="LIB",
        help="a library that ran; it is loaded, and copied into the report. Repeatable",
    )


def execute(arguments: argparse.Namespace) -> int:
    """Writes the bug report, and returns the exit status."""
    named = NamedFiles(arguments.model, arguments.library)
    with ConsoleProgress() as progress:
        note = write_bug_report(arguments.run, arguments.check, arguments.out, named, progress, whole=arguments.whole)
    print(one_line(f"{note} Wrote {arguments.out}; its README.md says how to run it.".strip()))
    return 0

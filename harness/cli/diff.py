"""`ort-parity diff`."""

import argparse

from ort_parity.cli import flags
from ort_parity.report.text import one_line

_MOST_LINES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("old", metavar="OLD", help="a run folder, or a tensor file or folder as --load-inputs takes it")
    add("new", metavar="NEW", help="another of the same kind")
    add("--all", action="store_true", help=f"print every change, not just the first {_MOST_LINES} of each kind")
    flags.add_tolerance_arguments(add)
    flags.add_known_argument(add)


def execute(arguments: argparse.Namespace) -> int:
    """Prints the changes under their headings, and the answer last."""
    from ort_parity.commands.diff import diff

    report = diff(arguments.old, arguments.new, arguments.known, flags.chosen_tolerances(arguments))
    sections = {**report.sections, "Inputs": report.inputs} if report.inputs else report.sections
    for heading, lines in sections.items():
        print(f"{one_line(heading)} ({len(lines):,})")
        shown = lines if arguments.all else lines[:_MOST_LINES]
        for line in shown:
            print(f"  {one_line(line)}")
        if len(shown) < len(lines):
            print(f"  ... and {len(lines) - len(shown):,} more; --all prints them")
    for line in report.remedy:
        print(one_line(line))
    print(one_line(report.answer))
    return report.exit_status

"""`ort-parity known`."""

import argparse
import sys
from pathlib import Path

from ort_parity.cli import flags
from ort_parity.commands.known import draft_known


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run folders")
    flags.add_known_argument(parser.add_argument)
    flags.add_tolerance_arguments(parser.add_argument)


def execute(arguments: argparse.Namespace) -> int:
    """Prints the drafted entries."""
    draft = draft_known(arguments.runs, arguments.known, flags.chosen_tolerances(arguments))
    # As bytes: TOML is UTF-8 whatever the locale.
    sys.stdout.buffer.write(draft.encode())
    return 0

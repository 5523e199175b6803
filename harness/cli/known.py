import argparse
import sys
from pathlib import Path

from ort_parity.cli import flags
from ort_parity.commands.known import draft_known
from ort_parity.judge.criteria import Criteria
from ort_parity.store.reader import open_runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run folders")
    flags.add_known_argument(parser.add_argument)
    flags.add_tolerance_arguments(parser.add_argument)


def execute(arguments: argparse.Namespace) -> int:
    runs = [run for folder in arguments.runs for run in open_runs(folder)]
    # As bytes: TOML is UTF-8 whatever the locale.
    sys.stdout.buffer.write(draft_known(runs, Criteria(arguments.known, flags.chosen_tolerances(arguments))).encode())
    return 0

"""`ort-parity list`: prints the ids of the checks that `run` would run."""

import argparse

from ort_parity.cli import flags
from ort_parity.commands.plans import Invocation, list_ids
from ort_parity.report.text import one_line
from ort_parity.suites.spec import RUN_OPTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    flags.add_suite_argument(parser.add_argument)
    for key in ("providers", "no_device", "select", "shard"):
        flags.add_flag(parser.add_argument, RUN_OPTIONS[key])


def execute(arguments: argparse.Namespace) -> int:
    """Prints one id a line."""
    for id in list_ids(arguments.suite, Invocation(flags.given_options(arguments))):
        print(one_line(id))
    return 0

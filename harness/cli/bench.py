"""`ort-parity bench`: times a user's model in one binding after another, and watches for leaks."""

import argparse

from ort_parity.cli import flags, shared
from ort_parity.commands.plans import Invocation, bench_plan
from ort_parity.suites.option_kinds import Seconds
from ort_parity.suites.options import Option

_SECONDS = Option(
    ("--seconds",),
    Seconds(),
    help="of soak in each binding, at most (default: %(default)g)",
    group="the soak",
    metavar="SECONDS",
    default=5.0,
    example="30",
    key="seconds",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    flags.add_grouped_flags(parser, [_SECONDS])
    shared.add_model_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    """Prints the report, and returns the exit status."""
    invocation = Invocation(flags.given_options(arguments), flags.rerun_command(arguments.argv))
    return shared.run_and_show(bench_plan(shared.chosen_model(arguments), arguments.seconds, invocation))

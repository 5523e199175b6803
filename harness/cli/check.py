"""`ort-parity check`: runs a user's model in every binding."""

import argparse

from ort_parity.cli import flags, shared
from ort_parity.commands.plans import Invocation, check_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    shared.add_model_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    """Prints the report, and returns the exit status."""
    invocation = Invocation(flags.given_options(arguments), flags.rerun_command(arguments.argv))
    return shared.run_and_show(check_plan(shared.chosen_model(arguments), invocation))

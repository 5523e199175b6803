"""`ort-parity run`: runs the bundled checks, a suite, or the ONNX standard's cases."""

import argparse

from ort_parity.cli import flags, shared
from ort_parity.commands.gathering import gather, gathering_plan
from ort_parity.commands.plans import Invocation, plan_for
from ort_parity.commands.saving import save_values
from ort_parity.suites.option_kinds import OnePath
from ort_parity.suites.options import Option
from ort_parity.suites.spec import RUN_OPTIONS

_GATHER = Option(
    ("--gather",),
    OnePath(),
    help="run into DIR/BINDING, then merge with the other bindings' current runs there into DIR/report, or --out",
    group="the run",
    metavar="DIR",
    key="gather",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    flags.add_suite_argument(parser.add_argument)
    flags.add_grouped_flags(parser, [*RUN_OPTIONS.values(), _GATHER])


def execute(arguments: argparse.Namespace) -> int:
    """Prints the report, and returns the exit status."""
    invocation = Invocation(flags.given_options(arguments), flags.rerun_command(arguments.argv, _GATHER.flags))
    if not arguments.gather:
        return shared.run_and_show(plan_for(arguments.suite, invocation))
    plan, folders = gathering_plan(arguments.suite, invocation, arguments.gather)
    outcome = shared.run_with_progress(plan)
    status = shared.show(gather(folders), folders.merged)
    save_values(plan.models, outcome.runs[0])
    return status

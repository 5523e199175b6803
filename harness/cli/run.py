"""`ort-parity run`: runs the bundled checks, a suite, or the ONNX standard's cases."""

import argparse

from ort_parity.cli import flags, shared
from ort_parity.commands.gathering import gather, gathering_plan
from ort_parity.commands.plans import Invocation, plan_for
from ort_parity.commands.saving import save_values
from ort_parity.suites.option_kinds import OnePath, Switch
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
_UPDATE = Option(
    ("--update-outputs",),
    Switch(),
    help="write the suite's expected outputs, with their inputs, where the bindings agree",
    group="the run",
    default=False,
    key="update_outputs",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    flags.add_suite_argument(parser.add_argument)
    flags.add_grouped_flags(parser, [*RUN_OPTIONS.values(), _GATHER, _UPDATE])


def execute(arguments: argparse.Namespace) -> int:
    """Prints the report, and returns the exit status."""
    # To run one check again is not to rewrite the suite.
    command = flags.rerun_command([word for word in arguments.argv if word not in _UPDATE.flags], _GATHER.flags)
    invocation = Invocation(flags.given_options(arguments), command, updates_outputs=arguments.update_outputs)
    if not arguments.gather:
        return shared.run_and_show(plan_for(arguments.suite, invocation))
    plan, folders = gathering_plan(arguments.suite, invocation, arguments.gather)
    outcome = shared.run_with_progress(plan)
    status = shared.show(gather(folders), folders.merged)
    save_values(plan.models, outcome.runs[0])
    return status

import argparse
from dataclasses import replace
from pathlib import Path

from ort_parity.cli import shared
from ort_parity.cli.flags import add_suite_argument
from ort_parity.commands.plans import Overrides, plan_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_suite_argument(parser.add_argument)
    shared.add_run_arguments(parser)
    parser.add_argument(
        "--gather",
        type=Path,
        metavar="DIR",
        help="run into DIR/BINDING, then merge with the other bindings' current runs there into DIR/report, or --out",
    )


def execute(arguments: argparse.Namespace) -> int:
    settings = shared.settings_from(arguments)
    if arguments.gather:
        settings = replace(settings, out=arguments.gather / "-".join(settings.bindings))
    overrides = Overrides(
        *map(bool, (arguments.bindings, arguments.providers, arguments.ort_version, arguments.timeout))
    )
    report = shared.run_plan(plan_for(arguments.suite, settings, overrides)).report
    if not arguments.gather:
        return shared.show(report, settings.out)
    from ort_parity.commands.merge import gather_runs

    merged = arguments.out or arguments.gather / "report"
    return shared.show(gather_runs(settings.out, merged), merged)

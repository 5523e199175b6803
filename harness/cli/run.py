import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.cli import shared

if TYPE_CHECKING:
    from ort_parity.checks.check import Check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_run_arguments(parser)
    parser.add_argument(
        "--gather",
        type=Path,
        metavar="DIR",
        help="run into DIR/BINDING, then merge with the other bindings' current runs there into DIR/report, or --out",
    )


def execute(arguments: argparse.Namespace) -> int:
    def plan() -> "list[Check]":
        from ort_parity.checks.catalogue import bundled_checks

        return bundled_checks(settings.providers)

    settings = shared.settings_from(arguments)
    if not arguments.gather:
        return shared.show(shared.run_plan(settings, plan), settings.out)
    from ort_parity.pipeline.reporting import gather_runs

    own, merged = arguments.gather / "-".join(settings.bindings), arguments.out or arguments.gather / "report"
    shared.run_plan(replace(settings, out=own), plan)
    return shared.show(gather_runs(own, merged), merged)

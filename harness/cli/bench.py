import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from ort_parity.cli import model_flags, shared
from ort_parity.cli.flags import seconds
from ort_parity.cli.model_runs import run_model
from ort_parity.errors import InputError

if TYPE_CHECKING:
    from ort_parity.core.check import Check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model_flags.add_arguments(parser)
    parser.add_argument(
        "--seconds", type=seconds, default=5, help="of soak in each binding, at most (default: %(default)g)"
    )
    shared.add_run_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.no_device:
        raise InputError("There is nothing to time with --no-device", "Leave it out.")
    spec, settings = model_flags.model_spec(arguments), shared.settings_from(arguments)

    def checks() -> "list[Check]":
        from ort_parity.suites.model_checks import ModelPlan

        plan = ModelPlan(spec, settings.providers)
        return [plan.benchmark(provider, arguments.seconds) for provider in settings.providers]

    return run_model(arguments, spec, replace(settings, timeout=settings.timeout + 2 * arguments.seconds), checks)

import argparse
from typing import TYPE_CHECKING

from ort_parity.cli import model_flags, shared

if TYPE_CHECKING:
    from ort_parity.checks.check import Check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model_flags.add_arguments(parser)
    shared.add_run_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    spec = model_flags.model_spec(arguments)

    def plan() -> "list[Check]":
        from ort_parity.suites.model_checks import model_checks

        return model_checks(spec, settings.providers, no_device=settings.no_device)

    settings = shared.settings_from(arguments)
    return shared.show(shared.run_plan(settings, plan), settings.out)

import argparse
from typing import TYPE_CHECKING

from ort_parity.cli import model_flags, shared
from ort_parity.cli.model_runs import run_model

if TYPE_CHECKING:
    from ort_parity.core.check import Check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model_flags.add_arguments(parser)
    shared.add_run_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    spec, settings = model_flags.model_spec(arguments), shared.settings_from(arguments)

    def checks() -> "list[Check]":
        from ort_parity.suites.model_checks import model_checks

        return model_checks(spec, settings.providers, no_device=settings.no_device)

    return run_model(arguments, spec, settings, checks)

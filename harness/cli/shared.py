"""The flags and the printing that the commands which start bindings have in common."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.cli import flags
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.plans import Plan, run_in_new_workers, write_updates
from ort_parity.commands.progress import ConsoleProgress
from ort_parity.commands.saving import save_values
from ort_parity.errors import InputError
from ort_parity.provision.packages import PackageRequest
from ort_parity.report.text import one_line
from ort_parity.suites.option_kinds import as_path
from ort_parity.suites.options import located, only
from ort_parity.suites.spec import ALL_OPTIONS, MODEL_OPTIONS, RUN_OPTIONS, ModelSpec

if TYPE_CHECKING:
    from ort_parity.commands.run.running import FinishedRun
    from ort_parity.judge.report import Report


def add_binding_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that choose bindings, their packages and providers."""
    flags.add_grouped_flags(parser, [option for option in RUN_OPTIONS.values() if option.group == "bindings"])


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds MODEL, and every option's flag."""
    parser.add_argument("model", metavar="MODEL", help="an ONNX model")
    flags.add_grouped_flags(parser, ALL_OPTIONS.values())


def chosen_model(arguments: argparse.Namespace) -> ModelSpec:
    """All that was said about the model."""
    with located("Argument MODEL"):
        path = as_path(arguments.model, Path())
    return ModelSpec(path, **only(flags.given_options(arguments), MODEL_OPTIONS))


def chosen_bindings(arguments: argparse.Namespace) -> tuple[str, ...]:
    """What -b asked for, or every binding."""
    return tuple(arguments.bindings)


def chosen_packages(arguments: argparse.Namespace) -> dict[str, PackageRequest]:
    """The package that each binding would run, whether or not -b names it."""
    return wanted_packages(arguments.ort_version, arguments.packages, arguments.native)


def run_with_progress(plan: Plan) -> "FinishedRun":
    """Runs the plan, and shows on stderr what is going on."""
    with ConsoleProgress() as progress:
        return run_in_new_workers(plan, progress)


def run_and_show(plan: Plan) -> int:
    """Runs the plan, prints its report, saves any values that it asks for, and returns the exit status."""
    outcome = run_with_progress(plan)
    status = show(outcome.report, plan.out)
    save_values(plan.models, outcome.runs[0])
    if plan.updates_outputs:
        print("\nExpected outputs:")
    for update in write_updates(plan, outcome):
        print(one_line(f"  {update}"))
        if update.outcome == "refused":
            status = status or InputError.status
    return status


def show(report: "Report", folder: Path) -> int:
    """Prints the report, and returns its exit status."""
    from ort_parity.report.terminal import print_report

    print_report(report, folder)
    return report.exit_status

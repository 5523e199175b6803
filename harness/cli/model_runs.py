"""The flow that `check` and `bench` share: run one model's checks, show them, and save what was asked for."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from ort_parity.cli import shared
from ort_parity.commands.plans import Plan
from ort_parity.commands.settings import Settings
from ort_parity.errors import InputError
from ort_parity.suites.spec import ModelSpec

if TYPE_CHECKING:
    from ort_parity.core.check import Check
    from ort_parity.store.reader import StoredRun


def run_model(
    arguments: argparse.Namespace, spec: ModelSpec, settings: Settings, checks: "Callable[[], list[Check]]"
) -> int:
    saving = arguments.save_inputs or arguments.save_outputs
    if saving:
        _check_destinations(arguments, spec, settings)
    report, (run,) = shared.run_plan(Plan(lambda cache: checks(), [replace(settings, spare=spec.paths())]))
    status = shared.show(report, settings.out)
    if saving:
        _save(arguments, run)
    return status


def _check_destinations(arguments: argparse.Namespace, spec: ModelSpec, settings: Settings) -> None:
    from ort_parity.store.records import HEADER_FILE, REPORT_FILES
    from ort_parity.suites.tensor_files.saving import check_destination

    in_use = [
        *spec.paths(),
        *arguments.known,
        settings.out,
        *(settings.out / name for name in (HEADER_FILE, *REPORT_FILES)),
    ]
    for path in filter(None, (arguments.save_inputs, arguments.save_outputs)):
        check_destination(path, in_use)
        in_use.append(path)
    if arguments.save_outputs and len(settings.providers) > 1:
        raise InputError("--save-outputs saves the outputs of one provider", "Give -p just one.")


def _save(arguments: argparse.Namespace, run: "StoredRun") -> None:
    from ort_parity.store.extracting import inputs_of, outputs_of
    from ort_parity.suites.tensor_files.saving import save_inputs, save_outputs

    check = next(iter(run.checks.values()))
    if arguments.save_inputs:
        save_inputs(arguments.save_inputs, inputs_of(run, check))
    # With nothing to save, an earlier file is worth more than an empty one.
    if arguments.save_outputs and (outputs := outputs_of(run, check)):
        save_outputs(arguments.save_outputs, outputs)

"""--save-inputs and --save-outputs: refuses a harmful destination before the run, and saves after it.

Imports nothing heavy unless something is to be saved.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.errors import InputError, MachineError, reading
from ort_parity.suites.spec import ModelOnProviders
from ort_parity.suites.tensor_files.file_values import Side

if TYPE_CHECKING:
    from ort_parity.commands.plans import Plan
    from ort_parity.core.check import Check
    from ort_parity.store.reader import StoredRun
    from ort_parity.suites.tensor_files.saving import Feed

_MISLEADING_SUFFIXES = (".npy", ".npz", ".pb", ".onnx", ".so")


def require_safe_destinations(plan: "Plan", checks: "Sequence[Check]") -> None:
    """Refuses before the run what would fail, or do harm, after it."""
    destinations = [(model, path, side) for model in plan.models for path, side in _destinations_of(model)]
    if not destinations:
        return
    in_use = list(_paths_in_use(plan, checks))
    for model, path, side in destinations:
        with reading("folder", path.parent):
            _require_unused(path, in_use)
            # A model that is not run now saves nothing.
            if any(check.id in _check_ids(model) for check in checks):
                _require_replaceable(path, side, _first_feed(model, checks))
        in_use.append(path)
    for model in plan.models:
        if model.spec.save_outputs and len(model.providers) > 1:
            raise InputError("--save-outputs saves the outputs of one provider", "Give -p just one.")
        if model.spec.save_outputs and len(plan.rounds) > 1:
            raise InputError("save_outputs saves the outputs of one release", "Choose one, with --ort-version.")


def save_values(models: Sequence[ModelOnProviders], run: "StoredRun") -> None:
    """Saves the inputs and outputs that were asked for, of each model that the run has."""
    for model in models:
        if not _destinations_of(model):
            continue
        from ort_parity.store.extracting import inputs_of, outputs_of
        from ort_parity.suites.tensor_files.saving import save_inputs, save_outputs

        check = next((run.checks[id] for id in _check_ids(model) if id in run.checks), None)
        if check is None:
            continue
        if model.spec.save_inputs:
            save_inputs(model.spec.save_inputs, inputs_of(run, check))
        if model.spec.save_outputs:
            outputs = outputs_of(run, check)
            # With nothing to save, an earlier file is worth more than an empty one.
            if outputs:
                save_outputs(model.spec.save_outputs, outputs)


def _destinations_of(model: ModelOnProviders) -> list[tuple[Path, Side]]:
    asked: list[tuple[Path | None, Side]] = [(model.spec.save_inputs, "input"), (model.spec.save_outputs, "output")]
    return [(path, side) for path, side in asked if path]


def _check_ids(model: ModelOnProviders) -> list[str]:
    return [model.spec.check_id(provider) + ending for provider in model.providers for ending in ("", "/bench")]


def _first_feed(model: ModelOnProviders, checks: "Sequence[Check]") -> "Feed":
    from ort_parity.core.steps import Run

    ids = _check_ids(model)
    steps = (step for check in checks if check.id in ids for step in check.steps)
    return next((step.inputs for step in steps if isinstance(step, Run)), {})


def _paths_in_use(plan: "Plan", checks: "Sequence[Check]") -> Iterator[Path]:
    """What the run reads and writes. What a library loads is not listed, but no library looks like an earlier save."""
    from ort_parity.core.files import Extended, UserFile
    from ort_parity.store.folder import RESERVED_NAMES
    from ort_parity.store.staging import files_of
    from ort_parity.suites.tensor_files.folders import files_under, holds_no_data

    settings = plan.rounds[0]
    for path in settings.spare:
        yield path
        if path.is_dir():
            # One of them may be a link to a file elsewhere.
            yield from files_under(path, holds_no_data)
    for check in checks:
        for file in files_of(check):
            original = file.model if isinstance(file, Extended) else file
            if isinstance(original, UserFile):
                yield from (original.path.parent / name for name in original.beside)
    for package in settings.packages.values():
        yield from package.files
    yield from (source for source in settings.known if isinstance(source, Path))
    if plan.suite_file:
        yield plan.suite_file
    yield from (folder / name for folder in plan.run_folders for name in RESERVED_NAMES)


def _require_unused(path: Path, in_use: Sequence[Path]) -> None:
    real = _real(path)
    for used in in_use:
        is_same_file = path.exists() and used.exists() and path.samefile(used)
        if is_same_file or _real(used).is_relative_to(real):
            raise InputError(f"Saving to {path} would overwrite {used}, which this run uses", "Choose another path.")
    for used in in_use:
        if real.is_relative_to(_real(used)):
            raise InputError(f"Saving to {path} would write into {used}, which this run uses", "Choose another path.")


def _require_replaceable(path: Path, side: Side, feed: "Feed") -> None:
    from ort_parity.suites.tensor_files.saving import is_earlier_save

    if path.suffix.lower() in _MISLEADING_SUFFIXES:
        raise InputError(f"{path} would hold Polygraphy's JSON", "End its name in .json.")
    if os.path.lexists(path) and not is_earlier_save(path, side, feed):
        what = "inputs for this model" if side == "input" else "outputs"
        raise InputError(
            f"{path} is in the way, and is no earlier save of {what}",
            "Move it, or give a new .json file or a new folder.",
        )
    nearest = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    if not nearest.is_dir():
        raise InputError(f"Cannot save to {path}, since {nearest} is no folder", "Choose another path.")
    if not os.access(path if path.is_dir() else nearest, os.W_OK):
        raise MachineError(f"Cannot write to {path}", "Choose a writable place.")


def _real(path: Path) -> Path:
    # Path.resolve raises at a loop of links.
    return Path(os.path.realpath(path))

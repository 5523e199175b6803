"""Finds the run folders among what is to be loaded, and keeps a new run out of them. Imports nothing heavy."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ort_parity.bindings import BINDINGS
from ort_parity.commands.folders import gathered_folders
from ort_parity.errors import InputError, ParityError, reading
from ort_parity.suites.option_kinds import items_of
from ort_parity.suites.spec import LOADING_OPTIONS, ModelOnProviders
from ort_parity.suites.tensor_files.sources import Source, Supply


def run_folders_at(path: Path) -> list[Path]:
    """The path if it is a run folder. For the folder of `--gather`, its merged run, or failing that each binding's."""
    with reading("folder", path):
        if not path.is_dir():
            return []
        if _holds_a_run(path):
            return [path]
        named_for_bindings = [entry for entry in path.iterdir() if set(entry.name.split("-")) <= set(BINDINGS)]
        gathered = sorted(filter(_holds_a_run, named_for_bindings))
        merged = gathered_folders(path, BINDINGS, None).merged
        return [merged] if gathered and _holds_a_run(merged) else gathered


def is_run(supply: Supply) -> bool:
    """Whether the supply names a run, and no tensor files."""
    return isinstance(supply, Source) and bool(run_folders_at(supply.path))


def require_loaded_runs_spared(models: Sequence[ModelOnProviders], destinations: Sequence[Path]) -> None:
    """Raises InputError if a new run would be written in, over or around a run that values are loaded from."""
    supplies = [supply for model in models for supply in (*model.spec.load_inputs, *model.spec.load_outputs)]
    for loaded in _runs_among(supplies):
        for destination in destinations:
            if _overlap(loaded, destination):
                raise InputError(
                    f"Values are loaded from the run in {loaded}, which a new run in {destination} would disturb",
                    "Give --out, and any --gather, a folder that lies apart from it.",
                )


def overlaps_loaded_run(folder: Path, supplies: Iterable[Supply]) -> bool:
    """Whether the folder is one of the runs among the supplies, or lies in or around one."""
    return any(_overlap(loaded, folder) for loaded in _runs_among(supplies))


def supplies_named_in(options: Mapping[str, Any], folder: Path) -> Iterator[Supply]:
    """What a call's keywords or a model's table ask to load, as far as that can be read. For a command that failed."""
    for option in LOADING_OPTIONS:
        for key in (option.key, *option.aliases):
            for item in items_of(options.get(key)):
                with suppress(ParityError):
                    yield from option.convert(item, folder)


def supplies_named_in_suite(path: Path) -> Iterator[Supply]:
    """The same, for every model of a suite."""
    from ort_parity.core.toml_files import read_table

    with suppress(ParityError, ValueError):
        for table in items_of(read_table(path, "suite").get("model")):
            if isinstance(table, dict):
                yield from supplies_named_in(table, path.parent)


def _runs_among(supplies: Iterable[Supply]) -> list[Path]:
    paths = dict.fromkeys(supply.path for supply in supplies if isinstance(supply, Source))
    return [path for path in paths if run_folders_at(path)]


def _holds_a_run(folder: Path) -> bool:
    """A damaged run counts too, so that it is reported as one."""
    if not (folder / "run.json").exists():
        return False
    # Late, since the store loads NumPy.
    from ort_parity.store.folder import is_run_folder
    from ort_parity.store.records import CHECKS_FILE

    return is_run_folder(folder) or (folder / CHECKS_FILE).exists()


def _overlap(first: Path, second: Path) -> bool:
    first, second = Path(os.path.realpath(first)), Path(os.path.realpath(second))
    return first.is_relative_to(second) or second.is_relative_to(first)

"""Reads a user's suite.toml."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct

from ort_parity.catalogue.known import validated
from ort_parity.core.known import KnownDifference
from ort_parity.core.toml_files import convert_table, read_table
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.option_kinds import as_path, empty_list, items_of
from ort_parity.suites.options import Given, Option, SuiteTable, combine, located, only, read_options
from ort_parity.suites.spec import (
    ALL_OPTIONS,
    LOADING_OPTIONS,
    MODEL_OPTIONS,
    RUN_OPTIONS,
    ModelOnProviders,
    ModelSpec,
    RunSpec,
)
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, MissingFileError, Source, Supply

# The keys of each table that are no options.
_OWN_KEYS: dict[SuiteTable, tuple[str, ...]] = {"suite": ("model", "difference", "ort_versions"), "model": ("path",)}


class _Tables(Struct):
    """The suite's lists of tables."""

    model: list[dict[str, Any]] = []
    difference: list[KnownDifference] = []


@dataclass(frozen=True)
class Suite:
    """A suite's models, and how it asks for them to be run."""

    models: list[ModelOnProviders]
    # Those of RunSpec's options that the suite sets.
    run_options: Given
    # Each is a value of `ort_version`, and is run apart from the others.
    ort_versions: list[Mapping[str, str]]


def read_suite(path: Path, *, is_updating: bool = False) -> Suite:
    """Reads and validates the file. Its models are not opened. Paths in it are relative to it.

    For an update, the files that it would write need not exist yet.
    """
    table = read_table(path, "suite")
    lead = f"In {path}, at "
    shared = _options_in(table, "suite", path.parent, lead)
    tables = convert_table(table, _Tables, path)
    if not tables.model:
        raise InputError(f"The suite {path} has no model", "Add a [[model]] table with a path.")
    models = [
        _read_model(model, shared, path.parent, f"{lead}model[{index}].", is_updating)
        for index, model in enumerate(tables.model)
    ]
    _require_distinct_ids(models, path)
    entries = {"known": validated(tables.difference, path)}
    run_options = combine(only(shared, RUN_OPTIONS), entries, RUN_OPTIONS)
    return Suite(models, run_options, _read_versions(table, path.parent, lead))


def key_for(option: Option, table: Mapping[str, Any]) -> str:
    """The name that the table has the option under, or its usual one."""
    return next((key for key in (option.key, *option.aliases) if key in table), option.key)


def _options_in(table: Mapping[str, Any], kind: SuiteTable, folder: Path, lead: str) -> Given:
    options = {key: option for key, option in ALL_OPTIONS.items() if kind in option.suite_tables}
    names = [*_OWN_KEYS[kind], *options, *(alias for option in options.values() for alias in option.aliases)]
    for key in table:
        if key in names:
            continue
        if key in ALL_OPTIONS:
            raise InputError(f"{lead}{key}: this key does not belong there", _where_it_belongs(ALL_OPTIONS[key]))
        raise InputError(f"{lead}{key}: there is no such key", choices_remedy(key, names))
    values = {key: value for key, value in table.items() if key not in _OWN_KEYS[kind]}
    return read_options(values, options, folder, lead)


def _where_it_belongs(option: Option) -> str:
    if "model" in option.suite_tables:
        return "Put it under a [[model]]."
    if "suite" in option.suite_tables:
        return "Put it above the first [[model]]."
    return f"Give it on the command line, as {option.flags[0]}."


def _read_model(
    table: Mapping[str, Any], shared: Given, folder: Path, lead: str, is_updating: bool
) -> ModelOnProviders:
    loading = [option for option in LOADING_OPTIONS if key_for(option, table) in table]
    loading_keys = [key_for(option, table) for option in loading]
    others = {key: value for key, value in table.items() if key not in loading_keys}
    given = dict(combine(shared, _options_in(others, "model", folder, lead), ALL_OPTIONS))
    for option, key in zip(loading, loading_keys, strict=True):
        with located(lead + key):
            if option.key in given:
                raise InputError(f"{option.key} is given twice, under two names", "Keep one.")
            given[option.key] = _read_supplies(option, table[key], folder, is_updating)
    with located(f"{lead}path"):
        if "path" not in table:
            raise InputError("the key is missing", "Add it.")
        path = as_path(table["path"], folder)
    providers = RunSpec(**only(given, RUN_OPTIONS)).providers
    return ModelOnProviders(ModelSpec(path, **only(given, MODEL_OPTIONS)), providers)


def _read_supplies(option: Option, value: object, folder: Path, is_updating: bool) -> tuple[Supply, ...]:
    supplies: list[Supply] = []
    for item in items_of(value):
        try:
            supplies += option.convert([item], folder)
        except MissingFileError as error:
            if option.key == "load_inputs" and error.path.suffix != KEPT_SUFFIX:
                raise
            if not is_updating:
                remedy = "Correct the path, or write it with `ort-parity run SUITE --update-outputs`."
                raise InputError(error.cause, remedy) from None
            supplies.append(Source(error.path))
    if not supplies:
        raise empty_list()
    return tuple(supplies)


def _require_distinct_ids(models: list[ModelOnProviders], path: Path) -> None:
    id, count = Counter(model.spec.check_id("") for model in models).most_common(1)[0]
    if count > 1:
        raise InputError(f"In {path}, {count} models would have the id {id}", "Give each a `name`.")


def _read_versions(table: Mapping[str, Any], folder: Path, lead: str) -> list[Mapping[str, str]]:
    if "ort_versions" in table and "ort_version" in table:
        raise InputError(f"{lead}ort_version: there is also ort_versions", "Keep one.")
    if table.get("ort_versions") == []:
        with located(f"{lead}ort_versions"):
            raise empty_list()
    versions = []
    for index, value in enumerate(items_of(table.get("ort_versions", []))):
        with located(f"{lead}ort_versions[{index}]"):
            versions.append(RUN_OPTIONS["ort_version"].convert(value, folder))
    return versions

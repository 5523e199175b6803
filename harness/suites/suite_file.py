"""Reads a user's suite.toml."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from ort_parity.catalogue.known import validated
from ort_parity.core.known import KnownDifference
from ort_parity.core.toml_files import convert_table, read_table
from ort_parity.errors import InputError
from ort_parity.providers.registry import known_providers
from ort_parity.suites.spec import ModelSpec

BindingName = Literal["python", "java", "dotnet"]
_Scalar = str | int | bool
_Strings = str | list[str]


class _Shared(Struct, forbid_unknown_fields=True, kw_only=True):
    """Keys of the whole suite, which a model's own replace or add to."""

    libraries: _Strings = []
    providers: _Strings = []
    session_options: dict[str, _Scalar] = {}
    provider_options: dict[str, _Scalar] = {}
    atol: float | dict[str, float] = {}
    rtol: float | dict[str, float] = {}


class _Model(_Shared, kw_only=True):
    path: str
    name: str = ""
    input_shapes: dict[str, list[int]] = {}
    val_range: tuple[int | float, int | float] | dict[str, tuple[int | float, int | float]] = {}
    allow_cpu: _Strings = []
    seed: int = 1
    iterations: int = 1
    load_inputs: _Strings = []
    load_outputs: _Strings = []
    onnx_outputs: _Strings = []


class _SuiteFile(_Shared, kw_only=True):
    model: list[_Model]
    bindings: list[BindingName] = []
    # Each is one release for all bindings, or a table by binding.
    ort_versions: str | list[str | dict[BindingName, str]] = []
    timeout: float | None = None
    known: _Strings = []
    difference: list[KnownDifference] = []


@dataclass(frozen=True)
class Entry:
    spec: ModelSpec
    providers: tuple[str, ...]


@dataclass(frozen=True)
class Suite:
    entries: list[Entry]
    bindings: Sequence[str]
    # By binding, with "" for the others.
    versions: list[dict[str, str]]
    timeout: float | None
    known_files: list[Path]
    differences: list[KnownDifference]


def read_suite(path: Path) -> Suite:
    table = read_table(path, "suite")
    _join_dotted_keys(table)
    file = convert_table(table, _SuiteFile, path)
    entries = [
        _located(path, f"model[{index}]", partial(_entry, model, file, path.parent))
        for index, model in enumerate(file.model)
    ]
    if not entries:
        raise InputError(f"The suite {path} has no model", "Add a [[model]] table with a path.")
    for id, count in Counter(entry.spec.check_id("") for entry in entries).items():
        if count > 1:
            raise InputError(f"In {path}, {count} models would have the id {id}", "Give each a `name`.")
    if file.timeout is not None and not 0 < file.timeout < math.inf:
        raise InputError(
            f"In {path}, at timeout: {file.timeout} is not a positive number of seconds", "Correct that value."
        )
    versions = [file.ort_versions] if isinstance(file.ort_versions, str) else file.ort_versions
    return Suite(
        entries,
        file.bindings,
        [{"": each} if isinstance(each, str) else {str(name): each[name] for name in each} for each in versions],
        file.timeout,
        [path.parent / name for name in _listed(file.known)],
        list(validated(file.difference, path)),
    )


def _located(path: Path, where: str, read: Callable[[], Entry]) -> Entry:
    try:
        return read()
    except InputError as error:
        raise InputError(f"In {path}, at {where}: {error.cause}", error.remedy) from None


def _entry(model: _Model, suite: _SuiteFile, folder: Path) -> Entry:
    from ort_parity.suites.tensor_files.sources import parse_source

    spec = ModelSpec(
        path=folder / Path(model.path).expanduser(),
        libraries=[folder / Path(name).expanduser() for name in (*_listed(suite.libraries), *_listed(model.libraries))],
        name=model.name,
        session_options=suite.session_options | model.session_options,
        provider_options=suite.provider_options | model.provider_options,
        allow_cpu=_listed(model.allow_cpu),
        input_shapes=model.input_shapes,
        val_range=_by_name(model.val_range),
        seed=model.seed,
        iterations=model.iterations,
        load_inputs=[parse_source(text, folder) for text in _listed(model.load_inputs)],
        load_outputs=[parse_source(text, folder) for text in _listed(model.load_outputs)],
        onnx_outputs=_listed(model.onnx_outputs),
        atol=_by_name(suite.atol) | _by_name(model.atol),
        rtol=_by_name(suite.rtol) | _by_name(model.rtol),
    )
    return Entry(spec, known_providers(_listed(model.providers) or _listed(suite.providers) or ["cpu"]))


def _listed(names: _Strings) -> list[str]:
    return [names] if isinstance(names, str) else names


def _by_name(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        return {"": table}
    return {"" if name == "*" else name: value for name, value in table.items()}


def _join_dotted_keys(suite: dict[str, Any]) -> None:
    """TOML reads an unquoted `session.disable_prepacking` or `input.1` as a table inside a table."""

    def flattened(table: Mapping[str, Any], separator: str, lead: str = "") -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            if isinstance(value, dict):
                yield from flattened(value, separator, lead + key + separator)
            else:
                yield lead + key, value

    models = suite.get("model")
    for table in (suite, *(models if isinstance(models, list) else ())):
        for key in ("session_options", "provider_options", "input_shapes", "val_range", "atol", "rtol"):
            if isinstance(table, dict) and isinstance(table.get(key), dict):
                table[key] = dict(flattened(table[key], ":" if key == "provider_options" else "."))

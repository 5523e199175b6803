"""The Python API. `ort_parity` exports `Parity` and `Result` from here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from ort_parity.bindings import BINDINGS, known_bindings
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.plans import Overrides, Plan, plan_for
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import DEFAULT_OUT, DEFAULT_TIMEOUT, Settings
from ort_parity.core.values.arrays import as_plain
from ort_parity.errors import InputError, choices_remedy
from ort_parity.execute.pool import WorkerPool
from ort_parity.judge.findings import FAILING
from ort_parity.judge.report import Report
from ort_parity.providers.registry import known_providers
from ort_parity.store.extracting import outputs_of
from ort_parity.store.reader import StoredRun
from ort_parity.suites.model_checks import model_checks
from ort_parity.suites.spec import ModelSpec
from ort_parity.suites.tensor_files.sources import Supply, parse_source

PathLike: TypeAlias = str | os.PathLike[str]
# Arrays by name, or a file as --load-inputs takes it. A list holds several of either.
Values: TypeAlias = Mapping[str, Any] | PathLike | Sequence[Mapping[str, Any] | PathLike]
Options: TypeAlias = Mapping[str, str | int | bool]


@dataclass(frozen=True)
class Result:
    """True only if something was compared and all of it passed."""

    report: Report
    folder: Path
    _runs: Sequence[StoredRun]

    def __bool__(self) -> bool:
        return self.report.passed

    def __repr__(self) -> str:
        # pytest prints this for a failed `assert result`.
        failure = next((each.summary for each in self.report.checks if each.verdict in FAILING), "")
        return f"<{failure or self.report.answer}>"

    @property
    def verdicts(self) -> dict[str, str]:
        """By check id, followed by the release where a suite ran several."""
        return {f"{each.id} {each.release}".strip(): each.verdict for each in self.report.checks}

    def explain(self) -> str:
        """What went wrong, as the command line would print it."""
        from ort_parity.report.terminal import report_text

        return report_text(self.report, self.folder)

    def assert_parity(self) -> None:
        __tracebackhide__ = True
        if not self:
            raise AssertionError(f"{self.report.answer}\n\n{self.explain()}")

    def outputs(self, binding: str, iteration: int = 0) -> dict[str, Any]:
        """What one binding gave in the first check: arrays, or lists, dicts and None."""
        run = self._runs[0]
        by_binding = outputs_of(run, next(iter(run.checks.values())))
        if binding not in by_binding:
            raise InputError(f"There are no outputs from {binding!r}", choices_remedy(binding, by_binding))
        return {name: as_plain(data) for name, data in by_binding[binding][iteration].items()}


class Parity:
    """Keeps one worker per binding warm until it is closed. Use it from one thread at a time."""

    def __init__(
        self,
        *,
        bindings: str | Sequence[str] | None = None,
        ort_version: str | Mapping[str, str] | None = None,
        packages: Mapping[str, PathLike | Sequence[PathLike]] | None = None,
        native: PathLike | None = None,
        timeout: float | None = None,
        out: PathLike = DEFAULT_OUT,
    ) -> None:
        versions = {"": ort_version} if isinstance(ort_version, str) else ort_version or {}
        files = {binding: _paths(each) for binding, each in (packages or {}).items()}
        self._settings = Settings(
            Path(out),
            known_bindings(_names(bindings) or BINDINGS),
            wanted_packages(versions, files, os.fspath(native) if native else None),
            timeout=timeout or DEFAULT_TIMEOUT,
        )
        self._overrides = Overrides(bindings=bool(bindings), versions=bool(versions), timeout=bool(timeout))
        self._calls = 0
        self._pool = WorkerPool(keep_warm=True)
        self._pool.confirm()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.close()

    def check(
        self,
        model: PathLike,
        *,
        libraries: PathLike | Sequence[PathLike] = (),
        inputs: Values = (),
        expected: Values = (),
        providers: str | Sequence[str] = "cpu",
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        val_range: tuple[float, float] | Mapping[str, tuple[float, float]] | None = None,
        seed: int = 1,
        iterations: int = 1,
        onnx_outputs: str | Sequence[str] = (),
        atol: float | Mapping[str, float] | None = None,
        rtol: float | Mapping[str, float] | None = None,
        session_options: Options | None = None,
        provider_options: Options | None = None,
        allow_cpu: str | Sequence[str] = (),
        no_device: bool = False,
        known: PathLike | Sequence[PathLike] = (),
        out: PathLike | None = None,
    ) -> Result:
        """As `ort-parity check`. Raises InputError where that exits with 2 before running."""
        spec = ModelSpec(
            Path(model),
            _paths(libraries),
            session_options=session_options or {},
            provider_options=provider_options or {},
            allow_cpu=_names(allow_cpu),
            input_shapes=input_shapes or {},
            val_range=_by_name(val_range),
            seed=seed,
            iterations=iterations,
            load_inputs=_supplies(inputs),
            load_outputs=_supplies(expected),
            onnx_outputs=[onnx_outputs] if isinstance(onnx_outputs, str) else onnx_outputs,
            atol=_by_name(atol),
            rtol=_by_name(rtol),
        )
        settings = replace(self._settings_for(providers, no_device, known, out), spare=spec.paths())
        return self._run(Plan(lambda cache: model_checks(spec, settings.providers, no_device=no_device), [settings]))

    def run(
        self,
        suite: PathLike | None = None,
        *,
        select: str | Sequence[str] = (),
        providers: str | Sequence[str] | None = None,
        no_device: bool = False,
        known: PathLike | Sequence[PathLike] = (),
        out: PathLike | None = None,
    ) -> Result:
        """As `ort-parity run`. `select` is its -k."""
        settings = self._settings_for(providers or "cpu", no_device, known, out)
        settings = replace(settings, patterns=[select] if isinstance(select, str) else select)
        overrides = replace(self._overrides, providers=bool(providers))
        return self._run(plan_for(None if suite is None else os.fspath(suite), settings, overrides))

    def _settings_for(
        self,
        providers: str | Sequence[str],
        no_device: bool,
        known: PathLike | Sequence[PathLike],
        out: PathLike | None,
    ) -> Settings:
        chosen = known_providers(_names(providers))
        return replace(
            self._settings,
            providers=chosen,
            no_device=no_device,
            known=_paths(known),
            out=Path(out or self._next_folder()),
        )

    def _next_folder(self) -> Path:
        """A folder for each call, so that an earlier result can still be read."""
        self._calls += 1
        return self._settings.out / str(self._calls)

    def _run(self, plan: Plan) -> Result:
        report, runs = run_checks(plan.checks(self._pool.cache), plan.rounds, self._pool, Progress())
        return Result(report, plan.rounds[0].out, runs)


def _names(names: str | Sequence[str] | None) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names or ())


def _paths(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _by_name(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {} if value is None else {"": value}


def _supplies(values: Values) -> list[Supply]:
    several = [values] if isinstance(values, str | os.PathLike | Mapping) else values
    for each in several:
        if not isinstance(each, str | os.PathLike | Mapping):
            raise InputError(f"A {type(each).__name__} has no name to go by", 'Give a dict, as in {"input": array}.')
    return [
        each if isinstance(each, Mapping) else parse_source(each if isinstance(each, str) else Path(each))
        for each in several
    ]

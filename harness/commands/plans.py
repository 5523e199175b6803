"""Turns what a user asks of `run`, `check`, `bench` or `list` into a plan, and runs it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.commands.loaded_runs import require_loaded_runs_spared
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.saving import require_safe_destinations
from ort_parity.commands.settings import Settings
from ort_parity.commands.supplies import with_stored_values
from ort_parity.commands.update.planning import checks_for_update, require_updatable
from ort_parity.core.selection import ids_in_shard, select_ids
from ort_parity.errors import InputError
from ort_parity.providers.registry import DEFAULT_PROVIDER, platform_of, with_options
from ort_parity.provision.cache import Cache
from ort_parity.suites.limits import MOST_SECONDS
from ort_parity.suites.option_kinds import as_path
from ort_parity.suites.options import Given, combine, only
from ort_parity.suites.spec import RUN_OPTIONS, ModelOnProviders, ModelSpec, RunSpec

if TYPE_CHECKING:
    from ort_parity.commands.progress import Progress
    from ort_parity.commands.run.chosen_checks import ChosenChecks
    from ort_parity.commands.run.running import FinishedRun
    from ort_parity.commands.update.updating import Update
    from ort_parity.core.check import Check
    from ort_parity.execute.pool import WorkerPool

# In place of a suite's path, this asks for the ONNX standard's cases.
STANDARD = "onnx"


@dataclass(frozen=True)
class Invocation:
    """What the caller has asked for outright. Where it is silent, a suite's options hold, and then the defaults."""

    options: Given
    # The command line that would run the same checks, if there is one.
    command: Sequence[str] = ()
    # True if the run is to be merged with those of other bindings, so that one of those may take a route.
    is_gathered: bool = False
    # True if the suite's expected outputs are to be written after the run, and not checked in it.
    updates_outputs: bool = False

    def spec(self, suite_options: Given | None = None) -> RunSpec:
        """The run's options, laid over any of a suite's."""
        return RunSpec(**combine(suite_options or {}, only(self.options, RUN_OPTIONS), RUN_OPTIONS))


@dataclass(frozen=True)
class Plan:
    """Checks, and how to run them."""

    # Deferred, so that workers can start meanwhile. A suite chooses among its checks before it makes them.
    make_checks: "Callable[[Cache], Sequence[Check] | ChosenChecks]"
    # One for each set of ONNX Runtime versions to run the checks in.
    rounds: Sequence[Settings]
    # The user's models that the checks come from.
    models: Sequence[ModelOnProviders] = ()
    # The file that names those models, if there is one.
    suite_file: Path | None = None
    # The folder into which the run is merged afterwards, if it is.
    merged_into: Path | None = None
    updates_outputs: bool = False

    @property
    def out(self) -> Path:
        """The run folder."""
        return self.rounds[0].out

    @property
    def run_folders(self) -> list[Path]:
        """The run folder, and any that it is merged into."""
        return [self.out, self.merged_into] if self.merged_into else [self.out]


def plan_for(suite: str | None, invocation: Invocation) -> Plan:
    """The plan of `run`: a suite's file, the ONNX standard's cases, or with None the bundled checks."""
    spec = invocation.spec()
    if invocation.updates_outputs and suite in (None, STANDARD):
        raise InputError("--update-outputs is for a suite of your own", "Name one. `ort-parity init` drafts it.")
    if suite is None:
        return Plan(lambda cache: _bundled_checks(spec.providers), [_settings(spec, invocation)])
    if suite == STANDARD:
        if list(spec.providers) != [DEFAULT_PROVIDER]:
            raise InputError("The ONNX standard's cases run only on the CPU", "Leave out -p.")
        return Plan(standard_cases, [_settings(spec, invocation)])
    if suite.endswith(".onnx"):
        raise InputError(f"{suite} is a model, not a suite", f"Use `ort-parity check {suite}`.")
    return _suite_plan(as_path(suite, Path()), invocation)


def check_plan(model: ModelSpec, invocation: Invocation) -> Plan:
    """The plan of `check`."""
    spec = invocation.spec()
    model.route.require_taken(spec.bindings)

    def make_checks(cache: Cache) -> "list[Check]":
        return _checks_of(models[0], spec, cache)

    models = [ModelOnProviders(model, spec.providers)]
    return Plan(make_checks, [_settings(spec, invocation, models)], models)


def bench_plan(model: ModelSpec, seconds: float, invocation: Invocation) -> Plan:
    """The plan of `bench`, with a soak of up to `seconds` in each binding."""
    spec = invocation.spec()
    if spec.no_device:
        raise InputError("There is nothing to time with --no-device", "Leave it out.")
    model.route.require_taken(spec.bindings)

    def make_checks(cache: Cache) -> "list[Check]":
        from ort_parity.suites.model_checks import ModelPlan

        model_plan = ModelPlan(with_stored_values(models[0]), spec.providers, _needing_libraries(spec), cache)
        return [model_plan.benchmark(provider, seconds) for provider in spec.providers]

    # The soak does not count against the timeout. Much past twice the limit, the system's timers overflow.
    timeout = min(spec.timeout + 2 * seconds, 2 * MOST_SECONDS)
    models = [ModelOnProviders(model, spec.providers)]
    return Plan(make_checks, [_settings(replace(spec, timeout=timeout), invocation, models)], models)


def list_ids(suite: str | None, invocation: Invocation) -> list[str]:
    """The ids of the checks that `run` would run, in order. Starts no binding, and opens none of a suite's models."""
    plan = plan_for(suite, invocation)
    if not plan.models:
        return [check.id for check in _chosen_checks(plan, Cache()).outlines]
    settings = plan.rounds[0]
    ids = list(_providers_by_id(plan.models, settings.no_device))
    chosen = ids_in_shard(select_ids(ids, settings.patterns), settings.shard)
    return [id for id in ids if id in chosen]


def run_plan(plan: Plan, pool: "WorkerPool", progress: "Progress") -> "FinishedRun":
    """Runs the plan on the pool's workers, and writes its run folder and reports."""
    from ort_parity.commands.run.running import run_chosen

    require_loaded_runs_spared(plan.models, plan.run_folders)
    chosen = _chosen_checks(plan, pool.cache)
    require_safe_destinations(plan, chosen.outlines)
    return run_chosen(chosen, plan.rounds, pool, progress)


def run_in_new_workers(plan: Plan, progress: "Progress") -> "FinishedRun":
    """Runs the plan on workers of its own. They are started first, so that they come up while the checks are made."""
    from ort_parity.execute.pool import WorkerPool

    settings = plan.rounds[0]
    with WorkerPool(progress.note) as pool:
        # Any other provider's workers wait until it is known whether the machine can run it.
        if DEFAULT_PROVIDER in settings.providers:
            pool.warm_up(settings.chosen_packages(), platform_of(DEFAULT_PROVIDER))
        return run_plan(plan, pool, progress)


def write_updates(plan: Plan, finished: "FinishedRun") -> "Iterator[Update]":
    """Writes the suite's expected outputs, if the plan asks for that, and yields what became of each model's."""
    if plan.updates_outputs and plan.suite_file:
        from ort_parity.commands.update.updating import update_suite

        yield from update_suite(plan.suite_file, plan.models, finished.runs)


def standard_cases(cache: Cache) -> "list[Check]":
    """The ONNX standard's node cases, which are written into the cache on first use."""
    from ort_parity.suites import onnx_standard

    folder = cache.entry(
        "onnx-cases",
        onnx_standard.cases_version(),
        "building the ONNX standard's node cases",
        lambda builder: onnx_standard.write_cases(builder.out / "cases"),
        needs_tools=False,
    )
    return onnx_standard.standard_checks(folder / "cases")


def _chosen_checks(plan: Plan, cache: Cache) -> "ChosenChecks":
    from ort_parity.commands.run.chosen_checks import ChosenChecks, choose_among

    checks = plan.make_checks(cache)
    return checks if isinstance(checks, ChosenChecks) else choose_among(checks, plan.rounds[0])


def _bundled_checks(providers: Sequence[str]) -> "list[Check]":
    from ort_parity.catalogue.families import bundled_checks

    return bundled_checks(providers)


def _suite_plan(path: Path, invocation: Invocation) -> Plan:
    from ort_parity.suites.suite_file import read_suite

    suite = read_suite(path, is_updating=invocation.updates_outputs)
    spec = invocation.spec(suite.run_options)
    if invocation.updates_outputs:
        require_updatable(spec, is_gathered=invocation.is_gathered)
    models = suite.models
    if "providers" in invocation.options:
        models = [replace(model, providers=spec.providers) for model in models]
    spec = replace(spec, providers=_providers_of(models))

    def checks_of(model: ModelOnProviders, ids: Collection[str], cache: Cache) -> "list[Check]":
        # The suite's own options may be for any of its providers, even one that is not checked now.
        make = partial(_checks_of, spec=spec, cache=cache, options_for=_providers_of(suite.models))
        checks = checks_for_update(model, make) if invocation.updates_outputs else make(model)
        return [check for check in checks if check.id in ids]

    def make_checks(cache: Cache) -> "ChosenChecks":
        from ort_parity.commands.run.chosen_checks import vet_one_at_a_time

        providers = _providers_by_id(models, spec.no_device)
        selected = select_ids(providers, spec.select)
        ids = ids_in_shard(selected, spec.shard)
        # No other model is read.
        chosen = [model for model in models if ids.intersection(_providers_by_id([model], spec.no_device))]
        if not invocation.is_gathered:
            for model in chosen:
                model.spec.route.require_taken(spec.bindings)
        return vet_one_at_a_time(
            {id: provider for id, provider in providers.items() if id in selected},
            [partial(checks_of, model, ids, cache) for model in chosen],
        )

    versions: Sequence[Mapping[str, str]] = [spec.ort_version]
    if suite.ort_versions and "ort_version" not in invocation.options:
        versions = suite.ort_versions
    rounds = [_settings(replace(spec, ort_version=version), invocation, models) for version in versions]
    return Plan(make_checks, rounds, models, path, updates_outputs=invocation.updates_outputs)


def _checks_of(model: ModelOnProviders, spec: RunSpec, cache: Cache, options_for: Sequence[str] = ()) -> "list[Check]":
    from ort_parity.suites.model_checks import model_checks

    return model_checks(
        with_stored_values(model),
        model.providers,
        no_device=spec.no_device,
        options_for=options_for,
        needing_libraries=_needing_libraries(spec),
        cache=cache,
    )


def _needing_libraries(spec: RunSpec) -> list[str]:
    """The bindings that are to run a published build of ONNX Runtime. A user's own may have custom ops inside it."""
    packages = wanted_packages(spec.ort_version, spec.packages, spec.native)
    return [binding for binding in spec.bindings if not packages[binding].files and not packages[binding].native]


def _providers_of(models: Sequence[ModelOnProviders]) -> list[str]:
    return list(dict.fromkeys(provider for model in models for provider in model.providers))


def _providers_by_id(models: Sequence[ModelOnProviders], no_device: bool) -> dict[str, str]:
    """The id and provider of each check that `model_checks` would give, which takes reading the model."""
    providers: dict[str, str] = {}
    for model in models:
        providers |= {model.spec.check_id(provider): provider for provider in model.providers}
        if no_device:
            providers |= {model.spec.options_check_id(each): each for each in with_options(model.providers)}
    return providers


def _settings(spec: RunSpec, invocation: Invocation, models: Sequence[ModelOnProviders] = ()) -> Settings:
    return Settings(
        out=spec.out,
        bindings=spec.bindings,
        packages=wanted_packages(spec.ort_version, spec.packages, spec.native),
        providers=spec.providers,
        no_device=spec.no_device,
        locale=spec.locale,
        known=spec.known,
        patterns=spec.select,
        shard=spec.shard,
        timeout=spec.timeout,
        spare=[path for model in models for path in model.spec.paths()],
        command=invocation.command,
    )

"""What `run` can be asked for: the bundled checks, the ONNX standard's cases, or a user's suite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.bindings import known_bindings
from ort_parity.commands.settings import Settings
from ort_parity.core.selection import select_ids
from ort_parity.core.versions import full_version
from ort_parity.errors import InputError
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest

if TYPE_CHECKING:
    from ort_parity.core.check import Check
    from ort_parity.suites.suite_file import Suite

STANDARD = "onnx"


@dataclass(frozen=True)
class Overrides:
    """What the caller has asked for outright. Where it is silent, a suite's own settings hold."""

    bindings: bool = False
    providers: bool = False
    versions: bool = False
    timeout: bool = False


@dataclass(frozen=True)
class Plan:
    # Deferred, so that workers can start meanwhile.
    checks: "Callable[[Cache], Sequence[Check]]"
    # One for each set of ONNX Runtime versions to run the checks in.
    rounds: Sequence[Settings]


def plan_for(suite: str | None, settings: Settings, overrides: Overrides) -> Plan:
    if suite is None:
        return Plan(lambda cache: _bundled(settings.providers), [settings])
    if suite == STANDARD:
        if list(settings.providers) != ["cpu"]:
            raise InputError("The ONNX standard's cases run only on the CPU", "Leave out -p.")
        return Plan(standard_cases, [settings])
    from ort_parity.suites.suite_file import read_suite

    if suite.endswith(".onnx"):
        raise InputError(f"{suite} is a model, not a suite", f"Use `ort-parity check {suite}`.")
    return suite_plan(read_suite(Path(suite)), settings, overrides)


def suite_plan(suite: "Suite", settings: Settings, overrides: Overrides) -> Plan:
    providers = [settings.providers if overrides.providers else entry.providers for entry in suite.entries]
    pairs = list(zip(suite.entries, providers, strict=True))
    settings = replace(
        settings,
        bindings=settings.bindings if overrides.bindings or not suite.bindings else known_bindings(suite.bindings),
        providers=list(dict.fromkeys(provider for each in providers for provider in each)),
        timeout=settings.timeout if overrides.timeout or not suite.timeout else suite.timeout,
        spare=[path for entry in suite.entries for path in entry.spec.paths()],
        known=[*suite.known_files, *suite.differences, *settings.known],
    )

    def checks(cache: Cache) -> "list[Check]":
        from ort_parity.suites.model_checks import model_checks

        # Only the models that were picked are read. A suite's options may be for any of its providers.
        ids = {
            entry.spec.check_id(name): entry
            for entry, chosen in pairs
            for name in (*chosen, *(f"{each}/options" for each in chosen))
        }
        picked = [ids[id] for id in select_ids(ids, settings.patterns)]
        everywhere = [provider for entry in suite.entries for provider in entry.providers]
        return [
            check
            for entry, chosen in pairs
            if any(entry is each for each in picked)
            for check in model_checks(entry.spec, chosen, no_device=settings.no_device, options_for=everywhere)
        ]

    versions = [] if overrides.versions else suite.versions
    return Plan(checks, [replace(settings, packages=_at_versions(settings, each)) for each in versions] or [settings])


def standard_cases(cache: Cache) -> "list[Check]":
    from ort_parity.suites import onnx_standard

    folder = cache.entry(
        "onnx-cases",
        onnx_standard.cases_version(),
        "building the ONNX standard's node cases",
        lambda builder: onnx_standard.write_cases(builder.out / "cases"),
        needs_tools=False,
    )
    return onnx_standard.standard_checks(folder / "cases")


def _bundled(providers: Sequence[str]) -> "list[Check]":
    from ort_parity.catalogue.families import bundled_checks

    return bundled_checks(providers)


def _at_versions(settings: Settings, versions: dict[str, str]) -> dict[str, PackageRequest]:
    def moved(binding: str, wanted: PackageRequest) -> PackageRequest:
        native = moved("python", wanted.native) if isinstance(wanted.native, PackageRequest) else wanted.native
        return replace(
            wanted, version=full_version(versions.get(binding, versions.get("", wanted.version))), native=native
        )

    return {binding: moved(binding, wanted) for binding, wanted in settings.packages.items()}

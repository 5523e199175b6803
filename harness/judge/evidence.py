"""Collects everything that a release's runs hold on each check."""

from dataclasses import dataclass, field
from functools import cached_property

from ort_parity.bindings import BINDINGS
from ort_parity.core import labels
from ort_parity.core.check import Terms
from ort_parity.core.observation import Observation
from ort_parity.core.wording import names
from ort_parity.judge.compare.values import NamedValues
from ort_parity.judge.merging import Release
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import ObservationLine, Runtime, StoredCheck

# The owner of the expected outputs, where they stand beside the bindings' own.
EXPECTED = "expected"


@dataclass(frozen=True, eq=False)
class StoredObservation:
    """An observation, with the run that holds it and the check as that run stored it."""

    line: ObservationLine
    run: StoredRun
    check: StoredCheck
    ort_version: str

    @property
    def binding(self) -> str:
        """The binding that was observed."""
        return self.line.binding

    @property
    def observation(self) -> Observation:
        """What it did."""
        return self.line.observation

    @cached_property
    def values(self) -> NamedValues:
        """What it recorded, ready to be compared."""
        return NamedValues(self.binding, self.observation.values, self.run.tensors)


@dataclass
class Evidence:
    """All that is known of one check. Each binding that was asked for is in one of the last four fields."""

    check: StoredCheck
    # The run that `check` is from, which holds its inputs and expected outputs.
    run: StoredRun
    # The check's terms in each run that has it. They can differ in what the user allowed.
    all_terms: list[Terms]
    # Every time that a binding ran it, reruns included, in the usual order of the bindings.
    observations: list[StoredObservation] = field(default_factory=list)
    # Bindings that found that the check does not apply to their package.
    declined: list[StoredObservation] = field(default_factory=list)
    # By binding: why it has no observation, where that is nobody's fault or is reported elsewhere.
    absent: dict[str, str] = field(default_factory=dict)
    # Bindings that should have an observation and have none.
    lacking: list[str] = field(default_factory=list)

    @property
    def bindings(self) -> list[str]:
        """The bindings that ran the check."""
        return bindings_of(self.observations)

    @cached_property
    def expected(self) -> NamedValues | None:
        """The expected outputs, if the check has any."""
        if self.check.expect is None:
            return None
        return NamedValues(EXPECTED, self.check.expect.values, self.run.tensors)


def own_outputs(stored: StoredObservation) -> list[str]:
    """The names of the values of the model as the user gave it, with no inner tensor exposed and nothing poisoned."""
    variant = labels.UNEXPOSED if stored.check.terms.producers else labels.MAIN
    return [name for name in stored.observation.values if labels.parse(name).variant == variant]


def bindings_of(observations: list[StoredObservation]) -> list[str]:
    """Each of the observed bindings once, in the usual order."""
    observed = {stored.binding for stored in observations}
    return [binding for binding in BINDINGS if binding in observed]


def collect_evidence(release: Release) -> list[Evidence]:
    """The evidence on each check that any of the release's runs has."""
    holders: dict[str, list[StoredRun]] = {}
    asked: dict[str, set[str]] = {}
    for run in release.runs:
        for id in run.checks:
            holders.setdefault(id, []).append(run)
        for provider in run.header.providers:
            asked.setdefault(provider, set()).update(run.header.bindings)
    return [_evidence_on(id, runs, asked) for id, runs in holders.items()]


def _evidence_on(id: str, runs: list[StoredRun], asked: dict[str, set[str]]) -> Evidence:
    check = runs[0].checks[id]
    evidence = Evidence(check, runs[0], [run.checks[id].terms for run in runs])
    for binding in BINDINGS:
        found = [stored for run in runs for stored in observations_in(run, id, binding)]
        ran = [stored for stored in found if stored.observation.outcome != "not-run"]
        if ran:
            evidence.observations += ran
        elif found:
            evidence.declined.append(found[0])
        elif binding in asked[check.terms.provider]:
            reason = _reason_for_absence(binding, check.terms, runs)
            if reason:
                evidence.absent[binding] = reason
            else:
                evidence.lacking.append(binding)
    return evidence


def observations_in(run: StoredRun, id: str, binding: str) -> list[StoredObservation]:
    """What the binding did each time that it was given the check."""
    check = run.checks[id]
    lines = [line for line in run.lines.get(id, ()) if line.binding == binding]
    versions = [runtime.identity.ort_version for runtime in _runtimes(run, binding, check.terms) if runtime.identity]
    return [StoredObservation(line, run, check, versions[0]) for line in lines]


def _runtimes(run: StoredRun, binding: str, terms: Terms) -> list[Runtime]:
    return [each for each in run.header.runtimes if each.binding == binding and each.platform == terms.platform]


def _reason_for_absence(binding: str, terms: Terms, runs: list[StoredRun]) -> str | None:
    if terms.only and binding not in terms.only:
        return f"this route is only in {names(terms.only)}"
    # Only a binding's own runs can explain its absence.
    own_runs = [run for run in runs if binding in run.header.bindings]
    if terms.platform == "gpu":
        if any(run.header.no_device for run in own_runs):
            return "kernels, memory and the effect of options need a GPU, and --no-device was given"
        if any(terms.provider in run.header.lacks for run in own_runs):
            return f"this machine cannot run {terms.provider}"
    if any(runtime.problem for run in own_runs for runtime in _runtimes(run, binding, terms)):
        return f"{binding} could not be set up"
    return None

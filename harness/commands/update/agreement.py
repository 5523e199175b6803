"""Decides whether a run has outputs to keep for one model."""

from collections.abc import Sequence
from typing import NamedTuple

from ort_parity.commands.agreed_outputs import agreed_observation, agreed_outputs, mismatches_with, why_not_agreed
from ort_parity.core.values.data import Data
from ort_parity.core.wording import names
from ort_parity.judge.verdicts import JudgedCheck, JudgedRelease
from ort_parity.providers.registry import DEFAULT_PROVIDER
from ort_parity.store.extracting import inputs_of
from ort_parity.suites.spec import ModelOnProviders


class Agreement(NamedTuple):
    """The sets of inputs that the bindings accepted, and the outputs that they all gave."""

    inputs: list[dict[str, Data]]
    outputs: list[dict[str, Data]]
    judged: JudgedCheck


def source_check_id(model: ModelOnProviders) -> str:
    """The check that the model's outputs are taken from. It is always the same, so only one shard writes them."""
    return model.spec.check_id(DEFAULT_PROVIDER if DEFAULT_PROVIDER in model.providers else model.providers[0])


def agreement_on(model: ModelOnProviders, releases: Sequence[JudgedRelease]) -> Agreement | str:
    """The agreement, or else why there is none. Every provider and release that ran will be held to it."""
    if any(run.header.exit_faults for judged in releases for run in judged.release.runs):
        return "a worker failed as it exited"
    source = releases[0].checks[source_check_id(model)]
    ids = [model.spec.check_id(provider) for provider in model.providers]
    checks = [(judged.release.name, judged.checks[id]) for judged in releases for id in ids if id in judged.checks]
    # A provider that this machine lacks says nothing either way.
    checks = [(release, check) for release, check in checks if check is source or check.obstacle != "nobody-ran"]

    def place_of(release: str, check: JudgedCheck) -> str:
        return f" on {check.evidence.check.terms.provider} in {release}" if len(checks) > 1 else ""

    for release, check in checks:
        reason = why_not_agreed(check)
        if reason:
            return reason + place_of(release, check)
        if check.evidence.absent:
            return f"{names(list(check.evidence.absent))} did not run it{place_of(release, check)}"
    outputs = agreed_outputs(source)
    for release, check in checks:
        if check is not source and mismatches_with(outputs, check):
            return (
                f"its outputs{place_of(release, check)} are not within tolerance of "
                f"those{place_of(releases[0].release.name, source)}"
            )
    stored = agreed_observation(source)
    return Agreement(inputs_of(stored.run, stored.check), outputs, source)

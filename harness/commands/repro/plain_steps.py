"""The steps that a stand-alone program can perform, and the test of a stored check against them."""

from collections.abc import Iterator

import msgspec

from ort_parity.core import steps
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.tensor_store import Compound, Tensor, Value
from ort_parity.errors import InputError
from ort_parity.execute.protocol import StagedStep
from ort_parity.providers.registry import ADDED_PROVIDERS
from ort_parity.store.extracting import steps_of
from ort_parity.store.records import StoredCheck


def plain_steps(check: StoredCheck) -> list[StagedStep]:
    """The check's steps. Raises InputError unless each makes sense and is one that the templates can write."""
    try:
        recorded = steps_of(check)
    except msgspec.ValidationError:
        raise InputError(f"{check.id} was recorded by another release of ort-parity", "Run it again first.") from None
    simple = [part for step in recorded for part in _simplified(step)]
    for step in simple:
        name = type(step).__name__
        if not _is_plain(step):
            raise InputError(
                f"repro cannot write the {name} step of {check.id}",
                "It covers registering by path, options, providers, opening by path, plain runs and closing.",
            )
        if not _is_intact(step, check):
            raise InputError(f"The {name} step of {check.id} is damaged", "Copy the run afresh, or run it again.")
    return simple


def has_free_form_options(check: StoredCheck) -> bool:
    """Whether it sets a config entry or a provider option. Some of those load a library, or write a file."""
    for step in plain_steps(check):
        if isinstance(step, steps.SetOption) and step.key not in SETTINGS:
            return True
        if isinstance(step, steps.AddProvider) and any(step.updates):
            return True
    return False


def _simplified(step: StagedStep) -> Iterator[StagedStep]:
    if isinstance(step, steps.TryProvider):
        yield from (steps.NewOptions(), step.adding, steps.OpenSession(step.model))
    elif not isinstance(step, steps.RequireCpuPackage):
        yield step


def _is_plain(step: StagedStep) -> bool:
    match step:
        case steps.NewOptions() | steps.SetOption() | steps.ReadOptions():
            return True
        case steps.EnableProfiling() | steps.PoisonMemory():
            return True
        case steps.RegisterLibrary():
            return step.route == "path" and step.spelling == "absolute"
        case steps.OpenSession():
            return step.source == "path" and not step.name
        case steps.AddProvider():
            return step.route == "options" and not any(isinstance(update, str) for update in step.updates)
        case steps.Run():
            is_usual = step.route == "usual" and step.read and not step.options
            return is_usual and all(map(_is_plain_value, step.inputs.values()))
        case steps.Describe():
            return step.what in ("placement", "executed-ops")
        case steps.Close():
            return step.what in ("outputs", "session", "options") and not step.keep
        case steps.OverrideDimension():
            return not step.by_denotation
        case _:
            return False


def _is_plain_value(value: Value) -> bool:
    if isinstance(value, Compound):
        return value.kind in ("sequence", "map", "none") and all(map(_is_plain_value, value.parts.values()))
    return isinstance(value, Tensor)


def _is_intact(step: StagedStep, check: StoredCheck) -> bool:
    """The reader leaves the steps unchecked. This covers all that the templates write as code and not as text."""
    match step:
        case steps.RegisterLibrary():
            return step.library in check.files
        case steps.OpenSession():
            return step.model in check.files
        case steps.AddProvider() | steps.ReadOptions():
            return step.provider in ADDED_PROVIDERS
        case steps.SetOption() if step.key in SETTINGS:
            setting = SETTINGS[step.key]
            return isinstance(step.value, setting.type) and (not setting.choices or step.value in setting.choices)
        case steps.Run():
            # The reader has checked these against their files.
            return all(value in check.inputs for value in step.inputs.values())
        case _:
            return True

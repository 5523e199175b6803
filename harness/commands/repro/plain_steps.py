"""A stored check's steps, once they are known to be safe to write as code."""

from collections.abc import Collection, Iterator

import msgspec

from ort_parity.core import labels, steps
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.data import Fact
from ort_parity.core.values.tensor_store import Compound, Value
from ort_parity.errors import InputError
from ort_parity.execute.protocol import StagedStep
from ort_parity.providers.registry import ADDED_PROVIDERS
from ort_parity.store.extracting import steps_of
from ort_parity.store.records import StoredCheck


def plain_steps(check: StoredCheck) -> list[StagedStep]:
    """The check's steps. Raises InputError if it is a benchmark, or if a step makes no sense."""
    try:
        recorded = _without_branch_session(steps_of(check))
    except msgspec.ValidationError:
        raise InputError(f"{check.id} was recorded by another release of ort-parity", "Run it again first.") from None
    for step in recorded:
        if isinstance(step, steps.TimeLoading | steps.Benchmark):
            raise InputError(
                f"repro cannot write {check.id}, which is a benchmark",
                "Run `ort-parity check` on the model, and name that check.",
            )
        if not all(_is_intact(action, check) for action in _actions_in(step)):
            raise damaged_step(step, check)
    return recorded


def without_iterations(recorded: list[StagedStep], iterations: Collection[int]) -> list[StagedStep]:
    """The steps, less the runs of these iterations and the reading of their outputs."""
    kept = []
    is_dropped = False
    for step in recorded:
        if not isinstance(step, steps.Read):
            is_dropped = (
                isinstance(step, steps.Run) and step.is_guess and labels.parse(step.label).iteration in iterations
            )
        if not is_dropped:
            kept.append(step)
    return kept


def _without_branch_session(recorded: list[StagedStep]) -> list[StagedStep]:
    """That session is about the inputs, and shows nothing of a binding."""
    sessions: list[list[StagedStep]] = [[]]
    for step in recorded:
        if isinstance(step, steps.NewOptions):
            sessions.append([])
        sessions[-1].append(step)
    kept = [session for session in sessions if not any(isinstance(step, steps.FindBranchesRun) for step in session)]
    return [step for session in kept for step in session]


def actions(check: StoredCheck) -> list[StagedStep]:
    """The same, with what is tried in place of each step that tries something."""
    return [action for step in plain_steps(check) for action in _actions_in(step)]


def damaged_step(step: StagedStep, check: StoredCheck) -> InputError:
    """The error for a step that no run can have recorded."""
    return InputError(
        f"The {type(step).__name__} step of {check.id} is damaged", "Copy the run afresh, or run it again."
    )


def has_free_form_options(check: StoredCheck) -> bool:
    """Whether it sets a config entry or a provider option. Some of those load a library, or write a file."""
    for step in actions(check):
        if isinstance(step, steps.SetOption) and step.key not in SETTINGS:
            return True
        if isinstance(step, steps.AddProvider) and any(step.updates):
            return True
        if isinstance(step, steps.Run) and step.options and step.options.config:
            return True
    return False


def _actions_in(step: StagedStep) -> Iterator[StagedStep]:
    if isinstance(step, steps.TryProvider):
        yield from (step.adding, steps.OpenSession(step.model))
    elif isinstance(step, steps.Attempt):
        yield step.action
    else:
        yield step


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
        case _:
            # The reader has checked the check's inputs against their files.
            return all(value in check.inputs and _can_be_an_input(value) for value in _values_in(step))


def _values_in(step: StagedStep) -> list[Value]:
    match step:
        case steps.Run():
            return [*step.inputs.values(), *step.into.values()]
        case steps.RunInThreads():
            return [value for feed in step.feeds for value in feed.values()]
        case steps.AddInitializer():
            return [step.value]
        case _:
            return []


def _can_be_an_input(value: Value) -> bool:
    if isinstance(value, Compound) and value.kind == "sequence":
        return all(map(_can_be_an_input, value.parts.values()))
    return not isinstance(value, Fact)

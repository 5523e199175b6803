"""Reads back from a stored check what it set up: its model, libraries, options and inputs."""

from dataclasses import dataclass, field

import msgspec

from ort_parity.core import labels
from ort_parity.store.records import StoredCheck


class _Step(msgspec.Struct):
    """Only the fields that are read here, so that the steps of any release will do."""

    step: str
    model: str | None = None
    library: str | None = None
    key: str | None = None
    value: object = None
    provider: str | None = None
    updates: list[dict[str, str] | str] = []
    inputs: dict[str, object] | None = None
    label: str = ""


@dataclass
class Setup:
    """What went into a check's first session. Files are given by their keys in the check's `files`."""

    model: str | None = None
    libraries: list[str] = field(default_factory=list)
    session_options: dict[str, object] = field(default_factory=dict)
    # By `provider:key`.
    provider_options: dict[str, str] = field(default_factory=dict)


def setup_of(check: StoredCheck) -> Setup:
    """Walks the steps up to the first session. Later sessions are ort-parity's own variants of that one."""
    setup = Setup()
    for step in _steps_of(check):
        if step.library:
            setup.libraries.append(step.library)
        if step.key:
            setup.session_options[step.key] = step.value
        for update in step.updates:
            if isinstance(update, dict):
                setup.provider_options |= {f"{step.provider}:{key}": text for key, text in update.items()}
        if step.model:
            setup.model = step.model
            break
    return setup


def feeds_of(check: StoredCheck) -> list[dict[str, object]]:
    """The inputs by name, for each run of the model. Those that a further session only repeats are left out."""
    steps = _steps_of(check)
    return [step.inputs for step in steps if step.inputs and labels.parse(step.label).variant == labels.MAIN]


def _steps_of(check: StoredCheck) -> list[_Step]:
    try:
        return msgspec.json.decode(check.steps, type=list[_Step])
    except msgspec.ValidationError:
        return []

"""Reads back from a stored check what it set up: its model, libraries, options, routes and inputs."""

from dataclasses import dataclass, field
from typing import TypeAlias

import msgspec

from ort_parity.bindings import BINDINGS
from ort_parity.core import labels
from ort_parity.store.records import StoredCheck

# One set of inputs by name, as the steps store it.
Feed: TypeAlias = dict[str, object]


class _Step(msgspec.Struct):
    """Only the fields that are read here, so that the steps of any release will do."""

    step: str
    model: str | None = None
    library: str | None = None
    key: str | None = None
    value: object = None
    provider: str | None = None
    updates: list[dict[str, str] | str] = []
    inputs: Feed | None = None
    label: str = ""
    source: str = ""
    route: str = ""
    read: bool = True
    only: list[str] = []


@dataclass
class Setup:
    """What went into a check's first session. Files are given by their keys in the check's `files`."""

    model: str | None = None
    libraries: list[str] = field(default_factory=list)
    session_options: dict[str, object] = field(default_factory=dict)
    # By `provider:key`.
    provider_options: dict[str, str] = field(default_factory=dict)
    # How any session is opened and run, where that is not in the usual way, as the steps spell it.
    routes: set[str] = field(default_factory=set)


def setup_of(check: StoredCheck, binding: str = "") -> Setup:
    """Walks a binding's steps up to the first session. Later sessions are ort-parity's own variants of that one.

    With no binding, it walks only the steps that every binding takes.
    """
    steps = _steps_taken(check, binding)
    setup = Setup(routes=_routes(steps))
    for step in steps:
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


def routes_in(check: StoredCheck) -> set[str]:
    """Like `Setup.routes`, for all the bindings together, whether or not they ran."""
    return _routes(_steps_of(check))


def feeds_of(check: StoredCheck) -> list[Feed]:
    """The inputs by name, for each run of the model. Those that a further session only repeats are left out."""
    # Every binding is fed the same, though by steps of its own if it takes another route.
    steps = _steps_taken(check, BINDINGS[0])
    return [
        step.inputs for step in steps if step.inputs and step.read and labels.parse(step.label).variant == labels.MAIN
    ]


def iterations_of(check: StoredCheck) -> list[Feed]:
    """The inputs of each iteration of a model's check. Empty if its runs are not labelled as iterations."""
    runs = [step for step in _steps_taken(check, BINDINGS[0]) if step.step == "Run" and step.read]
    runs = [run for run in runs if labels.parse(run.label).variant == labels.MAIN]
    if any(run.label != labels.prefix(labels.MAIN, number, len(runs)) for number, run in enumerate(runs)):
        return []
    return [run.inputs or {} for run in runs]


def input_types(check: StoredCheck) -> list[str]:
    """Each input of a model's check with its element type or its kind, as in `x (float32)`, sorted."""
    spelt = set()
    for feed in iterations_of(check):
        for name, value in feed.items():
            if isinstance(value, dict):
                spelt.add(f"{name} ({value.get('type') or value.get('kind')})")
    return sorted(spelt)


def seed_of_random_ops(check: StoredCheck) -> int | None:
    """None if the check gave no op a seed."""
    facts = check.terms.model
    return facts.seed if facts and facts.seeded_ops else None


def timed_inputs(check: StoredCheck) -> list[Feed | None]:
    """The inputs that the check's soak runs on, if it has one."""
    return [step.inputs for step in _steps_of(check) if step.step == "Benchmark"]


def _routes(steps: list[_Step]) -> set[str]:
    # A step is stored without its defaults, so the usual routes are empty here.
    sources = {step.source for step in steps if step.step == "OpenSession"}
    return (sources | {step.route for step in steps if step.step == "Run"}) - {""}


def _steps_taken(check: StoredCheck, binding: str) -> list[_Step]:
    return [step for step in _steps_of(check) if not step.only or binding in step.only]


def _steps_of(check: StoredCheck) -> list[_Step]:
    try:
        return msgspec.json.decode(check.steps, type=list[_Step])
    except msgspec.ValidationError:
        return []

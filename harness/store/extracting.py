"""Takes a model's inputs and outputs back out of a run, as plain values."""

from collections.abc import Sequence

import msgspec

from ort_parity.bindings import BINDINGS
from ort_parity.core import labels
from ort_parity.core.observation import Observation
from ort_parity.core.values.data import Data
from ort_parity.core.values.tensor_store import Value
from ort_parity.execute.protocol import StagedStep
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


def steps_of(check: StoredCheck) -> list[StagedStep]:
    """The check's steps. Raises msgspec.ValidationError if it has one that this release does not know."""
    return msgspec.json.decode(check.steps, type=list[StagedStep])


class _StepWithInputs(msgspec.Struct):
    """Only the fields that `feeds_in` reads, so that the steps of any release will do."""

    step: str
    inputs: dict[str, Value] = {}
    label: str = ""
    read: bool = True
    only: list[str] = []


def feeds_in(check: StoredCheck) -> list[dict[str, Value]]:
    """The stored inputs of every iteration, by name, whatever came of it. Empty if the steps make no sense."""
    try:
        recorded = msgspec.json.decode(check.steps, type=list[_StepWithInputs])
    except msgspec.ValidationError:
        return []
    feeds = []
    for step in recorded:
        # A variant of the model is fed the same inputs again, and so is a binding that takes another route.
        is_repeat = labels.parse(step.label).variant != labels.MAIN or (step.only and BINDINGS[0] not in step.only)
        if step.step == "Run" and step.read and not is_repeat:
            feeds.append(step.inputs)
    # The reader has checked only the check's own list of inputs against their files.
    checked = set(map(msgspec.json.encode, check.inputs))
    is_whole = all(msgspec.json.encode(value) in checked for feed in feeds for value in feed.values())
    return feeds if is_whole else []


def accepted_iterations(run: StoredRun, check: StoredCheck) -> list[int]:
    """The numbers of the iterations, less the guesses that each binding of this run rejected."""
    bad = bad_guesses([line.observation for line in run.lines.get(check.id, ())])
    return [iteration for iteration in range(len(feeds_in(check))) if iteration not in bad]


def bad_guesses(observations: Sequence[Observation]) -> set[int]:
    """The iterations that all of these rejected, unless they all failed: then those inputs are what shows it."""
    if not any(seen.outcome == "ok" for seen in observations):
        return set()
    return set.intersection(*map(rejected_iterations, observations))


def rejected_iterations(observation: Observation) -> set[int]:
    """The numbers of the iterations that the binding refused to run."""
    return {labels.parse(label).iteration for label in observation.rejected}


def inputs_of(run: StoredRun, check: StoredCheck) -> list[dict[str, Data]]:
    """The inputs of each accepted iteration, by name."""
    feeds = feeds_in(check)
    return [
        {name: run.tensors.get(value) for name, value in feeds[iteration].items()}
        for iteration in accepted_iterations(run, check)
    ]


def outputs_of(run: StoredRun, check: StoredCheck) -> dict[str, list[dict[str, Data]]]:
    """By binding, the outputs for each item of `inputs_of`, by name. A binding that failed on any is left out."""
    accepted = accepted_iterations(run, check)
    by_binding = {}
    for binding in run.header.bindings:
        observations = [line.observation for line in run.lines.get(check.id, ()) if line.binding == binding]
        # Any after the first is a rerun.
        if not observations or observations[0].outcome != "ok":
            continue
        if rejected_iterations(observations[0]).isdisjoint(accepted):
            by_binding[binding] = _outputs_by_iteration(run, observations[0])
    return by_binding


def _outputs_by_iteration(run: StoredRun, observation: Observation) -> list[dict[str, Data]]:
    iterations: dict[int, dict[str, Data]] = {}
    for name, value in observation.values.items():
        label = labels.parse(name)
        if not label.variant:
            iterations.setdefault(label.iteration, {})[label.output] = run.tensors.get(value)
    return list(iterations.values())

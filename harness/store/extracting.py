"""Takes a model's inputs and outputs back out of a run, as plain values."""

import msgspec

from ort_parity.bindings import BINDINGS
from ort_parity.core import labels, steps
from ort_parity.core.observation import Observation
from ort_parity.core.values.data import Data
from ort_parity.execute.protocol import StagedStep
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


def steps_of(check: StoredCheck) -> list[StagedStep]:
    """The check's steps. Raises msgspec.ValidationError if it has one that this release does not know."""
    return msgspec.json.decode(check.steps, type=list[StagedStep])


def inputs_of(run: StoredRun, check: StoredCheck) -> list[dict[str, Data]]:
    """The inputs of each iteration, by name."""
    iterations = []
    for step in steps_of(check):
        # A variant of the model is fed the same inputs again, and so is a binding that takes another route.
        if (
            isinstance(step, steps.Run)
            and not labels.parse(step.label).variant
            and steps.is_taken_by(step, BINDINGS[0])
        ):
            iterations.append({name: run.tensors.get(value) for name, value in step.inputs.items()})
    return iterations


def outputs_of(run: StoredRun, check: StoredCheck) -> dict[str, list[dict[str, Data]]]:
    """By binding, the outputs of each iteration, by name. A binding that failed is left out."""
    by_binding = {}
    for binding in run.header.bindings:
        observations = [line.observation for line in run.lines.get(check.id, ()) if line.binding == binding]
        # Any after the first is a rerun.
        if observations and observations[0].outcome == "ok":
            by_binding[binding] = _outputs_by_iteration(run, observations[0])
    return by_binding


def _outputs_by_iteration(run: StoredRun, observation: Observation) -> list[dict[str, Data]]:
    iterations: dict[int, dict[str, Data]] = {}
    for name, value in observation.values.items():
        label = labels.parse(name)
        if not label.variant:
            iterations.setdefault(label.iteration, {})[label.output] = run.tensors.get(value)
    return list(iterations.values())

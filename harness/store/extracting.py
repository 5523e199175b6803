"""Takes a model's inputs and outputs back out of a run, as plain values."""

import msgspec

from ort_parity.core import labels, steps
from ort_parity.core.values.data import Data
from ort_parity.execute.protocol import StagedStep
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


def steps_of(check: StoredCheck) -> list[StagedStep]:
    return msgspec.json.decode(check.steps, type=list[StagedStep])


def inputs_of(run: StoredRun, check: StoredCheck) -> list[dict[str, Data]]:
    """By iteration."""
    runs = (step for step in steps_of(check) if isinstance(step, steps.Run) and not labels.parse(step.label).variant)
    return [{name: run.tensors.get(value) for name, value in step.inputs.items()} for step in runs]


def outputs_of(run: StoredRun, check: StoredCheck) -> dict[str, list[dict[str, Data]]]:
    """By binding, then by iteration. A binding that failed has none."""
    by_binding: dict[str, list[dict[str, Data]]] = {}
    for binding in run.header.bindings:
        seen = next((entry.observation for entry in run.lines.get(check.id, ()) if entry.binding == binding), None)
        if seen and seen.outcome == "ok":
            iterations: dict[int, dict[str, Data]] = {}
            for name, value in seen.values.items():
                if not (label := labels.parse(name)).variant:
                    iterations.setdefault(label.iteration, {})[label.output] = run.tensors.get(value)
            by_binding[binding] = list(iterations.values())
    return by_binding

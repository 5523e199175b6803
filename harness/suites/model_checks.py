"""Turns a user's model into checks."""

from ort_parity.checks.check import Check, Terms
from ort_parity.checks.steps import OpenSession, Run, Step
from ort_parity.suites.generation import generate_feeds
from ort_parity.suites.library_file import register_step
from ort_parity.suites.model_file import read_model
from ort_parity.suites.session_steps import option_steps
from ort_parity.suites.spec import ModelSpec


def model_checks(spec: ModelSpec) -> list[Check]:
    model = read_model(spec.path)
    steps: list[Step] = [
        *map(register_step, spec.libraries),
        *option_steps(spec.session_options),
        OpenSession(model.file),
    ]
    feeds = generate_feeds(model.inputs, spec)
    steps += [Run(feed, label=f"{index}:" if len(feeds) > 1 else "") for index, feed in enumerate(feeds)]
    return [Check(f"model/{spec.path.stem}/cpu", steps, terms=Terms(generated_inputs=bool(model.inputs)))]

"""Shorthand for the commonest shapes of check."""

from typing import Any

from ort_parity.checks.check import Check, Terms
from ort_parity.checks.expectations import Oracle
from ort_parity.checks.files import BUNDLED
from ort_parity.checks.steps import OpenSession, RegisterLibrary, Run, Step
from ort_parity.models.graph import CUSTOM_DOMAIN, Case
from ort_parity.values.data import Data

ANYONE = Terms()
FRESH = Terms(fresh_process=True)


def right_outputs(case: Case) -> Oracle[Data]:
    return Oracle(case.outputs, exact=case.exact)


def opening(case: Case, *before: Step) -> tuple[Step, ...]:
    """Opens the case's model, with the bundled library registered if the model needs it."""
    needs_library = any(node.domain == CUSTOM_DOMAIN for node in case.model.nodes)
    return (*[RegisterLibrary(BUNDLED)] * needs_library, *before, OpenSession(case.model))


def inference(
    id: str, case: Case, *before: Step, expect: Oracle[Data] | None = None, terms: Terms = ANYONE, **run: Any
) -> Check:
    """Opens the case's model after the steps in `before`, and runs it once."""
    return Check(id, (*opening(case, *before), Run(case.inputs, **run)), expect or right_outputs(case), terms)

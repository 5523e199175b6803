"""Shorthand for the commonest shapes of check."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ort_parity.core.check import Check, Placement, Terms
from ort_parity.core.expectations import Expected
from ort_parity.core.files import BUNDLED
from ort_parity.core.graph import CUSTOM_DOMAIN, Case
from ort_parity.core.steps import AddProvider, Describe, EnableProfiling, OpenSession, RegisterLibrary, Run, Step
from ort_parity.core.values.data import Data, Fact

ANYONE = Terms()
FRESH = Terms(fresh_process=True)


def right_outputs(case: Case) -> Expected[Data]:
    return Expected(case.outputs, exact=case.exact)


def opening(case: Case, *before: Step) -> tuple[Step, ...]:
    """Opens the case's model, with the bundled library registered if the model needs it."""
    needs_library = any(node.domain == CUSTOM_DOMAIN for node in case.model.nodes)
    return (*[RegisterLibrary(BUNDLED)] * needs_library, *before, OpenSession(case.model))


def inference(
    id: str, case: Case, *before: Step, expect: Expected[Data] | None = None, terms: Terms = ANYONE, **run: Any
) -> Check:
    """Opens the case's model after the steps in `before`, and runs it once."""
    return Check(id, (*opening(case, *before), Run(case.inputs, **run)), expect or right_outputs(case), terms)


def on_gpu(
    id: str,
    case: Case,
    *adding: Step,
    ops: Sequence[str] | None = None,
    on_cpu: Sequence[str] = (),
    terms: Terms = ANYONE,
    **run: Any,
) -> Check:
    """Runs the case once, and proves where. `adding` defaults to CUDA; `ops` is exactly what must have run."""
    adding = adding or (AddProvider("cuda"),)
    providers = [step.provider for step in adding if isinstance(step, AddProvider)]
    registered = any(isinstance(step, RegisterLibrary) for step in adding)
    setup = (
        (*adding, EnableProfiling(), OpenSession(case.model))
        if registered
        else opening(case, *adding, EnableProfiling())
    )
    steps = [*setup, Run(case.inputs, **run), Describe("placement")]
    values = dict(case.outputs)
    if ops is not None:
        steps.append(Describe("executed-ops"))
        values["executed ops"] = Fact(sorted(ops))
    placement = Placement(providers[0], tuple(sorted({node.op for node in case.model.nodes} - set(on_cpu))))
    return Check(
        id, steps, Expected(values), replace(terms, provider="+".join(providers), platform="gpu", placement=placement)
    )

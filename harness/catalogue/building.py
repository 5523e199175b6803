"""Shorthand for the commonest shapes of check."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ort_parity.bindings import BINDINGS, Route, bindings_with
from ort_parity.core.check import Check, Placement, Terms
from ort_parity.core.expectations import Expected
from ort_parity.core.files import BUNDLED
from ort_parity.core.graph import CUSTOM_DOMAIN, Case
from ort_parity.core.steps import AddProvider, Describe, EnableProfiling, OpenSession, RegisterLibrary, Run, Step
from ort_parity.core.values.data import Data, Fact
from ort_parity.errors import InternalError

USUAL_TERMS = Terms()
FRESH_PROCESS = Terms(fresh_process=True)


def needing(route: Route, terms: Terms = USUAL_TERMS) -> Terms:
    """The terms, for a check that only the bindings with this route take part in."""
    bindings = bindings_with(route)
    # Terms cannot say "none": an empty `only` means all.
    if not bindings:
        raise InternalError(f"No binding declares the route {route!r}", "Declare it, or remove its checks.")
    if bindings == BINDINGS:
        return terms
    return replace(terms, only=bindings)


def expected_outputs(case: Case) -> Expected[Data]:
    """Expects the case's own outputs."""
    return Expected(case.outputs, exact=case.exact)


def opening(case: Case, *before: Step) -> tuple[Step, ...]:
    """Steps that register the bundled library if the model needs it, do those in `before`, and open the model."""
    steps = (*before, OpenSession(case.model))
    if any(node.domain == CUSTOM_DOMAIN for node in case.model.nodes):
        return (RegisterLibrary(BUNDLED), *steps)
    return steps


def inference(
    id: str, case: Case, *before: Step, expect: Expected[Data] | None = None, terms: Terms = USUAL_TERMS, **run: Any
) -> Check:
    """A check that opens the case's model after the steps in `before`, and runs it once with the fields in `run`."""
    return Check(id, (*opening(case, *before), Run(case.inputs, **run)), expect or expected_outputs(case), terms)


def on_gpu(
    id: str,
    case: Case,
    *before: Step,
    ops: Sequence[str] | None = None,
    on_cpu: Sequence[str] = (),
    terms: Terms = USUAL_TERMS,
    **run: Any,
) -> Check:
    """Like `inference`, but on the providers that `before` adds, or else CUDA, and with proof of where it ran.

    `ops` is exactly what must have run. Only the ops in `on_cpu` may be left on the CPU.
    """
    before = before or (AddProvider("cuda"),)
    if any(isinstance(step, RegisterLibrary) for step in before):
        # The caller has chosen when the library is registered.
        steps = [*before, EnableProfiling(), OpenSession(case.model)]
    else:
        steps = list(opening(case, *before, EnableProfiling()))
    steps += [Run(case.inputs, **run), Describe("placement")]
    expected = dict(case.outputs)
    if ops is not None:
        steps.append(Describe("executed-ops"))
        expected["executed ops"] = Fact(sorted(ops))
    providers = [step.provider for step in before if isinstance(step, AddProvider)]
    never_on_cpu = {node.op for node in case.model.nodes} - set(on_cpu)
    placement = Placement(providers[0], tuple(sorted(never_on_cpu)))
    terms = replace(terms, provider="+".join(providers), platform="gpu", placement=placement)
    return Check(id, steps, Expected(expected), terms)

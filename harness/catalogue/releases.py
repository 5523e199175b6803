"""Says which bundled checks a release from before 1.20 cannot run. Only Java's jars go back so far."""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from ort_parity.core import steps
from ort_parity.core.check import Check
from ort_parity.core.files import BuiltLibrary
from ort_parity.core.graph import FOUR_BIT_OPSET, Graph


def with_first_release(check: Check) -> Check:
    """The check, marked with the first release that has all that its steps use."""
    since = max([check.terms.since, *(release for step in check.steps for release in _releases_needed(step))])
    return dataclasses.replace(check, terms=replace(check.terms, since=since))


def _releases_needed(step: steps.Step) -> Iterator[tuple[int, ...]]:
    match step:
        # It is built on that release's headers.
        case steps.RegisterLibrary(library=BuiltLibrary()):
            yield 1, 20
        case steps.Attempt():
            yield from _releases_needed(step.action)
        case steps.OpenSession(source="buffer") | steps.SetOption(key="use_deterministic_compute"):
            yield 1, 20
        case steps.OpenSession(model=Graph() as model) if model.opsets.get("") == FOUR_BIT_OPSET:
            yield 1, 19
        case steps.SetOption(key="optimization.disable_specified_optimizers"):
            yield 1, 18
        case steps.Run(route="preallocated") | steps.Describe(what="signature"):
            yield 1, 17

"""lifetime/: closing in every order, closing twice, using what is closed, the collector, and exit.

Each check gets a fresh process: a library still mapped by an earlier one would hide an unload.
"""

from collections.abc import Iterator

from ort_parity.catalogue.building import FRESH_PROCESS, expected_outputs, needing, opening
from ort_parity.core.check import Check, failure, outputs
from ort_parity.core.graph import Case
from ort_parity.core.steps import Abandon, Close, Describe, Exit, OpenSession, Read, Run, SetOption, Step
from ort_parity.models import opaque
from ort_parity.models.arithmetic import one_then_two


def checks() -> Iterator[Check]:
    """The checks of this family."""
    case = one_then_two()
    yield from _safe_orders(case)
    yield from _closing_twice(case)
    yield from _use_after_close(case)
    yield _no_object_outlives_its_session()


def _safe_orders(case: Case) -> Iterator[Check]:
    opened = opening(case)
    run = Run(case.inputs)
    run_unread = Run(case.inputs, read=False)
    safe: dict[str, tuple[Step, ...]] = {
        "options-closed-before-run": (Close("options"), run),
        "session-and-inputs-closed-before-reading": (run_unread, Close("inputs"), Close("session"), Read()),
        "library-unloaded-and-loaded-again": (Close("session"), Close("options"), *opened, run),
        "options-collected-before-run": (Abandon("options"), run),
        "session-and-inputs-collected-before-reading": (run_unread, Abandon("inputs"), Abandon("session"), Read()),
        "exit-with-nothing-closed": (run, Exit()),
    }
    for name, steps in safe.items():
        yield Check(f"lifetime/{name}", (*opened, *steps), expected_outputs(case), FRESH_PROCESS)


def _closing_twice(case: Case) -> Iterator[Check]:
    terms = needing("explicit-close", FRESH_PROCESS)
    # Closing the second time is left to the end of the check.
    twice: dict[str, tuple[Step, ...]] = {
        "values": (Close("output-values"), Close("outputs", keep=True), Close("inputs", keep=True)),
        "session": (Close("outputs"), Close("session", keep=True)),
        "options": (Close("outputs"), Close("session"), Close("options", keep=True)),
    }
    for name, closing in twice.items():
        steps = (*opening(case), Run(case.inputs), *closing)
        yield Check(f"lifetime/closed-twice/{name}", steps, expected_outputs(case), terms)


def _use_after_close(case: Case) -> Iterator[Check]:
    terms = needing("explicit-close", FRESH_PROCESS)
    # Only misuses that end alike at every try. Running a disposed session in .NET, and opening one with closed
    # options in Java, read freed memory.
    misuses: dict[str, tuple[Step, ...]] = {
        "session": (Close("session", keep=True), Describe("signature")),
        "outputs": (Run(case.inputs, read=False), Close("outputs", keep=True), Read()),
        "options": (Close("session"), Close("options", keep=True), SetOption("intra_op_num_threads", 1)),
    }
    for name, steps in misuses.items():
        bindings_own_error = failure(steps[-1].stage, None)
        yield Check(f"lifetime/use-after-close/{name}", (*opening(case), *steps), bindings_own_error, terms)


def _no_object_outlives_its_session() -> Check:
    one, two = opaque.left_wrapped(live=1), opaque.left_wrapped(live=2)
    return Check(
        "lifetime/opaque-objects-go-with-their-session",
        (
            *opening(one),
            Run(one.inputs, label="first:"),
            Run(one.inputs, label="second:"),
            Close("outputs"),
            Close("session"),
            OpenSession(one.model),
            Run(one.inputs, label="new session:"),
        ),
        outputs(
            {
                "first:live": one.outputs["live"],
                "second:live": two.outputs["live"],
                "new session:live": one.outputs["live"],
            }
        ),
        FRESH_PROCESS,
    )

"""lifetime/: closing in every order, closing twice, using what is closed, the collector, and exit.

Each check gets a fresh process: a library still mapped by an earlier one would hide an unload.
"""

from collections.abc import Iterator

from ort_parity.catalogue.building import FRESH, opening, right_outputs
from ort_parity.core.check import Check, Terms, failure, outputs
from ort_parity.core.steps import Abandon, Close, Describe, Exit, OpenSession, Read, Run, SetOption, Step
from ort_parity.models import opaque
from ort_parity.models.arithmetic import one_then_two

# Python has no close, so it cannot close twice or use what it has closed.
_WITH_CLOSE = Terms(only=("java", "dotnet"), fresh_process=True)


def checks() -> Iterator[Check]:
    case = one_then_two()
    opened, run, run_unread = opening(case), Run(case.inputs), Run(case.inputs, read=False)
    safe: dict[str, tuple[Step, ...]] = {
        "options-closed-before-run": (Close("options"), run),
        "session-and-inputs-closed-before-reading": (run_unread, Close("inputs"), Close("session"), Read()),
        "library-unloaded-and-loaded-again": (Close("session"), Close("options"), *opened, run),
        "options-collected-before-run": (Abandon("options"), run),
        "session-and-inputs-collected-before-reading": (run_unread, Abandon("inputs"), Abandon("session"), Read()),
        "exit-with-nothing-closed": (run, Exit()),
    }
    for name, steps in safe.items():
        yield Check(f"lifetime/{name}", (*opened, *steps), right_outputs(case), FRESH)

    # Closing the second time is left to the end of the check.
    twice: dict[str, tuple[Step, ...]] = {
        "values": (Close("output-values"), Close("outputs", keep=True), Close("inputs", keep=True)),
        "session": (Close("outputs"), Close("session", keep=True)),
        "options": (Close("outputs"), Close("session"), Close("options", keep=True)),
    }
    for name, steps in twice.items():
        yield Check(f"lifetime/closed-twice/{name}", (*opened, run, *steps), right_outputs(case), _WITH_CLOSE)
    # Only misuses that end alike at every try. Running a disposed session in .NET, and opening one with closed
    # options in Java, read freed memory.
    misuses: dict[str, tuple[Step, ...]] = {
        "session": (Close("session", keep=True), Describe("signature")),
        "outputs": (run_unread, Close("outputs", keep=True), Read()),
        "options": (Close("session"), Close("options", keep=True), SetOption("intra_op_num_threads", 1)),
    }
    for name, steps in misuses.items():
        yield Check(f"lifetime/use-after-close/{name}", (*opened, *steps), failure(steps[-1].stage, None), _WITH_CLOSE)
    yield _no_object_outlives_its_session()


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
        FRESH,
    )

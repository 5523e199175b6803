"""register/: loading a custom-op library, by every route, and every way for that to fail."""

from collections.abc import Iterator

from ort_parity.checks.building import right_outputs
from ort_parity.checks.check import Check, failure
from ort_parity.checks.files import BUNDLED, BuiltLibrary, Content
from ort_parity.checks.steps import OpenSession, RegisterLibrary, Run
from ort_parity.models.arithmetic import one_then_two


def checks() -> Iterator[Check]:
    case = one_then_two()
    yield Check(
        "register/by-path", (RegisterLibrary(BUNDLED), OpenSession(case.model), Run(case.inputs)), right_outputs(case)
    )
    yield Check(
        "register/fails/not-registered", (OpenSession(case.model),), failure("open", "FAIL", "not a registered")
    )
    for name, library, fragment in (
        ("no-such-file", Content("libabsent.so", None), "No such file"),
        ("no-entry-point", BuiltLibrary("no_entry_point"), "RegisterCustomOps"),
    ):
        yield Check(f"register/fails/{name}", (RegisterLibrary(library),), failure("register", "FAIL", fragment))

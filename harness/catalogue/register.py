"""register/: loading a custom-op library, by every route, and every way for that to fail."""

from collections.abc import Iterator

from ort_parity.catalogue.building import FRESH_PROCESS, USUAL_TERMS, expected_outputs, needing
from ort_parity.core.check import Check, Terms, failure, outputs
from ort_parity.core.files import BUNDLED, BuiltLibrary, Content, File
from ort_parity.core.graph import Case
from ort_parity.core.steps import Attempt, NewOptions, OpenSession, RegisterLibrary, Run, Step
from ort_parity.core.values.data import Fact
from ort_parity.models.arithmetic import negate_in_second_library, one_then_two

_SECOND = BuiltLibrary("second")
_ABSENT = Content("libabsent.so", None)
_FILE_NAMES = {
    "spaces": "a folder/lib with spaces.so",
    "accents-and-cjk": "répertoire/lib算子.so",
    "emoji": "lib\U0001f600.so",
    "no-extension": "customop",
}
# The library, and the status and message that it is refused with.
_REFUSED: dict[str, tuple[File, str, str]] = {
    "no-such-file": (_ABSENT, "FAIL", "No such file"),
    "empty-file": (Content("libempty.so", b""), "FAIL", "too short"),
    "not-a-library": (Content("libtext.so", b"This is not a shared library. " * 9), "FAIL", "invalid ELF header"),
    "no-entry-point": (BuiltLibrary("no_entry_point"), "FAIL", "RegisterCustomOps"),
    "mangled-entry-point": (BuiltLibrary("mangled"), "FAIL", "RegisterCustomOps"),
    "missing-dependency": (BuiltLibrary("missing_dependency"), "FAIL", "libabsent.so"),
    "undefined-symbol": (BuiltLibrary("undefined_symbol"), "FAIL", "DefinedElsewhere"),
    "built-on-newer-headers": (BuiltLibrary("newer_api"), "FAIL", "needs a later API"),
    "entry-point-refuses": (BuiltLibrary("refusing"), "NOT_IMPLEMENTED", "declines to register"),
}


def checks() -> Iterator[Check]:
    """The checks of this family."""
    yield from _routes()
    yield from _combinations()
    yield from _failures()


def _using(id: str, case: Case, *registering: Step, terms: Terms = USUAL_TERMS) -> Check:
    """Runs the case after exactly these steps, so that nothing else can have registered its ops."""
    steps = (*registering, OpenSession(case.model), Run(case.inputs))
    return Check(f"register/{id}", steps, expected_outputs(case), terms)


def _routes() -> Iterator[Check]:
    case = one_then_two()
    yield _using("by-path", case, RegisterLibrary(BUNDLED))
    yield _using("by-path/first-in-process", case, RegisterLibrary(BUNDLED), terms=FRESH_PROCESS)
    yield _using("by-handle", case, RegisterLibrary(BUNDLED, "handle"), terms=needing("library-by-handle"))
    # Fresh, because this route leaves the library's symbols global for good.
    by_function = needing("library-by-function", FRESH_PROCESS)
    yield _using("by-function", case, RegisterLibrary(BUNDLED, "function"), terms=by_function)
    yield _using(
        "path/relative", case, RegisterLibrary(BuiltLibrary("customop", "librelative.so"), spelling="relative")
    )
    for name, file_name in _FILE_NAMES.items():
        yield _using(f"path/{name}", case, RegisterLibrary(BuiltLibrary("customop", file_name)))


def _combinations() -> Iterator[Check]:
    case = one_then_two()
    register = RegisterLibrary(BUNDLED)
    yield _using("twice/on-two-options", case, register, NewOptions(), register)
    both = negate_in_second_library()
    yield Check(
        "register/twice/on-one-options",
        (RegisterLibrary(_SECOND), RegisterLibrary(_SECOND), OpenSession(both.model)),
        failure("open", "FAIL", "Domain already set"),
    )
    yield _using("two-libraries/in-order", both, register, RegisterLibrary(_SECOND))
    yield _using("two-libraries/reversed", both, RegisterLibrary(_SECOND), register)
    yield Check(
        "register/after-a-failed-attempt",
        (Attempt("attempt", RegisterLibrary(_ABSENT)), register, OpenSession(case.model), Run(case.inputs)),
        outputs({"attempt": Fact("FAIL"), **case.outputs}),
    )


def _failures() -> Iterator[Check]:
    for name, (library, code, fragment) in _REFUSED.items():
        yield Check(f"register/fails/{name}", (RegisterLibrary(library),), failure("register", code, fragment))
    yield Check(
        "register/fails/no-such-file/by-handle",
        (RegisterLibrary(_ABSENT, "handle"),),
        failure("register", "FAIL", "No such file"),
        needing("library-by-handle"),
    )
    # The loader looks for a bare name on its own search path, not in the working folder.
    bare = RegisterLibrary(BuiltLibrary("customop", "libbare.so"), spelling="bare")
    yield Check("register/fails/bare-file-name", (bare,), failure("register", "FAIL", "No such file"))
    unregistered = failure("open", "FAIL", "is not a registered function/op")
    opening = OpenSession(one_then_two().model)
    yield Check("register/fails/not-registered", (opening,), unregistered)
    yield Check(
        "register/fails/registered-on-other-options", (RegisterLibrary(BUNDLED), NewOptions(), opening), unregistered
    )
    yield Check("register/fails/another-library", (RegisterLibrary(_SECOND), opening), unregistered)

"""No verdict depends on an earlier check, in a suite or from call to call."""

import numpy as np
import pytest

from ort_parity.catalogue.building import inference
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.values.arrays import as_plain
from ort_parity.models import environment
from ort_parity.store.extracting import outputs_of
from ort_parity.suites.model_checks import model_checks
from ort_parity.suites.spec import ModelSpec
from support import BINDINGS, ROOT, fault_case, save

EVERYWHERE = " ".join(BINDINGS)
PLANTED = ROOT / "tests/support/planted_faults.cc"
UNLOADING = "-fno-gnu-unique"


@pytest.fixture
def checks_of(tmp_path):
    """The checks that a suite makes of a case, which expect its outputs to the bit."""

    def checks_of(name, case, *libraries, **spec):
        inputs, expected = ({key: as_plain(data) for key, data in side.items()} for side in (case.inputs, case.outputs))
        path = save(case, tmp_path / f"{name}.onnx")
        exactly = {"atol": {"": 0}, "rtol": {"": 0}}
        return model_checks(
            ModelSpec(path, libraries, load_inputs=[inputs], load_outputs=[expected], **exactly, **spec)
        )

    return checks_of


@pytest.fixture
def outputs_in(pool, tmp_path):
    """Runs checks, and returns for each the first set of outputs that each binding gave."""

    def outputs_in(*checks, locale=""):
        _, (run,) = run_checks(checks, [Settings(tmp_path / "run", locale=locale)], pool, Progress())
        return [{binding: runs[0] for binding, runs in outputs_of(run, check).items()} for check in run.checks.values()]

    return outputs_in


def test_flushing_holds_for_its_own_model_and_no_other(run, checks_of):
    kept, flushed = (environment.halved_subnormals(flushed=each) for each in (False, True))
    checks = [
        *checks_of("before", kept),
        *checks_of("flushed", flushed, session_options={"session.set_denormal_as_zero": 1}),
        *checks_of("after", kept),
    ]
    assert [finding.verdict for finding in run(*checks).checks] == ["match"] * 3


@pytest.mark.parametrize("flag", ["-Wl,-z,nodelete", UNLOADING])
def test_a_librarys_variables_start_afresh_in_each_check(outputs_in, checks_of, compile_library, flag):
    # A build of its own, since other tests load theirs into the pool as if it were the bundled one, which is trusted.
    library, case = compile_library(PLANTED, flag, "-DOWN_BUILD"), fault_case("count-runs", EVERYWHERE)
    for outputs in outputs_in(*checks_of("first", case, library), *checks_of("second", case, library)):
        assert {as_plain(each["y"])[0, 0] for each in outputs.values()} == {1}


def test_the_c_librarys_random_numbers_start_afresh_in_each_check(outputs_in, checks_of, compile_library):
    library, case = compile_library(PLANTED, UNLOADING), fault_case("rand", EVERYWHERE)
    for outputs in outputs_in(*(check for name in "abc" for check in checks_of(name, case, library))):
        # The first that glibc gives. One of the other runtimes seeds it by the clock.
        assert as_plain(outputs["python"]["y"])[0, 0] == 383


def test_a_warm_worker_follows_the_callers_working_folder(
    outputs_in, checks_of, compile_library, tmp_path, monkeypatch
):
    checks = checks_of("reading", fault_case("read-file", EVERYWHERE), compile_library(PLANTED, UNLOADING))
    for number in (5, 6, 7):
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / "number.txt").write_text(str(number))
        monkeypatch.chdir(tmp_path / str(number))
        (outputs,) = outputs_in(*checks)
        assert {as_plain(each["y"])[0, 0] for each in outputs.values()} == {number}


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ("set-locale", "locale"),
        ("round-upward", "float mode"),
        ("round-sse-upward", "float mode"),
        ("use-locale", "decimal point"),
        ("block-signal", "signals"),
        ("set-variable", "variables"),
        ("ignore-signal", "signals"),
    ],
)
def test_what_an_op_does_to_its_process_reaches_no_later_check(outputs_in, checks_of, compile_library, change, aspect):
    probe = environment.host_state(aspect, "")
    (meddling,) = checks_of("meddling", fault_case(change, EVERYWHERE), compile_library(PLANTED, UNLOADING))
    before, _, after = outputs_in(
        inference("a/before", probe), meddling, inference("a/after", probe), locale="de_DE.UTF-8"
    )
    for binding in BINDINGS:
        was, now = (set(as_plain(side[binding]["state"]).item().split()) for side in (before, after))
        assert {word for word in was ^ now if not word.startswith("PYTEST_CURRENT_TEST")} == set()


def test_a_library_that_flushes_as_it_loads_gives_what_it_would_in_a_new_process(
    outputs_in, checks_of, compile_library
):
    # There, the first session puts the mode back. After an earlier check, no session would.
    kept, library = (
        environment.halved_subnormals(flushed=False),
        compile_library(PLANTED, UNLOADING, "-DFLUSHES_ON_LOAD"),
    )
    _, second = outputs_in(*checks_of("first", kept), *checks_of("second", kept, library))
    for binding in BINDINGS:
        np.testing.assert_array_equal(as_plain(second[binding]["y"]), as_plain(kept.outputs["y"]))

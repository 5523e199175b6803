"""Drafted entries make a difference known, and no more than that."""

import tomllib

import pytest
from msgspec.structs import replace

from ort_parity.catalogue.known import read_amendments
from ort_parity.commands.known import draft_known
from ort_parity.core.check import OptionCase, Terms
from ort_parity.core.expectations import Tolerances
from ort_parity.core.observation import Rejection
from support.made_up import CRASH, error, everyone, expected, finding, ok, run, save, verdict

GIVEN = Terms("cuda", "stubs", options=(OptionCase("cuda", "use_tf32", "0", "given"),))


@pytest.fixture
def draft(tmp_path):
    return lambda made: draft_known([save(made, tmp_path / "run")], [], Tolerances())


@pytest.mark.parametrize(
    "made",
    [
        run(everyone(ok(y=1, z=1), java=ok(y=2, z=1))),
        run({"python": ok(y=1), "java": CRASH, "dotnet": error(message="at /some/path no good")}),
        run(everyone(ok(y=2)), expect=expected(y=1)),
        run({"java": ok(y=2)}, expect=expected(y=1)),
        run(everyone(ok(y=1)), terms=GIVEN),
        run(everyone(ok(y=1), dotnet=replace(ok(y=1), read_back={"cuda:use_tf32": "1"})), terms=GIVEN),
    ],
)
def test_a_draft_makes_the_check_known(draft, made, tmp_path):
    (tmp_path / "known.toml").write_text(draft(made))
    (amendment,) = read_amendments([tmp_path / "known.toml"])
    assert (verdict(made) != "known", verdict(made, known=amendment.difference)) == (True, "known")


def test_an_unstable_check_gets_no_entry(draft):
    text = draft(run(everyone(ok(y=1), java=[ok(y=2), ok(y=3)])))
    assert (tomllib.loads(text), "No entry can predict model/m/cpu (unstable)" in text) == ({}, True)


@pytest.mark.parametrize("expect", [expected(y=1), expected(y=(1, float("nan")))])
def test_a_draft_for_a_difference_with_no_distance_accepts_only_those_values(draft, expect, tmp_path):
    (tmp_path / "known.toml").write_text(draft(run(everyone(ok(y=(1, 2))), expect=expect)))
    (amendment,) = read_amendments([tmp_path / "known.toml"])
    verdicts = [verdict(run(everyone(ok(y=y)), expect=expect), known=amendment.difference) for y in ((1, 2), (9, 2))]
    assert verdicts == ["known", "wrong"]


def rejecting(iteration, y=1):
    values = {f"(iteration {each}) y": y for each in range(3) if each != iteration}
    return replace(ok(values), rejected={f"(iteration {iteration}) ": Rejection("FAIL", "no emoji")})


@pytest.mark.parametrize(
    ("java", "remedy"),
    [
        (rejecting(2), "--load-inputs, or stop before that set with --iterations 2.\n"),
        (rejecting(0), "with --load-inputs.\n"),
        (rejecting(2, y=5), None),
    ],
)
def test_a_guess_that_one_binding_rejects_has_a_remedy_if_nothing_else_differs(draft, java, remedy):
    made = run(everyone(ok({f"(iteration {each}) y": 1 for each in range(3)}), java=java))
    text = draft(made)
    assert (tomllib.loads(text), (remedy or "no emoji") in text) == ({}, True)
    assert ("differ only in which generated sets" in text) == bool(remedy)
    assert ("That set was generated" in finding(made).summary) == bool(remedy)

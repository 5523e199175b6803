"""What a finding and a diff say of bindings that were deployed differently."""

from pathlib import Path

import pytest

from ort_parity.report.junit import render_junit
from ort_parity.report.markdown import render_markdown
from ort_parity.report.terminal import report_text
from support.made_up import diff, error, everyone, finding, ok, report, run

OPEN = {"step": "OpenSession", "model": "m"}
USUAL = {"step": "Run", "inputs": {"x": 1}}
ASYNC = (USUAL | {"route": "async", "only": ["python", "dotnet"]}, USUAL | {"only": ["java"]})


def library(key, *only):
    return {"step": "RegisterLibrary", "library": key, "only": only}


def threads(count, *only):
    return {"step": "SetOption", "key": "intra_op_num_threads", "value": count, "only": only}


UNLIKE = (library("l1", "python", "dotnet"), library("l2", "java"), threads(1, "java"), OPEN, *ASYNC)


@pytest.mark.parametrize(
    ("java", "verdict"),
    [(ok(y=1), "match"), (ok(y=1.0000001), "differ"), (error(message="a long story " * 100), "differ")],
)
def test_it_is_still_bit_for_bit_and_every_format_names_what_was_unlike(java, verdict):
    judged = report(run(everyone(ok(y=1), java=java), steps=UNLIKE))
    assert judged.checks[0].verdict == verdict
    formats = report_text(judged, Path()), render_markdown(judged), render_junit(judged).decode()
    for text in (judged.checks[0].summary, *formats):
        assert "the op library was library (l1) in python and dotnet, but library (l2) in java" in text
        assert "the session option intra_op_num_threads was (unset) in python and dotnet, but 1 in java" in text
        assert "java did not take the route async" in text


def test_only_the_bindings_that_ran_are_spoken_of():
    found = finding(run({"python": ok(y=1), "dotnet": ok(y=1)}, steps=UNLIKE))
    assert found.summary == "python and dotnet agree bit for bit; the route was async in python and dotnet"
    assert found.not_compared == []


def test_a_diff_names_the_binding_that_a_change_is_in_and_still_compares():
    old = run(everyone(ok(y=1)), steps=(library("l1"), OPEN, USUAL))
    changes = diff(old, run(everyone(ok(y=1)), steps=UNLIKE))
    assert changes.exit_status == 0
    assert [line.removesuffix(", in model/m/cpu") for line in changes.sections["What changed in the setup"]] == [
        "the op library in java: library (l1) to library (l2)",
        "the route: usual to async",
        "the session option intra_op_num_threads in java: (unset) to 1",
    ]


def test_a_diff_names_a_change_of_locale_where_both_runs_recorded_one():
    old, new, unrecorded = (run(everyone(ok(y=1)), locale=name) for name in ("C", "de_DE.UTF-8", ""))
    assert diff(old, new).sections["What changed in the setup"] == ["the locale: C to de_DE.UTF-8, in model/m/cpu"]
    assert "What changed in the setup" not in diff(unrecorded, new).sections

"""A known difference excuses exactly what it predicts, and fails when it is stale."""

import numpy as np
import pytest
from msgspec.structs import replace

from ort_parity.core.check import Terms
from ort_parity.core.expectations import Expected, Failure
from ort_parity.core.known import Symptom
from ort_parity.core.values.arrays import strings
from support.made_up import (
    CRASH,
    DECLINED,
    UNSUPPORTED,
    entry,
    error,
    everyone,
    expected,
    finding,
    ok,
    report,
    run,
    verdict,
)

NAN = float("nan")
JAVA_Y, DOTNET_Y = entry("java", values={"y": 2}), entry("dotnet", values={"y": 3})
JAVA_FAILS = entry("java", "error", stage="run", code="FAIL", fragment="failed")
JAVA_OFF = everyone(ok(y=1), java=ok(y=2))


@pytest.mark.parametrize("expect", [None, expected(y=1)])
@pytest.mark.parametrize(
    ("seen", "known"),
    [
        (ok(y=2), JAVA_Y),
        (error(), JAVA_FAILS),
        (error(), entry("java", "error", code="FAIL")),
        (CRASH, entry("java", "crash")),
        (ok(), entry("java", values={"y": "missing"})),
    ],
)
def test_what_is_predicted_is_known(seen, known, expect):
    judged = report(run(everyone(ok(y=1), java=seen), expect=expect), known=[known])
    (found,) = judged.checks
    assert (found.verdict, found.departing, found.known, judged.parity) == ("known", ["java"], ["in-java"], True)


@pytest.mark.parametrize(
    ("seen", "known", "words"),
    [
        (ok(y=1), JAVA_Y, "predicts y = float32[1] [2.0], but it was float32[1] [1.0]"),
        (CRASH, JAVA_Y, "predicts ok, but the outcome was crash"),
        (error(stage="open"), JAVA_FAILS, "predicts the run stage, but it happened at open"),
        (error("EP_FAIL"), JAVA_FAILS, "predicts status FAIL, but it was EP_FAIL"),
        (error(message="other"), JAVA_FAILS, "predicts a message with 'failed', but it was 'other'"),
        (ok(y=1), entry("java", values={"y": 1}), "predicts a difference, but there is none"),
        (ok(y=2, z=1), JAVA_Y, "does not predict that z differs too"),
        (error(y=2), JAVA_FAILS, "does not predict that y differs too"),
    ],
)
@pytest.mark.parametrize("beside", ["others", "expected"])
def test_anything_else_is_stale(seen, known, words, beside):
    made = run(everyone(ok(y=1), java=seen)) if beside == "others" else run({"java": seen}, expect=expected(y=1))
    found = finding(made, known=[known])
    assert (found.verdict, found.departing, found.known) == ("wrong", ["java"], ["in-java"])
    assert found.summary == f"the known difference 'in-java' is stale: for java it {words}"


def test_each_entry_must_predict_a_difference_of_its_own():
    made = run(everyone(ok(y=1, z=1), java=ok(y=2, z=1)))
    assert finding(made, known=[JAVA_Y, entry("java", values={"z": 1}, id="needless")]).known == ["needless"]


def test_an_entry_is_not_stale_where_nothing_shows_what_is_usual():
    assert verdict(run({"java": ok(y=2, z=1)}, expect=expected(z=1, partial=True)), known=[JAVA_Y]) == "known"
    assert (
        verdict(run({"java": ok(y=2), "dotnet": ok(y=2)}), known=[JAVA_Y, entry("dotnet", values={"y": 2})]) == "known"
    )


def test_entries_in_every_binding_leave_the_other_outputs_compared():
    def judged(z):
        return report(run({"java": ok(y=2, z=1), "dotnet": ok(y=3, z=z)}), known=[JAVA_Y, DOTNET_Y])

    assert (judged(1).counts, judged(1).parity) == ({"known": 1}, True)
    assert (judged(5).counts, judged(5).checks[0].differences[0].name) == ({"differ": 1}, "z")


def test_an_output_within_tolerance_of_the_expected_one_is_still_held_to_the_bits_of_the_others():
    made = run(everyone(ok(y=1, z=1), java=ok(y=2, z=1.00001)), expect=expected(y=1, z=1))
    assert "does not predict that z" in finding(made, known=[JAVA_Y]).summary


def test_an_entry_is_not_blamed_for_anothers_difference():
    found = finding(run({"python": ok(y=1, z=1), "java": ok(y=2, z=1), "dotnet": ok(y=1, z=5)}), known=[JAVA_Y])
    assert (found.verdict, found.departing) == ("differ", ["dotnet"])
    found = finding(run({"python": CRASH, "java": ok(y=2, z=1)}), known=[JAVA_Y])
    assert (found.verdict, found.departing) == ("differ", ["python"])


@pytest.mark.parametrize("terms", [Terms(generated_inputs=True), Terms(standard_case=True)])
def test_an_entry_on_a_value_does_not_excuse_anothers_refusal(terms):
    assert verdict(run({"python": error(), "java": ok(y=2)}, terms=terms), known=[JAVA_Y]) == "differ"
    assert verdict(run({"python": error(), "java": CRASH}, terms=terms), known=[entry("java", "crash")]) == "not-run"
    assert verdict(run({"python": ok(y=1), "java": error()}, terms=terms), known=[JAVA_FAILS]) == "known"


def test_an_entry_can_predict_success_where_a_refusal_is_expected():
    made = run(everyone(error(), java=ok(y=2)), expect=Expected(failure=Failure("run", "FAIL")))
    assert verdict(made, known=[JAVA_Y]) == "known"


@pytest.mark.parametrize(
    ("seen", "known", "result"),
    [
        (everyone(ok(y=NAN), java=ok(y=2)), [JAVA_Y], "not-run"),
        (everyone(ok(y=NAN), java=CRASH), [entry("java", "crash")], "not-run"),
        ({"java": ok(y=2, z=NAN)}, [JAVA_Y], "not-run"),
        ({"java": ok(y=NAN)}, [entry("java", values={"y": NAN})], "not-run"),
        (everyone(ok(y=1), java=ok(y=NAN)), [entry("java", values={"y": NAN})], "known"),
        ({"java": ok(y=2)}, [JAVA_Y], "known"),
        ({"java": CRASH}, [entry("java", "crash")], "known"),
    ],
)
def test_an_entry_leaves_the_guard_against_nan_on(seen, known, result):
    assert verdict(run(seen, terms=Terms(generated_inputs=True)), known=known) == result


@pytest.mark.parametrize(
    ("seen", "expect", "passed", "parity"),
    [
        ({"java": ok(y=2)}, None, False, False),
        ({"java": ok(y=2)}, expected(y=1), False, False),
        ({"java": ok(y=2, z=1)}, expected(y=1, z=1), True, False),
        ({"java": ok(y=2, z=1)}, expected(z=1, partial=True), True, False),
        ({"java": ok(y=2, z=1, w=1)}, expected(y=1, z=1, partial=True), False, False),
        ({"java": ok(y=2), "dotnet": ok(y=3)}, None, False, False),
        ({"java": ok(y=2), "dotnet": ok(y=3)}, expected(y=1), False, False),
        ({"java": [ok(y=2, z=1)] * 2}, None, False, False),
        ({"python": ok(y=1), "java": ok(y=2)}, None, False, False),
        ({"python": ok(y=1), "java": ok(y=2)}, expected(y=1), True, False),
        ({"python": ok(y=1, z=1), "java": ok(y=2, z=1)}, None, True, True),
        ({"python": error(), "java": ok(y=2)}, Expected(failure=Failure("run", "FAIL")), True, False),
    ],
)
def test_a_pass_needs_something_that_no_entry_excuses(seen, expect, passed, parity):
    judged = report(run(seen, expect=expect), known=[JAVA_Y, DOTNET_Y])
    assert (judged.counts, judged.exit_status, judged.passed, judged.parity) == ({"known": 1}, 0, passed, parity)


def test_two_bindings_that_refuse_as_expected_show_parity_beside_an_entry():
    made = run(everyone(error(), java=ok(y=2)), expect=Expected(failure=Failure("run", "FAIL")))
    assert report(made, known=[JAVA_Y]).parity


def test_an_entry_on_all_bindings_covers_a_poisoned_session_too():
    made = run(everyone(ok({"y": 2, "(poisoned) y": 2})), expect=expected(y=1, partial=True))
    assert verdict(made, known=[entry("all", departs=("y",))]) == "known"


def test_a_value_that_only_one_predicted_binding_has_was_not_compared():
    made = run({"java": ok(y=2, z=1), "dotnet": CRASH})
    assert not report(made, known=[JAVA_Y, entry("dotnet", "crash")]).passed


def test_a_binding_that_declined_leaves_the_verdict_known():
    assert verdict(run(JAVA_OFF | {"dotnet": DECLINED}), known=[JAVA_Y]) == "known"


@pytest.mark.parametrize(("again", "result"), [(2, "known"), (1, "known"), (3, "wrong")])
def test_a_second_session_may_repeat_what_was_predicted(again, result):
    seen = everyone(ok({"y": 1, "(poisoned) y": 1}), java=ok({"y": 2, "(poisoned) y": again}))
    assert verdict(run(seen), known=[JAVA_Y]) == result


@pytest.mark.parametrize(
    ("narrowing", "result"),
    [
        ({"checks": ("other", "model/?/c*")}, "known"),
        ({"checks": ("model/m/cpu",)}, "known"),
        ({"checks": ("model/m",)}, "differ"),
        ({"checks": ("model/*/cuda",)}, "differ"),
        ({"versions": ">=1.29"}, "known"),
        ({"versions": "<1.29"}, "differ"),
        ({"of_entry": {"versions": "<1.29"}}, "differ"),
        ({"of_entry": {"providers": ("cpu",), "versions": "==1.29.0"}}, "known"),
        ({"of_entry": {"providers": ("cuda",)}}, "differ"),
        ({"input_types": ("float*",)}, "known"),
        ({"input_types": ("uint16",)}, "differ"),
        ({"output_types": ("float*",)}, "differ"),
    ],
)
def test_an_entry_applies_only_where_it_says(narrowing, result):
    assert verdict(run(JAVA_OFF), known=[entry("java", values={"y": 2}, **narrowing)]) == result


def test_an_id_with_brackets_can_be_written_as_it_is():
    assert verdict(run(JAVA_OFF, id="m[1]"), known=[entry("java", values={"y": 2}, checks=("m[1]",))]) == "known"


def test_amendments_retire_and_replace_a_runs_entries():
    made = run(JAVA_OFF, known=[JAVA_Y])
    assert verdict(made) == "known"
    assert verdict(made, retire=["in-java"]) == "differ"
    assert verdict(made, known=[JAVA_FAILS]) == "wrong"


@pytest.mark.parametrize(
    ("in_python", "in_java", "result"),
    [
        ({}, {"known": [JAVA_Y]}, "known"),
        ({"known": [JAVA_Y]}, {}, "known"),
        ({"known": [JAVA_FAILS]}, {"known": [JAVA_Y]}, "known"),
        ({"known": [JAVA_Y]}, {"known": [JAVA_FAILS]}, "wrong"),
        ({"known": [JAVA_Y]}, {"retired": ["in-java"]}, "differ"),
    ],
)
def test_in_a_merge_a_runs_own_entries_come_first(in_python, in_java, result):
    assert verdict(run({"python": ok(y=1)}, **in_python), run({"java": ok(y=2)}, **in_java)) == result


@pytest.mark.parametrize(
    ("seen", "prediction", "words"),
    [
        (ok(y=2, z=1), {}, None),
        (ok(y=2, z=1), {"within": 1}, None),
        (ok(y=(2, 2), z=1), {}, None),
        (ok(y=2.5, z=1), {"within": 1}, "predicts an error within 1, but y is further off"),
        (ok(y=(2, 2), z=1), {"within": 1}, "further off"),
        (ok(y=2, z=2), {}, "does not predict that z differs too"),
        (ok(y=1, z=1), {}, "predicts a difference, but there is none"),
    ],
)
def test_an_entry_on_all_bindings(seen, prediction, words):
    made = run(everyone(seen), expect=expected(y=1, z=1))
    found = finding(made, known=[entry("all", departs=("y",), **prediction)])
    assert (found.verdict, found.known) == ("wrong" if words else "known", ["in-all"])
    assert (found.departing, (words or "made up") in found.summary) == (["python", "java", "dotnet"], True)


def test_an_entry_on_all_bindings_excuses_no_disagreement_no_failure_and_no_other_release():
    known, expect = [entry("all", departs=("y",), versions="<1.30")], expected(y=0)
    assert verdict(run(JAVA_OFF, expect=expect), known=known) == "differ"
    assert finding(run(everyone(CRASH), expect=expect), known=known).summary.endswith("expected success")
    found = finding(run(everyone(ok(y=1)), expect=expect, versions={"dotnet": "1.32.0"}), known=known)
    assert (found.verdict, found.departing) == ("wrong", ["dotnet"])


UINT16 = np.ones(1, np.uint16)
BY_INPUT = entry("java", "unsupported", input_types=("uint16",), of_entry={"symptoms": (Symptom("unsupported"),)})
BY_OUTPUT = entry("java", "crash", output_types=("none",), id="by-output")


def standard(seen, inputs=(UINT16,), output=1, **header):
    terms = Terms(standard_case=True)
    return run(everyone(ok(y=output)) | seen, terms=terms, inputs=inputs, expect=expected(y=output), **header)


@pytest.mark.parametrize(
    ("made", "result", "known"),
    [
        (standard({"java": UNSUPPORTED}), "known", ["in-java"]),
        (standard({"java": UNSUPPORTED}, inputs=(1,)), "differ", ["in-java"]),
        (standard({}), "wrong", ["in-java"]),
        (standard({"java": CRASH}), "wrong", ["in-java"]),
        (standard({"java": CRASH}, inputs=(1,), output=None), "known", ["by-output"]),
        (standard({"java": UNSUPPORTED}, output=None), "known", ["in-java"]),
        (standard(everyone(error(stage="open"))), "not-run", []),
        (standard({"java": error(stage="open")}), "differ", []),
    ],
)
def test_a_standard_case_is_excused_by_its_own_types_and_not_by_symptoms(made, result, known):
    found = finding(made, known=[BY_INPUT, BY_OUTPUT])
    assert (found.verdict, found.known) == (result, known)


def test_an_entry_by_id_holds_beside_entries_by_type():
    by_id = entry("java", values={"y": 2}, id="by-id")
    assert verdict(standard({"java": UNSUPPORTED}), known=[BY_INPUT, by_id]) == "wrong"
    assert verdict(standard({"java": error()}), known=[BY_INPUT, JAVA_FAILS]) == "known"


def with_symptom(binding="java", outcome="ok", **symptom):
    return entry(binding, "crash", checks=("other",), of_entry={"symptoms": (Symptom(outcome, **symptom),)})


def test_symptoms_still_excuse_the_standard_cases_of_format_1():
    known = [with_symptom(outcome="error"), replace(with_symptom(), id="on-success")]
    assert finding(standard({"java": error()}, known=known, format=1)).departing == ["java"]
    assert verdict(standard({"java": error()}, known=known, format=1)) == "known"
    assert verdict(standard({"java": error()}, known=known)) == "differ"
    assert verdict(standard({"java": error()}, format=1), known=known) == "differ"
    assert verdict(standard({"java": ok(y=2)}, known=known, format=1)) == "differ"
    assert verdict(standard({}, known=known, format=1)) == "match"
    assert verdict(run(everyone(ok(y=1), java=error()), known=known, format=1)) == "differ"


EMOJI, NUL, PLAIN = strings("a", "\U0001f600"), strings("a\0"), strings("café")


@pytest.mark.parametrize(
    ("known", "made", "explained"),
    [
        (with_symptom(outcome="error", fragment="failed"), run(everyone(ok(y=1), java=error())), True),
        (with_symptom(outcome="error", fragment="other"), run(everyone(ok(y=1), java=error())), False),
        (with_symptom(outcome="crash"), run(everyone(ok(y=1), java=error())), False),
        (with_symptom("dotnet"), run(JAVA_OFF), False),
        (replace(with_symptom(), versions="<1.29"), run(JAVA_OFF), False),
        (with_symptom(trait="emoji-or-nul-input"), run(JAVA_OFF, inputs=(1, EMOJI)), True),
        (with_symptom(trait="emoji-or-nul-input"), run(JAVA_OFF, inputs=([NUL],)), True),
        (with_symptom(trait="emoji-or-nul-input"), run(JAVA_OFF, inputs=(0, PLAIN)), False),
        (with_symptom(trait="emoji-or-nul-output"), run(everyone(ok(y=EMOJI), java=ok(y=PLAIN))), True),
        (with_symptom(trait="emoji-or-nul-output"), run(everyone(ok(y=1, z=NUL), java=ok(y=2, z=NUL))), False),
        (with_symptom(outcome="crash", trait="empty-optional-output"), run(everyone(ok(y=None), java=CRASH)), True),
        (with_symptom(outcome="crash", trait="empty-optional-output"), run(everyone(ok(y=1), java=CRASH)), False),
    ],
)
def test_symptoms_explain_a_difference_and_do_not_excuse_it(known, made, explained):
    found = finding(made, known=[known])
    assert (found.verdict, found.explanation) == ("differ", "It was made up." if explained else "")


def test_an_output_that_an_entry_leaves_uncompared_is_named():
    pair = {"python": ok(y=1, z=1), "java": ok(y=2, z=1)}
    note = "the known difference leaves no two bindings to compare y in"
    assert finding(run(pair), known=[JAVA_Y]).not_compared == [note]
    assert finding(run(pair | {"dotnet": ok(y=1, z=1)}), known=[JAVA_Y]).not_compared == []


def test_what_an_entry_predicts_may_differ_from_the_expected_output_alone():
    found = finding(run(everyone(ok(y=2)), expect=expected(y=1)), known=[JAVA_Y])
    assert (found.verdict, found.departing, found.known) == ("wrong", ["python", "dotnet"], [])


def test_an_entry_on_a_partly_expected_output_can_be_needless():
    made = run({"java": ok(y=2, z=1)}, expect=expected(y=2, partial=True))
    assert finding(made, known=[JAVA_Y]).summary.endswith("there is none")


def test_a_check_that_was_not_run_blames_no_binding():
    made = run(everyone(ok(y=NAN), java=ok(y=2)), terms=Terms(generated_inputs=True))
    assert finding(made, known=[JAVA_Y]).departing == []


def test_a_symptom_of_format_1_can_have_a_trait():
    known = [with_symptom(outcome="crash", trait="empty-optional-output")]
    assert verdict(standard({"java": CRASH}, output=None, known=known, format=1)) == "known"
    assert verdict(standard({"java": CRASH}, known=known, format=1)) == "differ"


def test_an_output_that_may_be_any_distance_from_the_expected_one_was_not_held_to_it():
    made = run({"java": ok(y=2)}, expect=expected(y=1))
    judged = report(made, known=[entry("all", departs=("y",))])
    note = "the known difference lets y be any distance from the expected output"
    assert (judged.passed, judged.checks[0].not_compared) == (False, [note])
    judged = report(made, known=[entry("all", departs=("y",), within=1)])
    assert (judged.passed, judged.checks[0].not_compared) == (True, [])


def test_the_values_of_an_entry_on_all_bindings_must_come_true():
    known = [entry("all", departs=("y",), values={"y": 2})]
    assert verdict(run(everyone(ok(y=2)), expect=expected(y=1)), known=known) == "known"
    found = finding(run(everyone(ok(y=3)), expect=expected(y=1)), known=known)
    assert (found.verdict, found.known) == ("wrong", ["in-all"])
    assert "[2.0]" in found.summary
    assert "[3.0]" in found.summary

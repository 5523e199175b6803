"""Each rule and each verdict, on made-up observations."""

import numpy as np
import pytest
from msgspec.structs import replace

from ort_parity.core.check import OptionCase, Placement, Terms
from ort_parity.core.expectations import ANY_CODE, Expected, Failure, Tolerances
from ort_parity.core.observation import PlacedNode
from ort_parity.core.values.data import Fact
from support.made_up import (
    CRASH,
    DECLINED,
    OTHER_CPU,
    UNSUPPORTED,
    atol,
    entry,
    error,
    everyone,
    expected,
    finding,
    ok,
    report,
    run,
    timed,
    verdict,
)

NAN = float("nan")
GENERATED = Terms(generated_inputs=True)
STANDARD = Terms(standard_case=True)
REFUSAL = Expected(failure=Failure("open", "FAIL", "no such op"))


def outcome(seen, **keywords):
    found = finding(run(seen, **keywords))
    return found.verdict, found.departing


@pytest.mark.parametrize(
    ("seen", "result"),
    [
        (everyone(ok(y=1)), ("match", [])),
        ({"python": ok(y=1), "java": ok(y=1)}, ("match", [])),
        ({"java": ok(y=1)}, ("recorded", [])),
        ({"java": [ok(y=1), ok(y=1)]}, ("recorded", [])),
        (everyone(ok(y=1), python=ok(y=2)), ("differ", ["python"])),
        (everyone(ok(y=1), java=ok(y=1, z=1)), ("differ", ["java"])),
        (everyone(ok(y=1), dotnet=CRASH), ("differ", ["dotnet"])),
        (everyone(CRASH, dotnet=ok(y=1)), ("differ", ["python", "java"])),
        ({"python": ok(y=1), "java": ok(y=2), "dotnet": ok(y=3)}, ("differ", ["java", "dotnet"])),
        (everyone(ok(y=1), python=[ok(y=2)] * 3), ("differ", ["python"])),
        (everyone(error(), java=error("EP_FAIL")), ("differ", ["java"])),
        (everyone(error(), java=error(stage="open")), ("differ", ["java"])),
        (everyone(error(y=1), java=error(y=2)), ("differ", ["java"])),
        (everyone(error()), ("wrong", ["python", "java", "dotnet"])),
        ({"java": UNSUPPORTED}, ("wrong", ["java"])),
        (everyone(ok(y=1), java=[ok(y=1), ok(y=2)]), ("unstable", ["java"])),
        (everyone(ok(y=1), java=[ok(y=1), ok(y=1), CRASH]), ("unstable", ["java"])),
        (everyone(ok(y=1), java=[error(), CRASH]), ("unstable", ["java"])),
        (everyone([ok(y=1), ok(y=2)]), ("unstable", ["python", "java", "dotnet"])),
        (everyone(ok(y=1), java=DECLINED), ("not-run", [])),
        (everyone(ok(y=1), java=[DECLINED, ok(y=1)]), ("match", [])),
        (everyone(ok(y=1), java=DECLINED, dotnet=ok(y=2)), ("differ", ["dotnet"])),
        (everyone(DECLINED), ("not-run", [])),
        (everyone(ok()), ("not-run", [])),
    ],
)
def test_with_nothing_expected(seen, result):
    assert outcome(seen) == result


@pytest.mark.parametrize(
    ("seen", "expect", "result"),
    [
        (everyone(ok(y=1)), expected(y=1), ("match", [])),
        (everyone(ok()), expected(), ("match", [])),
        ({"java": ok(y=1)}, expected(y=1), ("match", [])),
        ({"java": ok(y=1)}, expected(y=1.00001), ("match", [])),
        ({"java": ok(y=1)}, expected(y=1.00001, exact=True), ("wrong", ["java"])),
        (everyone(ok(y=2)), expected(y=1), ("wrong", ["python", "java", "dotnet"])),
        (everyone(ok(y=2), dotnet=ok(y=1)), expected(y=1), ("differ", ["python", "java"])),
        (everyone(ok(y=1, z=5)), expected(y=1), ("wrong", ["python", "java", "dotnet"])),
        (everyone(ok(y=1, z=5)), expected(y=1, partial=True), ("match", [])),
        (everyone(ok(z=5)), expected(y=1, partial=True), ("wrong", ["python", "java", "dotnet"])),
        (everyone(ok(y=1, z=5), java=ok(y=1, z=6)), expected(y=1, partial=True), ("differ", ["java"])),
        (everyone(error("FAIL", "open", "it has no such op")), REFUSAL, ("match", [])),
        (everyone(error("FAIL", "run", "no such op")), REFUSAL, ("wrong", ["python", "java", "dotnet"])),
        ({"java": error("EP_FAIL", "open", "no such op")}, REFUSAL, ("wrong", ["java"])),
        ({"java": replace(error("FAIL", "open", "no such op"), outcome="crash")}, REFUSAL, ("wrong", ["java"])),
        ({"java": ok()}, REFUSAL, ("wrong", ["java"])),
        (everyone(error("FAIL", "open", "no such op"), python=error("FAIL", "open")), REFUSAL, ("differ", ["python"])),
        ({"java": error("EP_FAIL")}, Expected(failure=Failure("run", ANY_CODE)), ("match", [])),
        ({"java": error(None)}, Expected(failure=Failure("run", ANY_CODE)), ("wrong", ["java"])),
    ],
)
def test_against_what_was_expected(seen, expect, result):
    assert outcome(seen, expect=expect) == result


def test_rtol_is_taken_of_the_expected_value_and_the_expected_outputs_bring_their_own():
    half = Terms(tolerances=Tolerances({"": 0}, {"": 0.5}))
    assert outcome({"java": ok(y=1)}, expect=expected(y=2), terms=half)[0] == "match"
    assert outcome({"java": ok(y=2)}, expect=expected(y=1), terms=half)[0] == "wrong"
    assert outcome({"python": ok(y=2), "java": ok(y=1)}, terms=half)[0] == "differ"
    loose = replace(expected(y=2), tolerances=atol(1))
    assert outcome({"java": ok(y=1)}, expect=loose)[0] == "match"
    assert verdict(run({"java": ok(y=1)}, expect=loose), tolerances=atol(0.5)) == "wrong"


def test_outputs_with_no_expected_value_are_named_and_are_no_match_alone():
    partly = expected(y=1, partial=True)
    together, alone = (report(run(seen, expect=partly)) for seen in (everyone(ok(y=1, z=5)), {"java": ok(y=1, z=5)}))
    assert together.checks[0].summary.endswith("and with the expected y; there is no expected value for z")
    assert "In model/m/cpu, there is no expected value for z." in together.not_checked
    assert (alone.checks[0].verdict, alone.passed, alone.exit_status) == ("recorded", False, 0)


def test_inner_and_poisoned_values_need_no_expected_value():
    poisoned = ok({"y": 1, "(poisoned) y": 1})
    assert outcome({"java": poisoned}, expect=expected(y=1, partial=True))[0] == "match"
    exposed, both = ok({"(unexposed) y": 1, "inner": 3, "y": 1}), expected({"(unexposed) y": 1, "y": 1}, partial=True)
    assert outcome({"java": exposed}, expect=both, terms=Terms(producers={"inner": "a", "y": "b"}))[0] == "match"


def test_one_binding_within_tolerance_of_two_that_are_not_of_each_other_hides_nothing():
    seen = {"python": ok(y=1), "java": ok(y=0), "dotnet": ok(y=2)}
    assert outcome(seen, terms=Terms(tolerances=atol(1))) == ("differ", ["dotnet"])


def test_a_rerun_is_held_to_the_other_bindings_too():
    seen = {"python": ok(y=0), "java": [ok(y=1), ok(y=2)]}
    assert outcome(seen, terms=Terms(tolerances=atol(1))) == ("differ", ["java"])


@pytest.mark.parametrize(
    ("seen", "result"),
    [
        (everyone(ok(y=NAN, z=np.zeros((0, 2), np.int64))), ("not-run", True)),
        (everyone(ok(y=[np.full(2, NAN)], z=None)), ("not-run", True)),
        ({"java": ok(y=NAN)}, ("not-run", True)),
        (everyone(error()), ("not-run", True)),
        (everyone(ok(y=(NAN, 1))), ("match", False)),
        (everyone(ok(y=NAN, z=np.zeros(1, np.int64))), ("not-run", True)),
        (everyone(ok(y=NAN, z=np.ones(1, np.int64))), ("not-run", True)),
        (everyone(ok(y=NAN, z=np.ones(1, np.float32))), ("match", False)),
        (everyone(ok({"y": NAN, "(poisoned) y": 1})), ("not-run", True)),
        (everyone(error(stage="open")), ("wrong", False)),
        (everyone(error(y=1)), ("wrong", False)),
        (everyone(CRASH), ("wrong", False)),
        (everyone(error(), java=ok(y=1)), ("differ", False)),
    ],
)
def test_generated_inputs_must_have_done_something(seen, result):
    judged = report(run(seen, terms=GENERATED))
    assert (judged.checks[0].verdict, judged.checks[0].inputs_at_fault) == result
    assert (judged.exit_status == 2, bool(judged.gaps)) == (result[1], result[1])


def test_an_exposed_tensor_does_not_make_up_for_outputs_that_are_nan():
    terms = replace(GENERATED, producers={"shape": "a", "y": "b"})
    assert outcome(everyone(ok({"(unexposed) y": NAN, "shape": 3, "y": NAN})), terms=terms)[0] == "not-run"
    assert outcome(everyone(ok({"(unexposed) y": 1, "shape": NAN, "y": NAN})), terms=terms)[0] == "match"


def test_a_run_that_loaded_the_same_inputs_changes_neither_guard():
    assert verdict(run({"python": ok(y=NAN)}, terms=GENERATED), run({"java": ok(y=NAN)})) == "not-run"
    assert verdict(run({"python": error()}, terms=GENERATED), run({"java": error()})) == "wrong"


@pytest.mark.parametrize(
    ("seen", "result"),
    [
        (everyone(error()), "not-run"),
        (everyone(error(None)), "wrong"),
        (everyone(replace(CRASH, code="FAIL")), "wrong"),
        (everyone(error(), java=ok(y=1)), "differ"),
    ],
)
def test_a_standard_case_that_onnx_runtime_refuses_is_not_run(seen, result):
    assert outcome(seen, terms=STANDARD, expect=expected(y=1))[0] == result


@pytest.mark.parametrize(
    ("keywords", "seen", "summary"),
    [
        ({}, everyone(DECLINED), "it needs a later release"),
        ({}, everyone(ok(y=1), java=DECLINED), "it needs a later release"),
        ({}, everyone(ok()), "there was no output to compare"),
        ({"bindings": ["python", "java"]}, {"python": ok(y=1)}, "there is no observation from java"),
        ({"terms": GENERATED}, {"java": error()}, "java rejected the generated inputs: it failed"),
        (
            {"terms": GENERATED},
            {"java": ok(y=NAN)},
            "no output that depends on an input showed anything: the output y stayed NaN",
        ),
        (
            {"terms": STANDARD},
            {"java": error(message="No Op registered")},
            "ONNX Runtime refuses it: it does not know this op",
        ),
    ],
)
def test_why_a_check_was_not_run(keywords, seen, summary):
    found = finding(run(seen, **keywords))
    assert (found.verdict, found.summary) == ("not-run", summary)


ON_GPU = Terms("cuda", "gpu", Placement("cuda", ("Custom",)))
CUDA_NODE, CPU_NODE = PlacedNode("a", "Relu", "cuda"), PlacedNode("b", "Shape", "cpu")


def placed(*nodes):
    return replace(ok(y=1), placement=nodes)


@pytest.mark.parametrize(
    ("seen", "result", "words"),
    [
        (everyone(placed(CUDA_NODE, CPU_NODE)), "match", "1 node on cuda; left on the CPU: b"),
        (everyone(placed(PlacedNode("c", "Custom", "cuda"))), "match", "1 node on cuda"),
        (everyone(placed(CPU_NODE)), "wrong", "cuda took no node"),
        (everyone(placed(PlacedNode("m", "MemcpyToHost", "cuda"))), "wrong", "cuda took no node"),
        (everyone(placed(CUDA_NODE, PlacedNode("c", "Custom", "cpu"))), "wrong", "--allow-cpu Custom"),
        (everyone(ok(y=1)), "wrong", "no profile"),
        (everyone(placed(CUDA_NODE), java=placed(CUDA_NODE, CPU_NODE)), "differ", "java placed nodes unlike"),
        ({"java": [placed(CUDA_NODE), placed(CUDA_NODE, CPU_NODE)]}, "unstable", "b on cpu in place of nothing"),
    ],
)
def test_placement(seen, result, words):
    found = finding(run(seen, terms=ON_GPU))
    assert (found.verdict, words in found.summary) == (result, True), found.summary


def test_one_runs_allow_cpu_does_not_loosen_anothers():
    seen, allowing = placed(CUDA_NODE, PlacedNode("c", "Custom", "cpu")), replace(ON_GPU, placement=Placement("cuda"))
    assert verdict(run({"python": seen}, terms=allowing), run({"java": seen}, terms=allowing)) == "match"
    assert verdict(run({"python": seen}, terms=allowing), run({"java": seen}, terms=ON_GPU)) == "wrong"


def test_a_gpu_is_compared_within_tolerance():
    assert outcome(everyone(ok(y=1), java=ok(y=1.00001)), terms=Terms("cuda", "gpu"))[0] == "match"


def option_run(key, answers, platform="gpu", asked="True", aspect="given", **keywords):
    """`answers` are by binding. None is for one that gave nothing back."""
    terms = Terms("cuda", platform, options=(OptionCase("cuda", key, asked, aspect),))
    seen = {
        binding: replace(ok(cuda=Fact("accepted")), read_back={} if answer is None else {f"cuda:{key}": answer})
        for binding, answer in answers.items()
    }
    return run(seen, terms=terms, **keywords)


@pytest.mark.parametrize(
    ("answers", "platform", "result"),
    [
        ({"python": "1", "java": None, "dotnet": "1"}, "gpu", ("match", [])),
        ({"python": None, "java": None, "dotnet": "1"}, "stubs", ("match", [])),
        ({"python": "1", "java": None, "dotnet": "0"}, "gpu", ("differ", ["dotnet"])),
        ({"python": "1", "java": None, "dotnet": None}, "gpu", ("differ", ["dotnet"])),
        ({"python": None, "java": None, "dotnet": None}, "stubs", ("differ", ["dotnet"])),
        ({"python": None, "java": None, "dotnet": "1"}, "gpu", ("differ", ["python"])),
        ({"python": "2", "java": None, "dotnet": "0"}, "gpu", ("differ", ["python", "dotnet"])),
        ({"python": "0", "java": None, "dotnet": "0"}, "gpu", ("wrong", ["python", "dotnet"])),
    ],
)
def test_an_option_must_be_read_back_as_it_was_given(answers, platform, result):
    found = finding(option_run("gpu_external_alloc", answers, platform))
    assert (found.verdict, found.departing, found.not_compared) == (*result, [])


@pytest.mark.parametrize(
    ("key", "answers", "silent"),
    [
        ("enable_cuda_graph", {"python": "1", "dotnet": None}, "dotnet"),
        ("use_tf32", {"java": None, "python": None}, "python and java"),
    ],
)
def test_an_option_that_cannot_be_read_back_is_named(key, answers, silent):
    found = finding(option_run(key, answers, "stubs"))
    assert found.verdict == "match"
    assert found.not_compared == [f"{key} is not read back by {silent}, so nothing shows that it was kept there"]


def test_only_the_users_own_options_are_held_to_their_read_back():
    assert verdict(option_run("use_tf32", {"java": None, "dotnet": None}, aspect="accepted")) == "match"


def test_a_binding_that_failed_dropped_no_option():
    terms = Terms("cuda", "gpu", options=(OptionCase("cuda", "use_tf32", "1", "given"),))
    assert verdict(run({"dotnet": error("FAIL", "open", "no such op")}, terms=terms, expect=REFUSAL)) == "match"


@pytest.mark.parametrize(
    ("answer", "values", "result"),
    [
        (None, {"cuda:use_tf32": "missing"}, "known"),
        ("0", {"cuda:use_tf32": "0"}, "known"),
        ("0", {"cuda:use_tf32": "missing"}, "wrong"),
        ("1", {"cuda:use_tf32": "1"}, "wrong"),
    ],
)
def test_an_entry_can_predict_a_dropped_option(answer, values, result):
    made = option_run("use_tf32", {"python": "1", "dotnet": answer})
    assert verdict(made, known=[entry("dotnet", values=values)]) == result


def test_an_entry_on_a_value_excuses_no_dropped_option():
    terms = Terms("cuda", "gpu", options=(OptionCase("cuda", "use_tf32", "1", "given"),))
    made = run({"java": ok(y=1), "dotnet": ok(y=2)}, terms=terms)
    assert verdict(made, known=[entry("dotnet", values={"y": 2})]) == "differ"


@pytest.mark.parametrize(
    ("leaking", "result"), [([], "match"), (["java"], "differ"), (["python", "java", "dotnet"], "wrong")]
)
def test_leaks(leaking, result):
    found = finding(run(everyone(timed(ok(y=1))) | dict.fromkeys(leaking, timed(ok(y=1), leak=1000))))
    assert (found.verdict, found.departing, found.leaks) == (result, leaking, dict.fromkeys(leaking, 1000))


def test_a_leak_is_reported_beside_a_difference():
    found = finding(run({"python": timed(ok(y=1), leak=1000), "java": timed(ok(y=2))}, machine=OTHER_CPU))
    assert (found.departing, found.leaks) == (["java"], {"python": 1000})


def test_a_wrong_value_among_partly_expected_ones_is_shown_beside_the_expected_one():
    found = finding(run({"java": ok(y=2, z=5)}, expect=expected(y=1, partial=True)))
    assert (found.verdict, found.differences[0].samples[0].values) == ("wrong", {"java": "2.0", "expected": "1.0"})


def test_a_poisoned_session_is_held_to_the_expected_output():
    found = finding(run({"java": ok({"y": 1, "(poisoned) y": 77})}, expect=expected(y=1, partial=True)))
    assert (found.verdict, "leaves part of its output unwritten" in found.summary) == ("wrong", True)


def test_a_failed_allocation_is_the_machines_only_where_every_binding_meets_it():
    refused = error(message="std::bad_alloc")
    judged = report(run(everyone(refused)))
    assert (judged.checks[0].summary, judged.exit_status) == ("python, java and dotnet ran out of memory", 3)
    assert judged.gaps == ["There is not enough memory for model/m/cpu. Free some, or use smaller inputs."]
    assert outcome(everyone(ok(y=1), java=refused)) == ("differ", ["java"])
    assert outcome(everyone(replace(refused, outcome="crash")))[0] == "wrong"
    assert outcome(everyone(refused), expect=Expected(failure=Failure("run", "FAIL")))[0] == "match"


def test_a_locale_that_the_machine_lacks_is_no_difference():
    refused = error(stage="open", message="Failed to construct locale with name:en_US.UTF-8:not valid")
    judged = report(run(everyone(refused)))
    assert (judged.checks[0].verdict, judged.exit_status) == ("not-run", 3)
    assert judged.gaps == [
        "model/m/cpu needs the locale en_US.UTF-8, which this machine lacks and ort-parity cannot provide. "
        "Install it, or have the model name it as Linux does, such as en_US.UTF-8."
    ]
    assert outcome(everyone(ok(y=1), java=refused)) == ("differ", ["java"])
    assert outcome(everyone(replace(refused, outcome="crash")))[0] == "wrong"
    assert not report(run(everyone(refused), terms=Terms(standard_case=True))).gaps

"""`diff` of two made-up runs."""

import pytest
from msgspec.structs import replace

from ort_parity.core.check import OptionCase, Placement, Terms
from ort_parity.core.expectations import Expected, Failure
from ort_parity.core.observation import PlacedNode
from ort_parity.errors import InputError
from ort_parity.store.records import ExitFault, Runtime
from support.made_up import (
    CRASH,
    DECLINED,
    MACHINE,
    OTHER_CPU,
    MadeUpCheck,
    atol,
    diff,
    entry,
    error,
    everyone,
    expected,
    ok,
    run,
    run_of,
    timed,
    values_of,
)

NEW, MOVED, STOPPED = "New differences", "Outputs that moved beyond tolerance", "No longer run"
DRIFTED, STILL, ERRORS = "Outputs that moved within tolerance", "Differences in both runs", "Errors that changed"
SETUP, SLOWER = "What changed in the setup", "Over 2 times slower"
REPAIRED, LESS = "Moved to what the old run held to be right", "No longer failing, but not held to the same terms"
SOUND, OFF = everyone(ok(y=1)), everyone(ok(y=1), java=ok(y=2))
HANG = replace(CRASH, outcome="timeout")


def result(old, new, **keywords):
    found = diff(old, new, **keywords)
    return found.exit_status, [heading for heading in found.sections if heading != SETUP]


def upgrade(old, new, **keywords):
    return result(run(old, **keywords), run(new, version="1.32.0", **keywords))


def java(seen):
    return everyone(ok(y=1), java=seen)


@pytest.mark.parametrize(
    ("old", "new", "status", "headings"),
    [
        (SOUND, SOUND, 0, []),
        (SOUND, OFF, 1, [NEW]),
        (SOUND, java(error(stage="open")), 1, [NEW]),
        (SOUND, everyone(error(stage="open")), 1, [NEW]),
        (SOUND, everyone(ok(y=2)), 1, [MOVED]),
        (SOUND, everyone(ok(y=1, z=1)), 1, [MOVED]),
        (SOUND, everyone(ok(y=1.00001)), 0, [DRIFTED]),
        (OFF, OFF, 0, [STILL]),
        (OFF, SOUND, 0, ["Fixed"]),
        (java(CRASH), SOUND, 0, ["Fixed"]),
        (everyone(CRASH), SOUND, 0, ["Fixed"]),
        (OFF, everyone(ok(y=1000)), 1, [MOVED]),
        (OFF, everyone(ok(y=2)), 1, [MOVED]),
        (OFF, java(ok(y=3)), 1, [MOVED]),
        (OFF, java(CRASH), 1, [NEW]),
        (OFF, OFF | {"dotnet": ok(y=3)}, 1, [NEW]),
        (java(CRASH), OFF, 1, [MOVED]),
        (java(error()), java(CRASH), 1, [MOVED]),
        (java(error()), java(HANG), 1, [MOVED]),
        (everyone(error()), everyone(error()), 3, [STILL]),
        (everyone(error(y=1)), everyone(error(y=1)), 0, [STILL]),
        (everyone(error(y=1)), everyone(ok(y=1000, z=1)), 1, [MOVED]),
        (everyone(error(y=1)), everyone(ok(y=1, z=1)), 0, ["Fixed"]),
        (java(error(y=1)), java(error("EP_FAIL", y=1000)), 1, [MOVED]),
        (java(HANG), java(CRASH), 0, [STILL, ERRORS]),
        (java(CRASH), java(error()), 0, [STILL, ERRORS]),
        (java(error(y=1)), java(error(y=2)), 1, [MOVED]),
        (OFF, everyone(DECLINED), 1, [STOPPED]),
        (OFF, java(DECLINED), 1, [STOPPED]),
        (SOUND, everyone(ok()), 1, [STOPPED]),
        (java(DECLINED), SOUND, 0, ["Now run"]),
        (everyone(DECLINED), OFF, 1, [NEW]),
        (everyone(DECLINED), everyone(DECLINED), 3, ["Not compared"]),
        (everyone(DECLINED), SOUND, 3, ["Now run"]),
        (java(DECLINED), java(DECLINED), 3, ["Not compared"]),
        ({"java": ok(y=1)}, {"java": ok(y=1)}, 0, []),
        ({"java": ok(y=1)}, {"java": ok(y=2)}, 1, [MOVED]),
        ({"java": ok(y=1)}, {"python": ok(y=1)}, 3, []),
        ({"java": ok(y=1)}, SOUND, 0, []),
        (OFF, {"java": ok(y=2), "dotnet": ok(y=1)}, 1, [NEW]),
        (OFF, {"python": ok(y=1), "dotnet": ok(y=1)}, 0, [LESS]),
        (java([ok(y=1), ok(y=2)]), java([ok(y=2), ok(y=1)]), 0, [STILL]),
        (java([ok(y=1), ok(y=2)]), java([ok(y=1), ok(y=3)]), 1, [MOVED]),
        (java([ok(y=1), ok(y=2)]), SOUND, 0, ["Fixed"]),
        ({"java": [ok(y=1), ok(y=2)]}, {"java": ok(y=1)}, 1, [MOVED]),
        (everyone(timed(ok(y=1))), everyone(timed(ok(y=1)), java=timed(ok(y=1), leak=1000)), 1, [NEW, "Times"]),
    ],
)
def test_what_is_a_regression(old, new, status, headings):
    assert upgrade(old, new) == (status, headings)


def test_bindings_that_now_agree_on_a_third_value_are_not_fixed():
    found = diff(run({"python": ok(y=1), "java": ok(y=0)}), run({"python": ok(y=1000), "java": ok(y=1000)}))
    (line,) = found.sections[MOVED]
    assert ("old 1.0, new 1000.0" in line, "old 0.0, new 1000.0" in line) == (True, True)
    assert found.answer == "Not safe: 1 regression on 1.29.0, over 1 check in both."


def test_a_repair_of_one_output_excuses_no_move_of_another():
    old = everyone(ok(y=1, z=1), java=ok(y=2, z=5))
    assert upgrade(old, everyone(ok(y=1, z=1), java=ok(y=1, z=6))) == (1, [MOVED])
    assert upgrade(old, everyone(ok(y=1, z=1), java=ok(y=1, z=5))) == (0, [REPAIRED, STILL])


def test_a_move_to_the_expected_output_is_a_repair_but_not_to_a_new_one():
    old = run(everyone(ok(y=2)), expect=expected(y=1))
    assert result(old, run(SOUND, expect=expected(y=1))) == (0, ["Fixed"])
    assert result(old, run(everyone(ok(y=3)), expect=expected(y=3))) == (1, [MOVED])
    assert result(old, run(SOUND, expect=expected(y=2))) == (1, [MOVED])


def test_a_repair_is_listed_though_a_binding_is_missing_from_the_new_run():
    old, new = run(everyone(ok(y=2)), expect=expected(y=1)), run({"java": ok(y=1)}, expect=expected(y=1))
    (line,) = diff(old, new).sections[REPAIRED]
    assert line.endswith("old 2.0, new 1.0")


def test_times_that_were_not_judged_are_in_the_answer_with_their_cause():
    old, new = run({"java": timed(ok(y=1))}), {"java": timed(ok(y=1), 29)}
    found = diff(old, run(new, machine=replace(MACHINE, cores=1)))
    assert found.answer.endswith("The times of 1 check were not judged.")
    assert found.sections["Times"][0].endswith("the threads that can run at once went from 4 to 1")
    assert found.sections[SETUP] == ["the usable cores: 4 to 1, in model/m/cpu"]
    assert diff(old, run(new, machine=OTHER_CPU)).sections["Times"][0].endswith("the CPU or the GPU changed")


def test_an_expected_refusal_that_stops_is_a_regression():
    old = run(everyone(error()), expect=Expected(failure=Failure("run", "FAIL")))
    assert result(old, run(SOUND, expect=expected(y=1))) == (1, [MOVED])


def test_known_differences():
    known = [entry("java", values={"y": 2}, versions=">1.29"), entry("dotnet", values={"y": 3})]
    dotnet_off = {"dotnet": ok(y=3)}
    assert upgrade(SOUND | dotnet_off, OFF | dotnet_off, known=known) == (1, [NEW])
    assert upgrade(SOUND | dotnet_off, SOUND | dotnet_off, known=known[1:]) == (0, [])
    assert upgrade(OFF | dotnet_off, OFF | dotnet_off, known=known) == (0, [LESS])
    assert upgrade({"python": ok(y=1)}, OFF | dotnet_off, known=known) == (0, [])
    assert result(run(OFF, known=[entry("java", values={"y": 2})]), run(SOUND)) == (0, ["Fixed"])
    assert result(run(OFF), run(OFF, version="1.32.0"), known=known[:1]) == (0, [LESS])


def test_a_case_that_a_later_release_first_runs_is_no_regression():
    keywords = {"terms": Terms(standard_case=True), "expect": expected(y=1)}
    lagging, shared = [entry("java", "crash", versions=">1.29")], [entry("all", departs=("y",))]
    assert upgrade(everyone(error()), java(CRASH), known=lagging, **keywords) == (1, [MOVED])
    lagging = [entry("java", "error", code="EP_FAIL", versions=">1.29")]
    assert upgrade(everyone(error()), java(error("EP_FAIL")), known=lagging, **keywords) == (0, ["Now run"])
    assert upgrade(everyone(error()), everyone(ok(y=2)), known=shared, **keywords) == (0, ["Now run"])


def test_a_binding_that_no_longer_loads_is_one_regression():
    new = run({"python": ok(y=1), "dotnet": ok(y=1)}, bindings=["python", "java", "dotnet"])
    assert diff(run(OFF), new).sections == {
        STOPPED: ["model/m/cpu in java (differ to not-run): there is no observation from java"]
    }
    new.header.runtimes[1] = Runtime("java", problem="No JDK.")
    found = diff(run(OFF), new)
    assert (found.exit_status, found.sections) == (1, {STOPPED: ["model/m/cpu in java: java could not be set up"]})
    assert found.answer.startswith("Not safe: 1 regression ")


def test_a_binding_that_only_one_run_has_is_named():
    assert diff(run(SOUND), run({"java": ok(y=1)})).answer.endswith("only one run has it: dotnet and python.")
    assert diff(run({"java": ok(y=1)}), run(SOUND)).answer.endswith("only one run has it: dotnet and python.")


def test_checks_added_and_gone():
    old = run_of(MadeUpCheck(SOUND, "kept"), MadeUpCheck(OFF, "gone"), MadeUpCheck(SOUND, "broken"))
    checks = {"kept": SOUND, "added": SOUND, "added-off": OFF, "broken": OFF}
    found = diff(
        old, run_of(*(MadeUpCheck(seen, id) for id, seen in checks.items()), exit_faults=[ExitFault("java", CRASH)])
    )
    assert (found.sections["Checks added"], found.sections["Checks gone"]) == (["added", "added-off"], ["gone"])
    assert found.answer.startswith("Not safe: 3 regressions")
    assert found.answer.endswith("1 check of the old run could not be compared.")


def test_only_a_new_failure_at_exit_is_a_regression():
    failing = {"exit_faults": [ExitFault("java", CRASH)]}
    assert result(run(SOUND), run(SOUND, **failing)) == (1, [NEW])
    assert result(run(SOUND, **failing), run(SOUND, **failing)) == (0, [])


@pytest.mark.parametrize(
    ("keywords", "status", "lead"),
    [
        ({"seal": None}, 3, "Cannot tell (on 1.29.0, over"),
        ({"inputs": (2,)}, 2, "Cannot tell: the inputs differ"),
        ({"inputs": (1, 1)}, 0, "No regression"),
    ],
)
def test_what_cannot_be_told_on_either_side(keywords, status, lead):
    for found in (diff(run(SOUND, **keywords), run(SOUND)), diff(run(SOUND), run(SOUND, **keywords))):
        assert (found.exit_status, found.answer.startswith(lead)) == (status, True), found.answer


def test_other_inputs_hide_no_new_difference_and_fix_nothing():
    assert result(run(SOUND), run(OFF, inputs=(2,))) == (1, [NEW, "Not comparable: the inputs differ"])
    assert result(run(OFF), run(SOUND, inputs=(2,))) == (2, ["Not comparable: the inputs differ", LESS])
    assert result(run({"python": ok(y=1)}), run({"java": ok(y=1)}, inputs=(2,)))[0] == 3


def test_outputs_that_are_all_nan_show_nothing():
    keywords = {"terms": Terms(generated_inputs=True)}
    assert upgrade(everyone(ok(y=float("nan"))), everyone(ok(y=float("nan"))), **keywords)[0] == 2


def test_the_same_work_must_give_the_same_bits():
    nearly, another_model = everyone(ok(y=1.00001)), ({"step": "OpenSession", "model": "other-key"},)
    assert result(run(SOUND), run(nearly)) == (1, [MOVED])
    assert result(run(SOUND), run(nearly, machine=OTHER_CPU)) == (0, [DRIFTED])
    assert result(run(SOUND), run(nearly, steps=another_model)) == (0, [DRIFTED])


def test_both_runs_tolerances_must_be_met_unless_the_diff_states_its_own():
    loose, moved = Terms(tolerances=atol(10)), everyone(ok(y=2))
    assert result(run(SOUND), run(moved, terms=loose))[0] == 1
    assert result(run(SOUND, terms=loose), run(moved))[0] == 1
    assert result(run(SOUND, terms=loose), run(moved, terms=loose))[0] == 0
    assert diff(run(SOUND), run(moved), tolerances=atol(1)).answer.endswith("in both, with atol 1.")
    assert diff(run(SOUND), run(moved), tolerances=atol(1)).exit_status == 0
    assert result(run(OFF), run(OFF, terms=loose)) == (0, [LESS])
    with pytest.raises(InputError, match="no output 'z'"):
        diff(run(SOUND), run(SOUND), tolerances=atol(1, "z"))


@pytest.mark.parametrize(
    ("values", "terms"),
    [
        (lambda y: {"y": y, "(poisoned) y": 7}, Terms()),
        (lambda y: {"(unexposed) y": y, "inner": 7, "y": 7}, Terms(producers={"inner": "a", "y": "b"})),
    ],
)
def test_a_further_session_in_one_run_is_left_out(values, terms):
    assert result(run(SOUND), run(everyone(ok(values(1))), terms=terms)) == (0, [])
    assert result(run(everyone(ok(values(2))), terms=terms), run(SOUND)) == (1, [MOVED])


def test_inner_tensors_are_compared_where_both_runs_expose_the_same():
    def exposing(inner, name="inner"):
        return run(everyone(ok({"(unexposed) y": 1, name: inner})), terms=Terms(producers={name: "a"}))

    assert result(exposing(1), exposing(2)) == (1, [MOVED])
    assert result(exposing(1), exposing(2, "other")) == (0, [])


def test_nodes_that_are_placed_otherwise_are_listed():
    old, new = (everyone(replace(ok(y=1), placement=(PlacedNode(name, "Relu", "cuda"),))) for name in "ab")
    assert upgrade(old, new) == (0, ["Nodes placed otherwise"])


def threads(count):
    return ({"step": "SetOption", "key": "intra_op_num_threads", "value": count},)


@pytest.mark.parametrize(
    ("p50", "old", "new", "status"),
    [
        (2, {}, {}, 0),
        (2.01, {}, {}, 1),
        (0.1, {}, {}, 0),
        (29, {}, {"machine": replace(MACHINE, host="elsewhere", cores=8)}, 1),
        (29, {}, {"machine": replace(MACHINE, cpu="Another CPU")}, 0),
        (29, {}, {"machine": replace(MACHINE, gpu="A GPU")}, 0),
        (29, {}, {"machine": replace(OTHER_CPU, cpu=MACHINE.cpu)}, 0),
        (29, {}, {"machine": replace(MACHINE, cores=1)}, 0),
        (29, {"machine": replace(MACHINE, cores=1)}, {}, 0),
        (29, {}, {"steps": threads(1)}, 0),
        (29, {"steps": threads(1)}, {"steps": threads(1), "machine": replace(MACHINE, cores=1)}, 1),
    ],
)
def test_over_twice_as_slow_on_the_same_cpu_and_threads_is_a_regression(p50, old, new, status):
    before = run({"python": ok(y=1), "java": timed(ok(y=1), 0.001)}, **old)
    found = diff(before, run({"python": timed(ok(y=1)), "java": timed(ok(y=1), p50 / 1000)}, **new))
    (line,) = found.sections[SLOWER if status else "Times"]
    assert (found.exit_status, line.startswith(f"model/m/cpu in java: p50 1 ms to {p50} ms")) == (status, True), line


def test_the_setup_is_shown_with_its_old_and_new_values():
    def steps(model, library, level, tf32):
        return (
            {"step": "RegisterLibrary", "library": library},
            {"step": "SetOption", "key": "optimization_level", "value": level},
            {"step": "AddProvider", "provider": "cuda", "updates": ["a=b", {"use_tf32": tf32}, {"device_id": "0"}]},
            {"step": "OpenSession", "model": model},
            {"step": "SetOption", "key": "in_a_later_session", "value": level},
        )

    old = run(SOUND, steps=steps("m1", "l1", "all", "1"), terms=Terms(dependencies={"libdep.so": "d1"}))
    terms = Terms(dependencies={"libdep.so": "d2"}, tolerances=atol(1))
    new = run(SOUND, steps=steps("m2", "l2", "basic", "0"), terms=terms, expect=expected(y=1), version="1.32.0")
    assert [line.removesuffix(", in model/m/cpu") for line in diff(old, new).sections[SETUP]] == [
        *(f"the {binding} package: 1.29.0 to 1.32.0" for binding in SOUND),
        "the model: model (m1) to model (m2)",
        "the op library: library (l1) to library (l2)",
        "the library libdep.so: d1 to d2",
        "the session option optimization_level: all to basic",
        "the provider option cuda:use_tf32: 1 to 0",
        "the tolerance: (unset) to atol 1",
        "the expected outputs changed",
    ]
    assert SETUP not in diff(old, old).sections


def test_steps_of_an_unknown_shape_do_not_stop_a_diff():
    odd = ({"step": "SetOption", "key": 5},)
    assert result(run(SOUND, steps=odd), run(SOUND, steps=odd)) == (0, [])


def test_each_binding_is_timed_against_itself():
    old = {"python": timed(ok(y=1), 0.001), "java": timed(ok(y=1), 0.1)}
    (line,) = diff(run(old), run(old | {"python": timed(ok(y=1), 0.01)})).sections[SLOWER]
    assert line == "model/m/cpu in python: p50 1 ms to 10 ms (10.00 times)"


def test_a_repair_must_agree_with_the_expected_output_as_well_as_the_other_bindings():
    terms, expect = Terms(tolerances=atol(1)), expected(y=0)
    old = run({"python": ok(y=1), "java": ok(y=5)}, terms=terms, expect=expect)
    assert result(old, run({"python": ok(y=1), "java": ok(y=2)}, terms=terms, expect=expected(y=1)))[0] == 1


def on_gpu(*ops, options=(), never_on_cpu=("A", "B"), read_back=None):
    seen = replace(ok(y=1), placement=(*(PlacedNode(op, op, "cpu") for op in ops), PlacedNode("n", "Relu", "cuda")))
    given = tuple(OptionCase("cuda", key, "1", "given") for key in options)
    terms = Terms("cuda", "gpu", Placement("cuda", never_on_cpu), given)
    return run({"python": replace(seen, read_back=read_back or {})}, terms=terms, expect=expected(y=1))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (run(everyone(ok(y=2)), expect=expected(y=1)), run(everyone(ok(y=2)))),
        (run(everyone(ok(y=2)), expect=expected(y=1)), run(everyone(ok(y=2)), expect=expected(y=2))),
        (run(java(ok(y=1.00001))), run(java(ok(y=1.00001)), versions={"java": "1.32.0"})),
        (on_gpu("A"), on_gpu("A", never_on_cpu=())),
        (on_gpu(options=["a"]), on_gpu()),
    ],
)
def test_asking_for_less_fixes_nothing(old, new):
    assert result(old, new) == (0, [LESS])


def test_a_run_that_was_never_bit_exact_can_be_fixed_too():
    mix = {"java": "1.32.0"}
    assert result(run(OFF, versions=mix), run(SOUND, versions=mix)) == (0, ["Fixed"])


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (on_gpu("A"), on_gpu("A"), 0),
        (on_gpu("A"), on_gpu("B"), 1),
        (on_gpu(options="ab", read_back={"cuda:b": "1"}), on_gpu(options="ab", read_back={"cuda:b": "1"}), 0),
        (on_gpu(options="ab", read_back={"cuda:b": "1"}), on_gpu(options="ab"), 1),
        (run({"java": timed(ok(y=1), leak=100)}), run({"java": timed(ok(y=1), leak=200)}), 0),
        (run({"java": timed(ok(y=1), leak=100)}), run({"java": timed(ok(y=1), leak=201)}), 1),
    ],
)
def test_another_fault_of_the_same_kind_is_new(old, new, status):
    assert result(old, new)[0] == status


def test_a_tolerance_that_the_runs_stated_is_in_the_answer():
    loose = Terms(tolerances=atol(100))
    assert diff(run(SOUND, terms=loose), run(everyone(ok(y=50)), terms=loose)).answer.endswith("with atol 100.")


@pytest.mark.parametrize(
    ("feeds", "status"),
    [
        ([("", {"b": 2, "a": 1}), ("", {"a": 2, "b": 2})], 0),
        ([("", {"a": 1, "b": 2}), ("", {"a": 2, "b": 2}), ("(poisoned) ", {"a": 1, "b": 2})], 0),
        ([("", {"a": 2, "b": 1}), ("", {"a": 2, "b": 2})], 2),
        ([("", {"a": 1, "b": 2}), ("", {"a": 1, "b": 2})], 2),
    ],
)
def test_inputs_are_the_same_by_name_and_by_iteration(feeds, status):
    def feeding(feeds):
        steps = tuple({"step": "Run", "label": label, "inputs": values_of(feed)} for label, feed in feeds)
        return run(SOUND, steps=steps, inputs=[value for _, feed in feeds for value in feed.values()])

    assert result(feeding([("", {"a": 1, "b": 2}), ("", {"a": 2, "b": 2})]), feeding(feeds))[0] == status

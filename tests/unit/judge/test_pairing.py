"""`diff` of runs whose models have other names, or that share only some of their inputs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ort_parity.core import labels
from ort_parity.core.check import Terms
from ort_parity.core.model_facts import ModelFacts
from ort_parity.core.observation import Observation, Rejection
from support.made_up import (
    CRASH,
    MadeUpCheck,
    diff,
    entry,
    error,
    everyone,
    expected,
    ok,
    report,
    run,
    run_of,
    timed,
    values_of,
)

JOINED, SETUP = "Joined, since each run has one model", "What changed in the setup"
RENUMBERED = "Iterations, paired by their inputs and given by their old numbers"
NEW, MOVED, DRIFTED = "New differences", "Outputs that moved beyond tolerance", "Outputs that moved within tolerance"
UNLIKE, UNCOMPARED = "Not comparable: the inputs differ", "Not compared"
ACCEPTED = "Inputs that are no longer rejected"
ORDER_HINT = "fed in another order"
REJECTED = None
GENERATED = Terms(generated_inputs=True)
WITH_LIBRARY = Terms(libraries=("digest",))


def seeded(seed, ops=("RandomNormalLike",)):
    return Terms(model=ModelFacts(seed=seed, seeded_ops=ops, reached_by={"y": ("x",)}))


def seen_for(outputs, variants=("",)):
    """What a worker records for these values of y, by the value of x."""
    values, rejected = {}, {}
    for number, (x, y) in enumerate(outputs):
        if y is REJECTED:
            rejected[labels.prefix(variants[0], number, len(outputs))] = Rejection("FAIL", f"x is {x}")
        else:
            values |= {labels.prefix(variant, number, len(outputs)) + "y": y for variant in variants}
    if values:
        return replace(ok(values), rejected=rejected)
    return Observation("error", {}, "run", "FAIL", f"x is {outputs[0][0]}", rejected=rejected)


def steps_for(outputs, model="m1", name="x"):
    runs = [
        {"step": "Run", "label": labels.prefix("", number, len(outputs)), "inputs": values_of({name: x})}
        for number, (x, _) in enumerate(outputs)
    ]
    return ({"step": "OpenSession", "model": model}, *runs)


def fed(outputs, *, java=None, model="m1", name="x", variants=("",), **keywords):
    """A run in which each binding gave these values of y, by x. `java` is Java's own, or its observation."""
    outputs = list(outputs.items()) if isinstance(outputs, dict) else outputs
    seen = everyone(seen_for(outputs, variants))
    if java:
        seen["java"] = seen_for(list(java.items()), variants) if isinstance(java, dict) else java
    keywords.setdefault("terms", GENERATED)
    return run(seen, steps=steps_for(outputs, model, name), inputs=[x for x, _ in outputs], **keywords)


def result(old, new, **keywords):
    found = diff(old, new, **keywords)
    return found.exit_status, [heading for heading in found.sections if heading not in (SETUP, RENUMBERED)]


def checks(*ids, y=1, **keywords):
    made = [MadeUpCheck(everyone(ok(y=y)), id, terms=Terms("cuda" if "/cuda" in id else "cpu")) for id in ids]
    return run_of(*made, **keywords)


def test_lone_models_are_joined_provider_by_provider():
    old = checks("model/v1/cpu", "model/v1/cuda", "model/v1/cpu/bench", "model/v1/cuda/options")
    found = diff(old, checks("model/a/b/cuda/options", "model/a/b/cpu/bench", "model/a/b/cpu", y=2))
    assert found.sections[JOINED] == [
        "model/v1/cuda/options with model/a/b/cuda/options",
        "model/v1/cpu/bench with model/a/b/cpu/bench",
        "model/v1/cpu with model/a/b/cpu",
    ]
    assert (found.exit_status, len(found.sections[MOVED]), found.sections["Checks gone"]) == (1, 3, ["model/v1/cuda"])
    assert JOINED not in diff(old, old).sections


@pytest.mark.parametrize(
    "other",
    [
        checks("model/b/cpu", "model/c/cpu"),
        checks("model/b/cpu", "ops/relu/cpu"),
        checks("ops/relu/cpu"),
        checks("model/b/cpu", shard=(1, 1)),
    ],
)
def test_any_other_runs_are_joined_by_id(other):
    for found in (diff(checks("model/a/cpu"), other), diff(other, checks("model/a/cpu"))):
        assert list(found.sections) == ["Checks added", "Checks gone"]


@pytest.mark.parametrize(
    ("old", "new", "status", "headings"),
    [
        ({1: 10, 2: 20}, {2: 20, 1: 10}, 0, []),
        # Equal number by number.
        ({1: 10, 2: 20}, {2: 10, 1: 20}, 1, [MOVED]),
        ({1: 10}, {2: 20, 1: 10}, 0, [UNCOMPARED]),
        ({1: 10}, {2: 10, 1: 11}, 1, [MOVED, UNCOMPARED]),
        ({1: 10, 2: 20}, {2: 20}, 2, [UNLIKE]),
        ({1: 10, 2: 20}, {1: 10}, 2, [UNLIKE]),
        ({1: 10, 2: 20}, {2: 21}, 1, [MOVED, UNLIKE]),
        ({1: 10, 2: 20}, {3: 10, 2: 20}, 2, [UNLIKE, UNCOMPARED]),
        ({1: 10, 2: 20}, {3: 10, 4: 20}, 2, [UNLIKE]),
        # As --load-inputs gives them.
        ({1: REJECTED, 2: 20}, {2: 20}, 0, []),
        ({1: REJECTED, 2: 20}, {2: 21}, 1, [MOVED]),
        ({1: 10, 2: REJECTED, 3: 30}, {1: 10, 3: 30}, 0, []),
        ({1: 10}, {1: 10, 2: REJECTED}, 0, []),
        ({1: 10, 2: REJECTED}, {1: 10, 2: REJECTED}, 0, []),
        ({1: 10, 2: REJECTED}, {2: REJECTED, 1: 10}, 0, []),
        ({1: 10, 2: 20}, {1: 10, 2: REJECTED}, 1, [MOVED]),
        ({1: 10, 2: 20}, {2: REJECTED, 1: 10}, 1, [MOVED]),
        ({1: 10, 2: REJECTED}, {1: 10, 2: 20}, 0, [ACCEPTED]),
        ({1: 10, 2: REJECTED}, {2: 20, 1: 11}, 1, [MOVED, ACCEPTED]),
        ({1: 10, 2: 20}, {1: REJECTED, 2: REJECTED}, 1, ["No longer run"]),
        ({1: 10, 2: 20}, {1: REJECTED, 3: REJECTED}, 1, [MOVED, UNLIKE, UNCOMPARED]),
        ({1: 10, 2: 20}, {3: REJECTED, 4: REJECTED}, 2, [UNLIKE, UNCOMPARED]),
        ({1: 10, 2: REJECTED}, {2: REJECTED, 3: REJECTED}, 2, [UNLIKE, UNCOMPARED]),
        ({1: REJECTED, 2: REJECTED}, {1: 10, 2: 20}, 2, ["Now run", ACCEPTED]),
        ([(1, 10), (1, 11)], [(2, 20), (1, 10), (1, 11)], 0, [UNCOMPARED]),
        ([(1, 10), (1, 11)], [(1, 10)], 2, [UNLIKE]),
    ],
)
@pytest.mark.parametrize("variants", [("",), ("", labels.POISONED)])
def test_iterations_are_paired_by_their_inputs(old, new, status, headings, variants):
    assert result(fed(old, variants=variants), fed(new, model="m2", variants=variants)) == (status, headings)


@given(st.data())
def test_safe_means_that_every_accepted_set_gave_the_same_again(data):
    sets = st.dictionaries(st.integers(1, 4), st.sampled_from([REJECTED, 0, 0, 0, 0.5]), min_size=1)
    old, new = ({x: y if y is REJECTED else x + y for x, y in data.draw(sets).items()} for _ in "ab")
    accepted = {x: y for x, y in old.items() if y is not REJECTED}
    status = diff(fed(old), fed(new)).exit_status
    assert (status == 1) == any(new.get(x, y) != y for x, y in accepted.items())
    assert (status == 0) == (bool(accepted) and accepted.items() <= new.items())


def test_the_lines_say_which_sets():
    found = diff(fed({1: 10, 2: 20, 3: REJECTED, 4: 40}), fed({5: 50, 3: 30, 2: REJECTED, 6: 60, 4: 41}))
    (moved,) = found.sections.pop(MOVED)
    assert "it ran the inputs of iteration 1; now it failed with FAIL (x is 2); (iteration 3) y " in moved
    assert found.sections == {
        RENUMBERED: ["model/m/cpu: 1 is now 2, 2 is now 1, 3 is now 4"],
        UNLIKE: ["model/m/cpu: the new run lacks the inputs of the old run's iteration 0"],
        ACCEPTED: ["model/m/cpu in python, java and dotnet: iteration 2"],
        UNCOMPARED: ["model/m/cpu: the old run lacks the inputs of the new run's iterations 0, 3"],
    }
    assert found.answer.endswith("Not compared, since only the new run has them: 2 sets of inputs.")


def test_inputs_under_other_names_are_other_inputs():
    found = diff(fed({1: 10}), fed({1: 10}, name="z"))
    assert found.sections[UNLIKE] == ["model/m/cpu: the old run fed x (float32), and the new one z (float32)"]


def test_the_order_of_the_names_in_a_set_does_not_matter():
    def feeding(inputs):
        return run(everyone(ok(y=1)), steps=({"step": "Run", "inputs": values_of(inputs)},))

    assert result(feeding({"a": 1, "b": 2}), feeding({"b": 2, "a": 1})) == (0, [])
    found = diff(feeding({"a": 1}), feeding({"a": [np.ones(1)]}))
    assert found.sections[UNLIKE][0].endswith("fed a (float32), and the new one a (sequence)")


def test_a_binding_that_takes_another_route_is_fed_the_same():
    def by_routes(outputs):
        opening, *runs = steps_for(outputs)
        steps = [step | {"only": only} for step in runs for only in (["python"], ["java", "dotnet"])]
        return run(everyone(seen_for(outputs)), steps=(opening, *steps))

    assert result(by_routes([(1, 10), (2, 20)]), by_routes([(2, 21)])) == (1, [MOVED, UNLIKE])


def test_a_move_is_told_beside_an_ending_that_changed():
    found = diff(run(everyone(error(y=1))), run(everyone(ok(y=1000, z=1))))
    assert found.sections[MOVED][0].endswith("old 1.0, new 1000.0")


def test_only_a_models_check_is_paired_by_iteration():
    assert result(fed({1: 10}, id="ops/x"), fed({1: 10, 2: 20}, id="ops/x")) == (2, [UNLIKE])


def test_a_set_that_one_binding_now_rejects_is_told_with_its_message():
    found = diff(fed({1: 10, 2: 20}), fed({1: 10, 2: 20}, java={1: 10, 2: REJECTED}))
    assert "since the old run, in java: it ran the inputs of iteration 1; now it failed" in found.sections[NEW][0]
    # Java was to blame already.
    old = fed({1: 10, 2: 20}, java={1: 11, 2: 20})
    assert result(old, fed({1: 10, 2: 20}, java={1: 11, 2: REJECTED})) == (1, [MOVED])
    (line,) = diff(old, fed({1: 10, 2: 20}, java={1: 10, 2: REJECTED})).sections[MOVED]
    assert line.endswith("(x is 2)")


def test_a_set_that_some_binding_accepted_must_be_in_the_new_run():
    assert diff(fed({1: 10, 2: 20}, java={1: 10, 2: REJECTED}), fed({1: 10})).exit_status == 2


def test_a_rejection_that_becomes_a_wrong_answer_is_no_repair():
    old = fed({1: 10, 2: 20}, java={1: 10, 2: REJECTED})
    assert result(old, fed({2: 20, 1: 10})) == (0, ["Fixed", ACCEPTED])
    wrong = fed({2: 20, 1: 10}, java={2: 21, 1: 10}, version="1.32.0")
    assert diff(old, wrong).sections[MOVED][0].endswith("iteration 1; now it gives a wrong answer")
    assert diff(old, wrong, known=[entry("java", values={"(iteration 0) y": 21}, versions=">1.29")]).exit_status == 0
    # What was wrong before is not the doing of the set that now runs.
    old = fed({1: 10, 2: 20}, java={1: 11, 2: REJECTED})
    assert diff(old, fed({1: 10, 2: 20}, java={1: 11, 2: 20})).exit_status == 0


def test_a_repair_is_judged_by_each_runs_own_numbers():
    def expecting(*ys):
        return expected({f"(iteration {number}) y": y for number, y in enumerate(ys)}, partial=True)

    old = fed({1: 10, 2: 21}, expect=expecting(10, 20))
    assert diff(old, fed({2: 20, 1: 10}, expect=expecting(20, 10))).exit_status == 0
    assert diff(old, fed({2: 20, 1: 10}, expect=expecting(20, 11))).exit_status == 0
    assert diff(old, fed({2: 20, 1: 10}, expect=expecting(21, 10))).exit_status == 1
    # The expected output of a set that the new run lacks is not held against it.
    crashed = fed({1: 10, 2: 20}, java=CRASH, expect=expecting(10, 20))
    assert diff(crashed, fed({2: 20})).exit_status == 2


def test_an_error_after_a_rejection_is_still_an_error():
    rejected = {"(iteration 0) ": Rejection("FAIL", "no")}
    for failed in (error(stage="open"), CRASH, error(**{"(iteration 1) y": 20})):
        old = fed({1: REJECTED, 2: 20}, java={1: REJECTED, 2: 21})
        found = diff(old, fed({1: REJECTED, 2: 20}, java=replace(failed, rejected=rejected)))
        assert found.exit_status == 1


def test_the_same_model_must_give_the_same_bits_on_the_shared_sets():
    old, nearly = fed({1: REJECTED, 2: 1}), {2: 1.00001}
    assert result(old, fed(nearly)) == (1, [MOVED])
    assert result(old, fed(nearly, model="m2")) == (0, [DRIFTED])
    assert result(old, fed(nearly, version="1.32.0")) == (0, [DRIFTED])
    exposed = fed(nearly, variants=(labels.UNEXPOSED, ""), terms=Terms(producers={"y": "node"}))
    assert result(old, exposed) == (0, [DRIFTED])


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ({1: 10, 2: 20}, {2: 20, 1: 10}, 2),
        ({1: 10, 2: 20}, {3: 30, 1: 10, 2: 20}, 2),
        ({1: 10, 2: 20}, {1: 10, 3: 30, 2: 20}, 2),
        ({1: 10, 2: 20}, {1: 10, 2: 20, 3: 30}, 0),
        ({1: 10, 3: REJECTED, 2: 20}, {1: 10, 2: 20}, 0),
    ],
)
def test_another_order_is_no_pass_where_an_op_may_keep_state(old, new, status):
    for old_terms, new_terms in ((WITH_LIBRARY, GENERATED), (GENERATED, WITH_LIBRARY), (seeded(0), seeded(0))):
        found = diff(fed(old, terms=old_terms), fed(new, terms=new_terms))
        assert (found.exit_status, ORDER_HINT in str(found.sections)) == (status, bool(status))


def test_a_move_that_other_random_numbers_explain_is_no_regression():
    old = fed({1: 10, 2: 20, 3: 30}, terms=seeded(0))
    assert diff(old, fed({1: 10, 3: 31, 2: 21}, terms=seeded(0))).exit_status == 2
    assert diff(old, fed({1: 11, 3: 31, 2: 21}, terms=seeded(0))).exit_status == 1


def test_random_ops_under_another_seed_have_other_inputs():
    old, moved = fed({1: 10}, terms=seeded(0)), {1: 11}
    found = diff(old, fed(moved, model="m2", terms=seeded(2)))
    assert found.sections[UNLIKE] == ["model/m/cpu: its random ops had the seed 0 in the old run, and 2 in the new"]
    assert found.exit_status == 2
    for terms in (seeded(0), seeded(2, ops=())):
        assert result(old, fed(moved, model="m2", terms=terms)) == (1, [MOVED])


def test_order_is_a_possible_cause_only_if_nothing_moved_before_the_orders_parted():
    old = fed({1: 10, 2: 20, 3: 30})
    assert ORDER_HINT in diff(old, fed({1: 10, 3: 31, 2: 21})).sections[MOVED][0]
    assert ORDER_HINT not in diff(old, fed({1: 11, 3: 31, 2: 21})).sections[MOVED][0]


def test_times_on_other_inputs_are_not_judged():
    def benched(outputs, p50):
        soak = {"step": "Benchmark", "model": "m1", "inputs": values_of({"x": outputs[0][0]})}
        return run({"java": timed(seen_for(outputs), p50)}, steps=(soak, *steps_for(outputs)), id="model/m/cpu/bench")

    old = benched([(1, 10), (2, 20)], 1)
    assert diff(old, benched([(1, 10), (3, 30), (2, 20)], 9)).exit_status == 1
    found = diff(old, benched([(2, 20), (1, 10)], 9))
    assert (found.exit_status, found.sections["Times"][0].endswith("it was timed on other inputs")) == (0, True)


@pytest.mark.parametrize(
    ("later", "moves", "is_noted"),
    [
        ({2: 20, 1: 10}, [], False),
        ({2: 21, 1: 10}, ["(iteration 1) y "], False),
        ({2: 21}, ["(iteration 1) y "], True),
        ({3: 10, 1: 10, 2: 20}, [], True),
        ({3: 30}, [], True),
        ({1: 10, 2: REJECTED}, ["(x is 2)"], False),
    ],
)
def test_releases_in_one_report_are_paired_too(later, moves, is_noted):
    found = report(fed({1: 10, 2: 20}), fed(later, version="1.32.0"))
    assert all(part in move.text and move.beyond_tolerance for part, move in zip(moves, found.moves, strict=True))
    assert any("had other inputs in 1.29.0 than in 1.32.0" in note for note in found.not_checked) == is_noted


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({}, {"java": "1.16.3"}, "from 1.29.0 to 1.16.3 in java (still 1.29.0 in python and dotnet), over"),
        ({"java": "1.16.3"}, {"java": "1.16.3"}, "on 1.29.0 in python and dotnet and on 1.16.3 in java, over"),
        (
            {"java": "1.16.3"},
            everyone("1.32.0"),
            "from 1.29.0 to 1.32.0 in python and dotnet and from 1.16.3 to 1.32.0 in java, over",
        ),
    ],
)
def test_the_answer_says_whose_release_changed(old, new, words):
    assert f"No regression {words}" in diff(fed({1: 10}, versions=old), fed({1: 10}, versions=new)).answer


def test_a_move_is_measured_in_each_output_over_all_the_sets():
    def classifier(*scores):
        values = {}
        for number, rows in enumerate(map(np.float32, scores)):
            values |= {f"(iteration {number}) label": rows.argmax(axis=1), f"(iteration {number}) scores": rows}
        return run(everyone(ok(values)), steps=steps_for([(1, 0), (2, 0), (3, 0)]), inputs=[1, 2, 3])

    old = classifier([[1, 0]], [[4, 3], [1, 0]], [[0, 1]])
    (line,) = diff(old, classifier([[9, 0]], [[3, 4], [0, 1]], [[0, 1]])).sections[MOVED]
    assert "top-1 agreement 100%, in 1 of 1 row" in line, "the largest move flips no label"
    assert line.endswith(
        "By output, over 3 sets of inputs: scores (lowest cosine similarity 0.923077; top-1 agreement 50%, in 2 of 4 "
        "rows), label (top-1 agreement 50%, in 2 of 4 labels)"
    )


def test_a_safe_diff_says_which_inputs_it_compared():
    old = fed({1: 10, 2: 20})
    (line,) = diff(old, fed({1: 10, 2: 20, 3: 30})).inputs
    assert "2 sets of inputs" in line and "from 1 to 2" in line

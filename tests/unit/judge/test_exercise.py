import numpy as np
import pytest
from msgspec.structs import replace

from ort_parity.core import labels
from ort_parity.core.check import Terms
from ort_parity.core.model_facts import Branch, ModelFacts
from ort_parity.core.observation import Rejection
from ort_parity.core.values.arrays import dtype_of, from_numpy, strings
from ort_parity.core.values.data import map_of
from support.made_up import UNSUPPORTED, entry, everyone, expected, finding, ok, report, run, stored

NAN = float("nan")
EMPTY = np.zeros((0, 4), np.float32)
REFUSED = Rejection("FAIL", "Non-zero status code returned: the index is out of bounds")


def by_iteration(**outputs):
    """Each output is a list, with a value for each iteration. Ellipsis stands for none."""
    return {
        labels.prefix("", iteration, len(values)) + name: value
        for name, values in outputs.items()
        for iteration, value in enumerate(values)
        if value is not ...
    }


def gave(rejected=None, **outputs):
    rejections = {f"(iteration {iteration}) ": each for iteration, each in (rejected or {}).items()}
    return replace(ok(by_iteration(**outputs)), rejected=rejections)


def ran(seen, feeds, *, loaded=(), reached_by=None, facts=None, **keywords):
    """`feeds` has the inputs of each iteration: a dict, or else the value of x."""
    feeds = [feed if isinstance(feed, dict) else {"x": feed} for feed in feeds]
    steps = [{"step": "Run", "inputs": {name: stored(value) for name, value in feed.items()}} for feed in feeds]
    is_generated = any(name not in loaded for name in feeds[0])
    outputs = {labels.parse(name).output for each in seen.values() for name in getattr(each, "values", ())}
    model = ModelFacts(
        loaded=dict.fromkeys(loaded, "from a.npz"),
        seed=7,
        purposes=tuple(f"set {number}" for number in range(len(feeds))) if is_generated else (),
        reached_by=dict.fromkeys(outputs, tuple(feeds[0])) if reached_by is None else reached_by,
        **facts or {},
    )
    inputs = tuple(value for feed in feeds for value in feed.values())
    return run(seen, steps=steps, inputs=inputs, terms=Terms(generated_inputs=is_generated, model=model), **keywords)


def standing(made, **keywords):
    judged = report(made, **keywords)
    return judged.exit_status, judged.checks[0].inputs.still_outputs


def rows(*values):
    return np.array(values, np.float32)


def zipmap(*probabilities):
    return [map_of(from_numpy(np.arange(2)), from_numpy(rows(*row))) for row in probabilities]


ONE, THREE = np.ones((1, 2), np.float32), np.zeros((3, 2), np.float32)


@pytest.mark.parametrize(
    ("values", "stillness"),
    [
        ([1, 2], None),
        ([1, 1], "constant"),
        ([rows([1, 2]), rows([1, 2], [1, 2], [1, 2])], "constant"),
        ([rows([1, 2]), rows([1, 2], [1, 2], [1, 3])], None),
        ([rows([1, 3], [1, 2], [1, 2]), rows([1, 2])], None),
        ([rows([1, 2]), rows([0, 2], [0, 2])], None),
        ([rows([1, 2]), rows([NAN, NAN], [1, 2])], "constant"),
        ([rows([NAN, 2], [1, 2]), rows([3, 2])], None),
        ([rows(1), rows([1])], None),
        ([np.float32(1), np.float32(2)], None),
        ([strings("cat"), strings("cat", "cat")], "constant"),
        ([strings("cat"), strings("cat", "dog")], None),
        ([np.array([True]), np.array([True, True])], "constant"),
        ([np.ones(1, dtype_of("bfloat16")), np.array([1, 2], dtype_of("bfloat16"))], None),
        ([zipmap((0.2, 0.8)), zipmap((0.2, 0.8), (0.2, 0.8))], "constant"),
        ([zipmap((0.2, 0.8)), zipmap((0.2, 0.8), (0.3, 0.7))], None),
        ([zipmap((NAN, NAN)), zipmap((NAN, NAN), (NAN, NAN))], "NaN"),
        ([[rows(1), rows(2)], [rows(1), rows(2)]], "constant"),
        ([EMPTY, EMPTY], "empty"),
        ([None, []], "empty"),
        ([EMPTY, NAN], "NaN"),
        ([EMPTY, 1], None),
        ([NAN, 1], None),
    ],
)
def test_an_output_must_change_with_the_inputs(values, stillness):
    made = ran(everyone(gave(y=values)), [ONE, THREE])
    assert standing(made) == ((2, {"y": stillness}) if stillness else (0, {}))


def test_a_set_that_gave_nan_does_not_make_a_constant_output_vary():
    assert standing(ran(everyone(gave(y=[1, NAN, 1])), [1, 2, 3])) == (2, {"y": "constant"})


def test_a_shape_that_follows_the_inputs_values_is_a_result():
    assert standing(ran(everyone(gave(y=[(1,), (1, 1)])), [1, 2])) == (0, {})


def test_one_output_that_moves_is_enough_and_the_rest_are_named():
    made = ran(everyone(gave(y=[1, 2], label=[0, 0], boxes=[EMPTY, EMPTY], bad=[NAN, NAN])), [1, 2])
    assert standing(made) == (0, {"label": "constant", "boxes": "empty", "bad": "NaN"})
    notes = ["the output boxes stayed empty", "the output bad stayed NaN", "the output label stayed constant"]
    assert report(made).not_checked == [f"In model/m/cpu, {note}." for note in notes]


@pytest.mark.parametrize("blank", [EMPTY, NAN])
@pytest.mark.parametrize("sets", [1, 2])
def test_a_count_of_zero_does_not_make_up_for_a_blank_output(blank, sets):
    made = ran(everyone(gave(boxes=[blank] * sets, count=[np.zeros(1, np.int64)] * sets)), [1, 2][:sets])
    assert report(made).exit_status == 2


@pytest.mark.parametrize(
    ("value", "still"), [(0, {"y": "zero"}), ((0, NAN), {"y": "zero"}), (1, {}), (strings(""), {})]
)
def test_one_set_cannot_show_that_an_output_is_constant(value, still):
    assert standing(ran(everyone(gave(y=[value])), [1])) == (0, still)


def test_only_sets_that_differ_in_what_reaches_an_output_make_it_constant():
    feeds = [{"x": 1, "z": 1}, {"x": 1, "z": 2}]
    assert standing(ran(everyone(gave(y=[5, 5])), feeds, reached_by={"y": ("x",)})) == (0, {})
    assert standing(ran(everyone(gave(y=[5, 5])), feeds, reached_by={"y": ("z",)})) == (2, {"y": "constant"})


def test_an_output_that_no_input_reaches_is_fully_checked_and_excuses_no_other():
    assert standing(ran(everyone(gave(table=[NAN, NAN])), [1, 2], reached_by={})) == (0, {})
    seen = everyone(gave(table=[1, 2], y=[NAN, NAN]))
    assert standing(ran(seen, [1, 2], reached_by={"y": ("x",)})) == (2, {"y": "NaN"})


def test_loaded_inputs_may_give_a_constant_but_not_only_blanks():
    assert standing(ran(everyone(gave(y=[1, 1])), [1, 2], loaded="x")) == (0, {"y": "constant"})
    assert report(ran(everyone(gave(y=[EMPTY], count=[0])), [1], loaded="x")).exit_status == 0
    judged = report(ran(everyone(gave(y=[NAN], z=[EMPTY])), [1], loaded="x"))
    assert (judged.exit_status, judged.passed) == (2, False)
    assert judged.gaps[0].endswith("If this one is right, say so with --load-outputs.")


@pytest.mark.parametrize(("loaded", "name", "status"), [("x", "y", 0), ("x", "table", 2), ("", "y", 2)])
def test_expected_outputs_can_say_that_a_blank_of_loaded_inputs_is_right(loaded, name, status):
    expect = expected({name: NAN}, partial=True)
    made = ran(everyone(gave(y=[NAN], table=[NAN])), [1], loaded=loaded, reached_by={"y": ("x",)}, expect=expect)
    assert report(made).exit_status == status


def test_a_loaded_input_excuses_only_the_outputs_that_it_reaches():
    feeds = [{"x": 1, "z": 1}, {"x": 1, "z": 2}]
    for reaching, status in ((("z",), 2), (("x", "z"), 0)):
        made = ran(everyone(gave(y=[5, 5])), feeds, loaded="x", reached_by={"y": reaching})
        assert report(made).exit_status == status


def test_an_output_that_a_known_difference_leaves_uncompared_proves_nothing():
    seen = {"python": gave(y=[1], z=[NAN]), "java": gave(y=[2], z=[NAN])}
    assert report(ran(seen, [1], known=[entry("java", values={"y": 2})])).exit_status == 2
    seen["dotnet"] = seen["python"]
    assert report(ran(seen, [1], known=[entry("java", values={"y": 2})])).exit_status == 0


def test_a_run_of_an_earlier_release_on_loaded_inputs_is_held_to_the_guard():
    assert report(run(everyone(ok(y=NAN)))).exit_status == 2
    assert report(run(everyone(ok(y=NAN, count=0)))).exit_status == 0
    assert report(run(everyone(ok(y=NAN)), inputs=())).exit_status == 0


REJECTS_THE_SECOND = gave({1: REFUSED}, y=[1, ..., 3])


def test_a_set_that_every_binding_rejects_is_set_aside_and_named():
    found = finding(ran(everyone(REJECTS_THE_SECOND), [1, 99, 3]))
    assert (found.verdict, found.inputs.set_aside) == ("match", {1: REFUSED.message})
    assert found.inputs.text == "2 sets of inputs. Generated from seed 7: x float32[1] from 1 to 3."
    assert found.not_compared == [f'every binding rejected iteration 1 (set 1), with "{REFUSED.message}"']


@pytest.mark.parametrize(
    ("java", "words"),
    [
        (gave(y=[1, 2, 3]), "on iteration 1 (set 1), java ran; python and dotnet failed with FAIL"),
        (gave({1: Rejection("INVALID_ARGUMENT", REFUSED.message)}, y=[1, ..., 3]), "java failed with INVALID_ARGUMENT"),
        (gave({1: Rejection(None, "a fault of its own")}, y=[1, ..., 3]), "java failed with no status code"),
        (gave({1: REFUSED, 2: REFUSED}, y=[1, ..., ...]), "on iteration 2 (set 2), java failed with FAIL"),
    ],
)
def test_a_rejection_that_is_not_every_bindings_is_a_difference(java, words):
    found = finding(ran(everyone(REJECTS_THE_SECOND, java=java), [1, 2, 3]))
    assert (found.verdict, found.departing) == ("differ", ["java"])
    assert words in found.summary


def test_a_binding_that_gives_no_status_rejects_alike_if_it_gives_the_same_cause():
    python = gave({1: Rejection(None, f"RuntimeError: Error in execution: {REFUSED.message}\n")}, y=[1, ..., 3])
    assert finding(ran(everyone(REJECTS_THE_SECOND, python=python), [1, 2, 3])).verdict == "match"


def test_a_rejection_that_does_not_repeat_is_unstable():
    seen = everyone(REJECTS_THE_SECOND, java=[REJECTS_THE_SECOND, gave(y=[1, 2, 3])])
    found = finding(ran(seen, [1, 2, 3]))
    assert (found.verdict, found.inputs.set_aside) == ("unstable", {})
    assert "first it failed with FAIL" in found.summary


def test_one_bindings_word_sets_nothing_aside_until_another_run_joins_it():
    java, python = (ran({binding: REJECTS_THE_SECOND}, [1, 2, 3]) for binding in ("java", "python"))
    alone = finding(java)
    assert (alone.verdict, alone.inputs.set_aside, alone.inputs.sets) == ("recorded", {}, 2)
    assert "only another binding can show" in alone.summary
    assert finding(java, python).inputs.set_aside == {1: REFUSED.message}
    assert finding(java, ran({"python": gave(y=[1, 2, 3])}, [1, 2, 3])).verdict == "differ"


def test_a_binding_that_is_known_to_fail_has_no_word_on_the_inputs():
    made = ran(everyone(REJECTS_THE_SECOND, java=UNSUPPORTED), [1, 2, 3], known=[entry("java", "unsupported")])
    assert (finding(made).verdict, finding(made).inputs.set_aside) == ("known", {1: REFUSED.message})


BRANCHES = (Branch("outer"), Branch("inner", ("Op",), inside=0), Branch("other"))


@pytest.mark.parametrize(
    ("python", "others", "never_ran"),
    [
        ((0, 1, 2), (0, 1, 2), []),
        ((2,), (2,), ["outer"]),
        ((0,), (0,), ["the custom op Op in inner", "other"]),
        ((0, 1, 2), (0, 1), ["other"]),
    ],
)
def test_branches_that_some_binding_never_ran_are_named(python, others, never_ran):
    seen = gave(y=[1, 2])
    observations = everyone(replace(seen, branches_run=others), python=replace(seen, branches_run=python))
    found = finding(ran(observations, [1, 2], facts={"branches": BRANCHES}))
    assert (found.verdict, found.inputs.never_ran) == ("match", never_ran)
    assert all(name in found.not_compared[0] for name in never_ran)


def test_it_is_said_when_nobody_could_tell_which_branches_ran():
    found = finding(ran(everyone(gave(y=[1, 2])), [1, 2], facts={"branches": BRANCHES}))
    assert found.not_compared[0].startswith("it is not known which branches ran")


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([ONE, THREE - 2.5], "float32[1..3,2] from -2.5 to 1"),
        ([rows(NAN, 1, np.inf), rows(4)], "float32[1..3] from 1 to 4 and NaN and infinity"),
        ([rows(NAN), rows([NAN])], "float32[1] or [1,1] NaN"),
        ([np.array(2**62 + 1), np.array(2**62 + 1)], "int64[] all 4611686018427387905"),
        ([np.ones(1, np.float16), np.zeros(1, np.float16)], "float16[1] from 0 to 1"),
        ([np.array([True]), np.array([False])], "bool[1] from 0 to 1"),
        ([strings("a"), strings("b", "c")], "string[1..2]"),
        ([[rows(1), rows(2, 3)], []], "sequence of float32[1..2] from 1 to 3"),
        ([None, None], "with no value in it"),
    ],
)
def test_a_pass_gives_the_shapes_and_range_of_each_input(values, text):
    found = finding(ran(everyone(gave(y=[1, 2])), values, loaded="x"))
    assert found.inputs.text == f"2 sets of inputs. From a.npz: x {text}."

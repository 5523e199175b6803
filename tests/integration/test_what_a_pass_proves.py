"""Default inputs in the real bindings: what they expose, what is set aside, and what a pass admits to."""

import numpy as np
import onnx
import pytest

from ort_parity import Parity
from ort_parity.commands.diff_runs import diff_run_folders
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from support import run_cli

IMPORTS = '<ir_version: 9, opset_import: ["": 19, "test.faults": 1, "local": 1]>'


@pytest.fixture(scope="module")
def parity(bindings, tmp_path_factory):
    with Parity(out=tmp_path_factory.mktemp("runs")) as parity:
        yield parity


@pytest.fixture
def model(tmp_path):
    def model(text):
        path = tmp_path / "m.onnx"
        onnx.save(onnx.parser.parse_model(IMPORTS + text), path)
        return path

    return model


def fault(name, bindings):
    return f'test.faults.Fault<fault = "{name}", in = "{bindings}">'


def only_check(result):
    (finding,) = result.report.checks
    return finding


def diff(old, new):
    return diff_run_folders(old.folder, new.folder, [], Tolerances())


def test_an_op_that_is_wrong_in_java_only_below_zero_is_caught(parity, model, faults):
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ y = {fault('plus-one-if-negative', 'java')}(x) }}")
    finding = only_check(parity.check(path, libraries=[faults]))
    assert (finding.verdict, finding.departing) == ("differ", ["java"])


def test_a_guess_that_one_binding_rejects_is_a_difference_that_repro_shows(model, faults, tmp_path):
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ a = {fault('refuse-negative', 'python')}(x) y = Neg(a) }}")
    result = run_cli(tmp_path, "check", path, "--library", faults)
    assert (result.status, result.check["departing"]) == (1, ["python"])
    assert "python failed with FAIL" in result.check["summary"]
    assert "cut down to 1 of its 2 nodes" in run_cli(tmp_path, "repro", "parity-run", "m", "--out", "bug").stdout


@pytest.mark.parametrize("options", [{}, {"onnx_outputs": ["*"]}, {"route": "io-binding"}, {"route": "preallocated"}])
def test_a_guess_that_all_reject_is_set_aside(parity, model, faults, tmp_path, options):
    refusing = fault("refuse-negative", "python java dotnet")
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ a = Identity(x) b = {refusing}(a) y = Neg(b) }}")
    saved = {"inputs": tmp_path / "inputs.json", "outputs": tmp_path / "outputs.json"}
    result = parity.check(
        path, libraries=[faults], save_inputs=saved["inputs"], save_outputs=saved["outputs"], **options
    )
    used = only_check(result).inputs
    assert result, result.explain()
    assert used.set_aside and all("below zero" in message for message in used.set_aside.values())
    assert used.inputs[0].low >= 0 and used.sets == len(used.purposes) - len(used.set_aside)
    if not options:
        again = parity.check(path, libraries=[faults], load_inputs=saved["inputs"], load_outputs=saved["outputs"])
        assert again and only_check(again).inputs.sets == used.sets


@pytest.mark.parametrize(("name", "iterations"), [("refuse-negative", None), ("refuse", None), ("refuse", 1)])
def test_a_binding_that_rejects_the_same_inputs_once_they_are_loaded_is_no_regression(
    parity, model, faults, name, iterations
):
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ y = {fault(name, 'python')}(x) }}")
    old = parity.check(path, libraries=[faults], iterations=iterations)
    found = diff(old, parity.check(path, libraries=[faults], load_inputs=old.folder))
    assert (found.exit_status, list(found.sections)) == (0, ["Differences in both runs"])
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ y = {fault(name, 'python java')}(x) }}")
    assert diff(old, parity.check(path, libraries=[faults], load_inputs=old.folder)).exit_status == 1


@pytest.mark.parametrize(("refusing", "verdict", "status"), [("java", "differ", 1), ("python java dotnet", "wrong", 0)])
def test_a_set_that_the_only_binding_rejected_is_loaded_too(parity, model, faults, refusing, verdict, status):
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ y = {fault('refuse-negative', refusing)}(x) }}")
    old = parity.check(path, libraries=[faults], bindings=["java"])
    in_all = parity.check(path, libraries=[faults], load_inputs=old.folder)
    assert (only_check(in_all).verdict, diff(old, in_all).exit_status) == (verdict, status)
    in_java = parity.check(path, libraries=[faults], load_inputs=old.folder, bindings=["java"])
    assert diff(old, in_java).exit_status == 0


def test_loaded_inputs_that_all_reject_are_never_set_aside(parity, model, faults):
    path = model(f"g (float[1] x) => (float[1] y) {{ y = {fault('refuse-negative', 'python java dotnet')}(x) }}")
    feeds = [{"x": np.float32([x])} for x in (1, -1, 2)]
    first = parity.check(path, libraries=[faults], load_inputs=feeds)
    again = parity.check(path, libraries=[faults], load_inputs=first.folder)
    assert (only_check(first).verdict, only_check(again).verdict) == ("wrong", "wrong")
    without = parity.check(path, libraries=[faults], load_inputs=feeds[::2])
    assert (diff(first, without).exit_status, diff(without, first).exit_status) == (2, 1)


def test_a_bug_report_leaves_out_what_was_set_aside(model, faults, tmp_path):
    refusing = fault("refuse-negative", "python java dotnet")
    text = f"g (float[N,3] x) => (float[N,3] y) {{ a = {refusing}(x) b = Neg(x) y = {fault('plus-one', 'java')}(b) }}"
    used = run_cli(tmp_path, "check", model(text), "--library", faults).check["inputs"]
    run_cli(tmp_path, "repro", "parity-run", "m", "--out", "bug", "--whole")
    (program,) = (tmp_path / "bug/python").glob("*.py")
    shown = [f"(iteration {number}) " in program.read_text() for number in range(len(used["purposes"]))]
    assert shown == [str(number) not in used["set_aside"] for number in range(len(shown))]
    assert not all(shown)


BLANK_MODELS = {
    "boxes beside their count": """g (float[N,4] x) => (float[M] boxes, int64 count) {
        never = Less(x, x) found = NonZero(never) rows = Cast<to = 1>(found) flat = Constant<value = int64[1] {-1}>()
        boxes = Reshape(rows, flat) count = Size(boxes) }""",
    "scores beside their TopK": """g (float[N,4] x) => (float[N,2] scores, int64[N,2] places) {
        zero = Sub(x, x) nans = Div(zero, zero) k = Constant<value = int64[1] {2}>()
        scores, places = TopK(nans, k) }""",
    "scores beside their ArgMax": """g (float[N,4] x) => (float[N,4] scores, int64[N,1] label) {
        zero = Sub(x, x) scores = Div(zero, zero) label = ArgMax<axis = 1>(scores) }""",
}


@pytest.mark.parametrize("iterations", [None, 1])
@pytest.mark.parametrize("name", BLANK_MODELS)
def test_outputs_that_show_nothing_are_no_pass(parity, model, name, iterations):
    result = parity.check(model(BLANK_MODELS[name]), iterations=iterations)
    assert (bool(result), result.report.exit_status) == (False, 2)
    assert "proves nothing: no output that depends on an input showed anything" in result.explain()


@pytest.mark.parametrize("iterations", [None, 1])
def test_loading_a_scale_does_not_excuse_a_generated_image_with_no_boxes(parity, model, iterations):
    text = BLANK_MODELS["boxes beside their count"].replace("x) =>", "image, float scale) =>", 1)
    path = model(text.replace("never =", "x = Mul(image, scale) never ="))
    result = parity.check(path, load_inputs={"scale": np.array(1, np.float32)}, iterations=iterations)
    assert result.report.exit_status == 2


def test_an_output_that_ignores_its_input_is_no_pass_unless_the_inputs_are_real(parity, model):
    path = model("g (float[N,2] x) => (float[N,2] y) { zero = Sub(x, x) y = Exp(zero) }")
    assert only_check(parity.check(path)).summary.endswith("the output y stayed constant")
    assert parity.check(path, load_inputs={"x": np.ones((1, 2), np.float32)})


def test_loaded_inputs_that_give_only_nan_pass_only_if_that_is_expected(parity, model):
    path, x = model("g (float[2] x) => (float[2] y) { y = Sqrt(x) }"), {"x": -np.ones(2, np.float32)}
    assert parity.check(path, load_inputs=x).report.exit_status == 2
    assert parity.check(path, load_inputs=x, load_outputs={"y": np.full(2, np.nan, np.float32)})


def test_an_output_that_no_input_reaches_needs_one_run(parity, model):
    result = parity.check(model("g (float[2,3] x) => (int64[2] y) { y = Shape(x) }"))
    assert result and not result.report.not_checked


def test_every_format_says_what_ran_and_which_custom_op_never_did(model, faults, tmp_path):
    path = model(f"""g (float[N,3] x) => (float[N,3] y) {{
        nans = IsNaN(x) ones = Cast<to = 1>(nans) sum = ReduceSum<keepdims = 0>(ones) never = Less(sum, sum)
        y = If(never) <
            then_branch = t () => (float[N,3] a) {{ a = {fault("plus-one", "java")}(x) }},
            else_branch = e () => (float[N,3] b) {{ b = Neg(x) }}> }}""")
    result = run_cli(tmp_path, "check", path, "--library", faults)
    assert (result.status, result.check["inputs"]["never_ran"]) == (
        0,
        ["the custom op Fault in the then branch of #4 (If)"],
    )
    files = [(result.folder / name).read_text() for name in ("report.md", "report.json", "junit.xml")]
    without_scripts = (result.folder / "report.html").read_text().partition("<script")[0]
    compared = run_cli(tmp_path, "diff", "parity-run", "parity-run").stdout
    for text in (result.stdout, compared, without_scripts, *files):
        assert "Generated from seed 1: x float32[1.." in text
        assert "never ran: the custom op Fault in the then branch" in text
        assert "GPU" not in text
    assert run_cli(tmp_path, "repro", "parity-run", "m", "--out", "bug").status == 0


def test_branches_are_followed_into_functions_and_loops(parity, model, faults):
    path = model(f"""g (float[2] x, bool flag) => (float[2] y, float[2] z) {{
        y = local.Choose(x, flag) none = Constant<value = int64 {{0}}>() yes = Constant<value = bool {{1}}>()
        z = Loop(none, yes, x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {{
            d = Identity(c) w = {fault("none", "")}(v) }}> }}
        <domain: "local", opset_import: ["": 19]>
        Choose (v, c) => (w) {{ w = If(c) <
            then_branch = t () => (float[2] a) {{ a = Neg(v) }},
            else_branch = e () => (float[2] b) {{ b = Abs(v) }}> }}""")
    loop = "the custom op Fault in the body of #3 (Loop)"
    assert only_check(parity.check(path, libraries=[faults])).inputs.never_ran == [loop]
    loaded = parity.check(path, libraries=[faults], load_inputs={"flag": np.array(True)})
    assert only_check(loaded).inputs.never_ran == [loop, "the else branch of #0 (If)"]


@pytest.mark.parametrize(("sequence", "never_ran"), [("SequenceEmpty()", 1), ("SequenceConstruct(x)", 0)])
def test_a_custom_op_that_is_mapped_over_nothing_never_ran(parity, model, faults, sequence, never_ran):
    path = model(f"""g (float[2] x) => (float[2] y, int64 count) {{ y = Neg(x) items = {sequence}
        mapped = SequenceMap(items) <body = b (float[2] v) => (float[2] w) {{ w = {fault("none", "")}(v) }}>
        count = SequenceLength(mapped) }}""")
    result = parity.check(path, libraries=[faults])
    assert result and len(only_check(result).inputs.never_ran) == never_ran, result.explain()


@pytest.mark.parametrize(
    "body",
    [
        "lost = FAULT(x) y = Neg(x)",
        """y = If(c) <then_branch = t () => (float[2] a) { lost = FAULT(x) a = Abs(x) },
            else_branch = e () => (float[2] b) { b = Neg(x) }>""",
        """y = Neg(x) lost = If(c) <then_branch = t () => (float[2] a) { a = FAULT(x) },
            else_branch = e () => (float[2] b) { b = Neg(x) }>""",
    ],
)
def test_a_custom_op_that_reaches_no_output_is_named(parity, model, faults, body):
    path = model(f"g (float[2] x, bool c) => (float[2] y) {{ {body.replace('FAULT', fault('plus-one', 'java'))} }}")
    assert "no output depends on a node of the custom op Fault" in parity.check(path, libraries=[faults]).explain()


RANDOM_MODEL = """g (float[2,8] x) => (float[2,8] y, int32[2,1] pick, float[2,8] gap) {
    half = Constant<value = float {0.5}>() training = Constant<value = bool {1}>()
    a = RandomNormalLike(x) b = RandomNormalLike(x) gap = Sub(a, b) u = RandomUniform<shape = [2, 8]>()
    coin = Bernoulli(u) noisy = Add(x, coin) y = Dropout(noisy, half, training) pick = Multinomial(u) }"""


@pytest.mark.parametrize("options", [{"seed": 0}, {"onnx_outputs": ["*"]}, {"route": "bytes,preallocated"}])
def test_random_ops_get_one_seed_in_every_binding(parity, model, options):
    result = parity.check(model(RANDOM_MODEL), **options)
    assert result, result.explain()
    assert "(Bernoulli, Dropout, Multinomial, RandomNormalLike, RandomUniform) were given one seed" in result.explain()
    assert result.outputs("java")["gap"].all()


def test_the_seed_chooses_the_random_numbers(parity, model):
    path = model("g () => (float[4] y) { y = RandomNormal<shape = [4]>() }")
    first, again, other = (parity.check(path, seed=seed).outputs("dotnet")["y"].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_rejected_set_uses_up_no_random_numbers(parity, model, faults):
    refusing = fault("refuse-negative", "python java dotnet")
    path = model(f"g (float[N,3] x) => (float[N,3] y) {{ r = RandomUniformLike(x) a = Mul(r, x) y = {refusing}(a) }}")
    old = parity.check(path, libraries=[faults])
    used = only_check(old).inputs
    assert min(used.set_aside) < used.sets, "a set is accepted after one that is rejected"
    again = parity.check(path, libraries=[faults], load_inputs=old.folder, load_outputs=old.folder)
    assert again and diff(old, again).exit_status == 0, again.explain()


def test_a_seed_does_not_hide_a_fault(parity, model, faults):
    path = model(f"g (float[4] x) => (float[4] y) {{ a = RandomNormalLike(x) y = {fault('one-bit', 'dotnet')}(a) }}")
    finding = only_check(parity.check(path, libraries=[faults]))
    assert (finding.verdict, finding.departing) == ("differ", ["dotnet"])


TWO_INPUTS = "g (float[N,2] a, float[N,2] b) => (float[N,2] y) { y = Add(a, b) }"


def test_inputs_that_are_left_out_are_generated_and_named(parity, model, tmp_path):
    np.save(tmp_path / "a.npy", np.full((5, 2), 3, np.float32))
    result = parity.check(model(TWO_INPUTS), load_inputs=[tmp_path / "a.npy"])
    assert result
    assert "From a.npy: a float32[5,2] all 3. Generated from seed 1: b float32[5,2] from " in result.explain()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"load_outputs": {"y": np.ones((1, 2), np.float32)}}, "have no 'b', which the expected outputs depend on"),
        ({"val_range": {"a": [0, 1]}}, "'a' is loaded"),
    ],
)
def test_what_cannot_go_with_inputs_that_are_partly_loaded(parity, model, options, words):
    with pytest.raises(InputError, match=words):
        parity.check(model(TWO_INPUTS), load_inputs={"a": np.ones((1, 2), np.float32)}, **options)


def test_expected_outputs_that_were_made_for_other_generated_inputs_say_so(parity, model):
    path, old = model(TWO_INPUTS), {"y": np.ones((4, 2), np.float32)}
    with pytest.raises(InputError, match=r"no longer fit the generated inputs.*--load-inputs OLD_RUN"):
        parity.check(path, load_outputs=old)
    finding = only_check(parity.check(path, load_outputs=old, iterations=1))
    assert finding.verdict == "wrong" and "may no longer fit" in finding.summary

"""Inputs that look varied may still leave a row, a category, a comparison or a branch untouched."""

import numpy as np
import pytest

from support.generated import feeds, parsed, values_of

BRANCH = "y = If(test) <then_branch = a () => (t) { t = Abs(x) }, else_branch = b () => (t) { t = Neg(x) }>"


def table(rows):
    return np.zeros((rows, 2), np.float32)


@pytest.mark.parametrize("name", ["temperature", "wind_speed", "conf", "petal_length", "position", "wears_mask", "sr"])
@pytest.mark.parametrize("type", ["float[n, 1]", "int64[n]"])
@pytest.mark.parametrize(
    "body",
    [
        "y = ai.onnx.ml.Scaler<offset=[500.0], scale=[0.01]>(c)",
        "y = ai.onnx.ml.LinearRegressor<coefficients=[1.0, 2.0]>(c)",
        "y = Gemm(c, w)",
    ],
)
def test_a_feature_is_a_number_whatever_it_is_called(name, type, body):
    model = parsed(
        f"""g ({type} {name}, {type} other) => (y) {{
            j = Concat<axis=-1>(other, {name}) c = Cast<to=1>(j) {body} }}""",
        w=table(2),
    )
    values = values_of(name, model)
    assert values.min() < 0 and values.max() > 10


@pytest.mark.parametrize("name", ["item_type_ids", "segment_ids", "masked_ids", "mask_token", "position", "size"])
def test_a_table_is_spanned_whatever_its_index_is_called(name):
    for others in ("", ", float[n] price"):
        model = parsed(f"g (int64[n, 2] {name} {others}) => (y) {{ y = Gather(t, {name}) }}", t=table(12))
        assert set(values_of(name, model)) == set(range(12))


@pytest.mark.parametrize(
    "body",
    [
        "j = Concat<axis=0>(half, half) y = Gather(j, x)",
        "j = Tanh(whole) y = Gather(j, x)",
        "i = Mul(x, attention_mask) y = Gather(whole, i)",
        "i = Abs(x) y = Gather(whole, i)",
        "i = Mod(x, rows) e = Gather(whole, i) y = MatMul(e, half)",
        "is_low = Less(x, zero) wrapped = Add(x, rows) i = Where(is_low, wrapped, x) y = Gather(whole, i)",
        "y = GatherND(whole, x)",
    ],
)
def test_a_table_or_an_index_that_is_computed_is_spanned(body):
    model = parsed(
        f"g (int64[n, m] x, int64[n, m] attention_mask) => (y) {{ {body} }}",
        half=table(250),
        whole=table(500),
        rows=np.array(500),
        zero=np.array(0),
    )
    values = set(values_of("x", model))
    assert 499 in values and len(values & set(range(100, 500))) > 20


def test_positions_reach_the_end_of_their_table():
    model = parsed(
        "g (int64[n, m] input_ids, int64[n, m] position_ids) => (y) { y = Gather(t, position_ids) }", t=table(512)
    )
    assert values_of("position_ids", model).max() == 511


@pytest.mark.parametrize("name", ["attention_mask", "token_type_ids", "position_ids", "lengths", "audio", "state"])
def test_a_range_for_one_input_overrules_a_guess_from_its_name(name):
    shape = "300" if name == "lengths" else "1, 300"
    values = values_of(name, parsed(f"g (int64[{shape}] {name}) => (y) {{ }}"), val_range={name: (-900, 900)})
    assert -900 <= values.min() < -800 and 800 < values.max() <= 900


def test_a_model_of_one_row_meets_every_category_and_an_unknown_one():
    towns = ", ".join(f'"town {index}"' for index in range(14))
    model = parsed(f"""g (string[1] a, string[1] b, int64[1] c, int64[1] d) => (y) {{
        w = ai.onnx.ml.LabelEncoder<keys_strings=[{towns}]>(a) x = ai.onnx.ml.LabelEncoder<keys_strings=[{towns}]>(b)
        y = ai.onnx.ml.OneHotEncoder<cats_int64s={list(range(100, 114))}>(c)
        z = ai.onnx.ml.OneHotEncoder<cats_int64s={list(range(100, 114))}>(d) }}""")
    assert [len(set(values_of(name, model))) for name in "abcd"] == [15] * 4


@pytest.mark.parametrize("rows", [12, 900])
def test_a_single_index_meets_a_short_table_in_full_and_both_ends_of_a_long_one(rows):
    values = set(values_of("voice", parsed("g (int64[1] voice) => (y) { y = Gather(t, voice) }", t=table(rows))))
    assert values >= {0, rows - 1} and len(values) >= 12


def test_an_empty_batch_needs_no_categories():
    model = parsed('g (string[n, 1] x) => (y) { y = ai.onnx.ml.LabelEncoder<keys_strings=["a"]>(x) }')
    assert [feed["x"].shape for feed in feeds(model, dims={"n": 0})] == [(0, 1)]


def test_a_batch_is_large_enough_for_every_category():
    towns = ", ".join(f'"town {index}"' for index in range(700))
    model = parsed(f"g (string[n] x) => (y) {{ y = ai.onnx.ml.LabelEncoder<keys_strings=[{towns}]>(x) }}")
    assert len(set(values_of("x", model))) == 701


@pytest.mark.parametrize("type", ["float[n, 1]", "float[n, m, 1]", "int64[1]"])
@pytest.mark.parametrize("edges", [[-70000, 30000], [18000, 35000, 50000, 65000, 90000]])
def test_values_meet_every_edge_of_a_list_of_buckets(type, edges):
    values = values_of("x", parsed(f"g ({type} x) => (y) {{ y = Greater(x, edges) }}", edges=np.array(edges)))
    for edge in edges:
        assert set(np.sign(values[np.abs(values - edge) < 200] - edge)) == {-1, 0, 1}


@pytest.mark.parametrize("type", ["float", "int64[1, 2]", "float[1, 3, 16, 16]"])
def test_values_meet_each_of_several_constants(type):
    constants = {f"c{index}": np.array(20000 * index) for index in range(1, 6)}
    body = " ".join(f"y{name} = Less(x, {name})" for name in constants)
    values = values_of("x", parsed(f"g ({type} x) => (y) {{ {body} }}", **constants))
    assert set(values) >= set(map(int, constants.values()))


@pytest.mark.parametrize(
    ("inputs", "test", "outcome"),
    [
        ("float[1, 3, 16, 16] x", "m = ReduceMean(x) test = Greater(m, high)", lambda x: x.mean() > 777),
        ("uint8[1, 16, 16, 3] x", "m = ReduceMax(x) test = Less(m, three)", lambda x: x.max() < 3),
        ("float[64] x", "a = Abs(x) m = ReduceMax(a) test = Less(m, tiny)", lambda x: np.abs(x).max() < 0.001),
        ("float[64] x", "m = ReduceL2(x) test = Less(m, tiny)", lambda x: np.linalg.norm(x) < 0.001),
        (
            "float[64] x",
            "m = ReduceSum(x) p = Greater(m, high) q = Less(m, higher) test = And(p, q)",
            lambda x: 777 < x.sum() < 800,
        ),
        (
            "int64[2] x",
            "a = Gather(x, zero) b = Gather(x, one) p = Equal(a, high) q = Equal(b, three) test = And(p, q)",
            lambda x: x.tolist() == [777, 3],
        ),
        ("float[n, 3] x", "s = Size(x) test = Equal(s, high)", lambda x: x.size == 777),
    ],
)
def test_each_side_of_a_branch_is_taken(inputs, test, outcome):
    constants = {"zero": 0, "one": 1, "three": 3, "high": 777, "higher": 800, "tiny": 0.001}
    model = parsed(
        f"g ({inputs}) => (y) {{ {test} {BRANCH} }}", **{name: np.array(each) for name, each in constants.items()}
    )
    assert {bool(outcome(feed["x"])) for feed in feeds(model)} == {True, False}


def test_a_branch_on_four_numbers_is_taken():
    tests = "p = Greater(a, k) q = Less(b, k) r = Greater(c, k) s = Less(d, k) t = And(p, q) u = And(r, s)"
    model = parsed(
        f"g (float[2] x, float a, float b, float c, float d) => (y) {{ {tests} test = And(t, u) {BRANCH} }}",
        k=np.array(50000),
    )
    assert len({tuple(bool(feed[name] > 50000) for name in "abcd") for feed in feeds(model)}) == 16


def test_the_constants_of_two_columns_meet_in_one_row():
    model = parsed("g (int64[n, 2] x) => (y) { y = Equal(x, pair) }", pair=np.array([70000, 90000]))
    assert [70000, 90000] in values_of("x", model).reshape(-1, 2).tolist()


def test_a_branch_on_a_setting_named_like_a_length_is_taken():
    model = parsed(f"g (float[2] x, int64 length) => (y) {{ test = Greater(length, c) {BRANCH} }}", c=np.array(500))
    assert values_of("length", model).min() <= 500 < values_of("length", model).max()


def test_both_sides_of_a_switch_get_wide_values():
    model = parsed(f"g (float[8] x, int64 mode) => (y) {{ test = Equal(mode, c) {BRANCH} }}", c=np.array(7))
    assert {int(feed["mode"]) == 7 for feed in feeds(model) if feed["x"].max() > 1000} == {True, False}


def test_an_index_that_a_branch_tests_still_spans_its_table():
    body = f"row = Gather(voices, k) test = Equal(k, c) {BRANCH}"
    model = parsed(f"g (float[2] x, int64 k) => (y) {{ {body} }}", c=np.array(0), voices=table(20))
    assert set(values_of("k", model)) == set(range(20))


def test_long_rows_still_come_in_a_batch():
    sets = feeds(parsed("g (float[batch, 1000000] x) => (y) { }"))
    assert max(len(feed["x"]) for feed in sets) > 1
    assert sum(feed["x"].nbytes for feed in feeds(parsed("g (float[batch, 70000] x) => (y) { }"))) < 8 << 20

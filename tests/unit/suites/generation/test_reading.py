"""What a graph says about its inputs shows in the generated values."""

import numpy as np
import pytest

from support.generated import feeds, parsed, shapes, values_of


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize(
    ("body", "lowest", "highest"),
    [
        ("y = Gather(table, x)", 0, 299),
        ("c = Cast<to=6>(x) u = Unsqueeze(c, one) y = Gather(table, u)", 0, 299),
        ("s = Sub(x, one) y = Gather(table, s)", 1, 300),
        ("y = Gather<axis=1>(table, x)", 0, 4),
        ("d = DequantizeLinear(quantised, scale) y = Gather(d, x)", 0, 69),
        ("y = com.microsoft.GatherBlockQuantized(quantised, x, scale)", 0, 69),
        ("y, m = com.microsoft.EmbedLayerNormalization(x, , table, table)", 0, 299),
        ("depth = Constant<value_int=9>() y = OneHot(x, depth, one)", 0, 8),
        ("a = Gather(table, x) y = Gather(quantised, x)", 0, 69),
        ("y = local.Lookup(table, x)", 0, 299),
        (
            "y = If(one) <then_branch=a () => (t) { t = Gather(table, x) }, else_branch=b () => (t) { t = Abs(x) }>",
            0,
            299,
        ),
    ],
)
def test_indices_span_their_table_and_stay_inside_it(body, lowest, highest):
    model = parsed(
        f"""g (int64[n, m] x) => (y) {{ {body} }}
        <domain: "local", opset_import: ["": 20]> Lookup (t, i) => (o) {{ o = Gather(t, i) }}""",
        table=zeros(300, 5),
        quantised=zeros(70, 5, dtype=np.uint8),
        scale=np.float32(1),
        one=np.array([1]),
    )
    x = values_of("x", model)
    assert (x.min(), x.max()) == (lowest, highest)
    assert len(set(x)) > (highest - lowest) / 3


def test_each_column_has_its_own_table():
    model = parsed(
        """g (int64[n, 2] x) => (a, b) {
            first, second = Split<axis=1, num_outputs=2>(x)
            a = Gather(users, first) b = Gather(items, second) }""",
        users=zeros(5, 2),
        items=zeros(50, 2),
    )
    assert values_of("x", model).reshape(-1, 2).max(axis=0).tolist() == [4, 49]


def test_no_sequence_is_longer_than_the_table_of_positions():
    model = parsed(
        """g (int64[n, m] x) => (a, b) {
            length = Shape<start=1>(x) places = Range(zero, length, one)
            a = Gather(words, x) b = Gather(positions, places) }""",
        words=zeros(99, 2),
        positions=zeros(12, 2),
        zero=np.array(0),
        one=np.array(1),
    )
    assert 8 < max(each["x"][1] for each in shapes(model)) <= 12


def test_a_mask_is_known_by_its_use():
    model = parsed(
        """g (float[n, m, 2] a, int64[n, m] b) => (y) {
            c = Cast<to=1>(b) s = Sub(one, c) m = Mul(s, low) y = Add(a, m) }""",
        one=np.float32(1),
        low=np.float32(-10000),
    )
    assert feeds(model)[0]["b"].all() and set(values_of("b", model)) == {0, 1}


def test_lengths_measure_the_axis_that_the_op_takes_for_time():
    model = parsed("g (float[steps, batch, 2] x, int32[batch] n) => (y) { y = LSTM(x, w, w, , n) }", w=zeros(1))
    assert all(feed["n"].max() == len(feed["x"]) for feed in feeds(model))


@pytest.mark.parametrize(
    "body",
    [
        "y = ai.onnx.ml.Scaler<offset=[5000.0, -2.0], scale=[0.01, 10.0]>(x)",
        "c = Sub(x, mean) s = Div(c, deviation) y = MatMul(s, w)",
    ],
)
def test_typical_values_are_on_the_scale_that_the_graph_normalises(body):
    constants = {"mean": np.float32([5000, -2]), "deviation": np.float32([100, 0.1]), "w": zeros(2, 2)}
    x = feeds(parsed(f"g (float[400, 2] x) => (y) {{ {body} }}", **constants))[0]["x"]
    normal = (x - constants["mean"]) / constants["deviation"]
    assert np.abs(normal.mean(axis=0)).max() < 0.6
    assert 0.6 < normal.std(axis=0).min() <= normal.std(axis=0).max() < 1.6


def test_an_image_that_the_graph_divides_by_255_has_bytes():
    model = parsed(
        "g (float[1, 3, 32, 32] x) => (y) { s = Div(x, full) y = Conv(s, w) }",
        full=np.float32(255),
        w=zeros(1, 3, 1, 1),
    )
    assert all(feed["x"].max() > 200 for feed in feeds(model))


def test_rows_lie_near_the_support_vectors():
    model = parsed("""g (float[n, 2] x) => (y) {
        y = ai.onnx.ml.SVMRegressor<n_supports=2, support_vectors=[700.0, -30.0, 705.0, -31.0]>(x) }""")
    rows = values_of("x", model).reshape(-1, 2)
    assert np.count_nonzero(np.abs(rows - [702, -30]).max(axis=1) < 4) > 100


@pytest.mark.parametrize(("zeros", "unknown"), [(1, 1), (0, 0)])
def test_every_category_is_used_and_an_unknown_one_where_that_is_allowed(zeros, unknown):
    model = parsed(f"""g (string[n, 1] town, int64[1, 1] code) => (a, b) {{
        a = ai.onnx.ml.OneHotEncoder<cats_strings=["Oslo", "Lima", "Pune"], zeros={zeros}>(town)
        b = ai.onnx.ml.OneHotEncoder<cats_int64s=[10, 200], zeros={zeros}>(code) }}""")
    assert set(values_of("town", model)) >= {"Oslo", "Lima", "Pune"}
    assert len(set(values_of("town", model))) == 3 + unknown
    assert set(values_of("code", model)) >= {10, 200}


def test_a_map_has_the_keys_of_its_vectorizer():
    model = parsed("""g (map(string, float) x) => (y) {
        y = ai.onnx.ml.DictVectorizer<string_vocabulary=["age", "height", "weight"]>(x) }""")
    keys = [set(feed["x"]) for feed in feeds(model)]
    assert keys[0] == {"age", "height", "weight"}
    assert any(each - keys[0] and keys[0] - each for each in keys)


def test_sentences_use_the_vocabulary_and_its_phrases():
    model = parsed("""g (string[n] x) => (y) {
        t = com.microsoft.Tokenizer(x)
        y = TfIdfVectorizer<pool_strings=["red", "fox", "hen", "barn", "owl"], ngram_counts=[0, 3]>(t) }""")
    text = " | ".join(feeds(model)[0]["x"]).lower()
    assert all(phrase in text for phrase in ("red", "fox", "hen", "barn owl"))


@pytest.mark.parametrize("body", ["y = Less(x, c)", "y = Equal(c, x)", "y = Clip(x, , c)", "y = Max(x, c)"])
@pytest.mark.parametrize("type", ["float", "int64[n]"])
def test_values_lie_on_and_beside_a_constant(body, type):
    x = values_of("x", parsed(f"g ({type} x) => (y) {{ {body} }}", c=np.array(77777)))
    near = x[np.abs(x - 77777) < 200]
    assert set(np.sign(near - 77777)) == {-1, 0, 1}


BRANCH = "y = If(test) <then_branch = a () => (t) { t = Abs(x) }, else_branch = b () => (t) { t = Neg(x) }>"


@pytest.mark.parametrize(
    ("inputs", "test", "outcome"),
    [
        ("float[n] x, bool test", "", lambda feed: feed["test"]),
        ("float[n] x, int64 k", "test = Equal(k, c)", lambda feed: feed["k"] == 123456),
        ("float[n] x", "m = ReduceMin(x) test = Greater(m, c)", lambda feed: feed["x"].min() > 123456),
        ("float[9] x", "m = ReduceSum(x) n = Neg(m) test = Less(n, c)", lambda feed: -feed["x"].sum() < 123456),
        ("float[n] x", "s = Shape(x) d = Gather(s, zero) test = Equal(d, size)", lambda feed: len(feed["x"]) == 37),
    ],
)
def test_each_side_of_a_branch_is_taken(inputs, test, outcome):
    model = parsed(
        f"g ({inputs}) => (y) {{ {test} {BRANCH} }}", c=np.array(123456), size=np.array(37), zero=np.array(0)
    )
    assert {bool(outcome(feed)) for feed in feeds(model)} == {True, False}


def test_nested_flags_meet_in_every_combination():
    model = parsed(f"g (float[2] x, bool a, bool b, bool c) => (y) {{ d = And(a, b) test = And(d, c) {BRANCH} }}")
    assert len({(bool(feed["a"]), bool(feed["b"]), bool(feed["c"])) for feed in feeds(model)}) == 8


def test_frames_of_sound_suit_the_sample_rate():
    model = parsed(
        f"g (float[?, ?] x, float[2, ?, 8] state, int64 sr) => (y) {{ test = Equal(sr, c) {BRANCH} }}",
        c=np.array(16000),
    )
    sets = feeds(model)
    assert (sets[0]["sr"], sets[0]["x"].shape) == (16000, (1, 512))
    assert any((feed["sr"], feed["x"].shape) == (8000, (1, 256)) for feed in sets)
    assert all(feed["state"].shape[1] == len(feed["x"]) and np.abs(feed["x"]).max() < 1.1 for feed in sets)


LOOP = "<body = b (i, go, v) => (more, w) { w = Add(v, x) more = Less(w, big) }>"


@pytest.mark.parametrize(
    ("inputs", "body", "most"),
    [
        ("int64 x", "y = Range(one, x, one)", 256),
        ("int64[6] x", "y = ConstantOfShape(x)", 4),
        ("int64[2] x", "d = Mul(x, x) y = Tile(one, d)", 8),
        ("int64[1] x", "m = Mul(x, big) y = Expand(one, m)", 0),
        ("float[n, 3] x", "e = Exp(x) s = ReduceSum(e) c = Cast<to=7>(s) y = Pad(one, c)", 1),
        ("float[1, 3, 32, 32] x", "s = ReduceMax(x) y = Range(one, s, one)", 1),
        ("float[4] x", "y = Resize(one, , x)", 2),
        ("int64 x", "y = local.Count(x)", 256),
        ("int64 x", f"y = Loop(x, , one) {LOOP}", 256),
    ],
)
def test_what_decides_a_size_stays_small(inputs, body, most):
    model = parsed(
        f"""g ({inputs}) => (y) {{ {body} }}
        <domain: "local", opset_import: ["": 20]> Count (n) => (o) {{ o = ConstantOfShape(n) }}""",
        one=np.array(1),
        big=np.array(10**9),
    )
    assert np.abs(values_of("x", model, iterations=20)).max() <= most


def test_a_step_that_ends_a_loop_is_never_zero_or_negative():
    model = parsed(f"g (float x) => (y) {{ y = Loop(, , one) {LOOP} }}", one=np.float32(1), big=np.float32(100))
    assert values_of("x", model, iterations=20).min() >= 0.5


def test_an_input_whose_shape_alone_decides_a_size_is_still_wide():
    assert values_of("x", parsed("g (float[n] x) => (y) { s = Shape(x) y = ConstantOfShape(s) }")).max() > 1000


@pytest.mark.parametrize(
    ("type", "body", "divisor"),
    [
        ("int32", "y = Div(three, x)", lambda x: x),
        ("uint8", "y = Mod(three, x)", lambda x: x),
        ("int64", "d = Sub(x, three) y = Div(three, d)", lambda x: x - 3),
        ("int64", "d = Mul(x, x) y = Div(three, d)", lambda x: x * x),
        ("float", "d = Cast<to=7>(x) y = Div(three, d)", np.trunc),
    ],
)
def test_an_integer_divisor_is_never_zero(type, body, divisor):
    x = values_of("x", parsed(f"g ({type}[n] x) => (y) {{ {body} }}", three=np.array(3)))
    assert divisor(x).all() and len(set(x)) > 5


def test_wide_values_suit_half_floats_and_deep_networks():
    assert np.abs(values_of("x", parsed("g (float[n] x) => (y) { y = Cast<to=10>(x) }"))).max() <= 16
    layers = " ".join(f"h{index + 1} = MatMul(h{index}, w)" for index in range(6))
    assert np.abs(values_of("h0", parsed(f"g (float[n, 2] h0) => (h6) {{ {layers} }}", w=zeros(2, 2)))).max() <= 4


def test_a_logarithm_gets_positive_values_first():
    model = parsed("g (float[50] x) => (y) { s = Sub(x, c) y = Log(s) }", c=np.float32(40))
    assert feeds(model)[0]["x"].min() > 40


def test_weights_and_strides_decide_open_sizes():
    model = parsed("g (float[?, ?] x) => (y) { y = Gemm<transB=1>(x, w) }", w=zeros(3, 11))
    assert {each["x"][1] for each in shapes(model)} == {11}
    model = parsed("g (float[?, ?, ?, ?] x) => (y) { y = Conv<strides=[64, 64]>(x, w) }", w=zeros(2, 3, 100, 100))
    for each in shapes(model):
        assert each["x"][1] == 3 and all(side >= 100 and side % 64 == 0 for side in each["x"][2:])


def test_a_reader_of_text_gets_a_line():
    model = parsed("g (float[?, 3, ?, ?] x) => (y) { y = Conv<strides=[32, 4]>(x, w) }", w=zeros(2, 3, 1, 1))
    assert shapes(model)[0]["x"] == (1, 3, 32, 224)


def test_a_network_of_one_row_gets_more_sets():
    assert len(feeds(parsed("g (float[1, 4] x) => (y) { y = MatMul(x, w) }", w=zeros(4, 2)))) > 8


@pytest.mark.parametrize(
    ("inputs", "body", "size"),
    [
        ("float[1, 3, 32, 32] x", "v = Mul(x, x)", lambda x: x * x),
        ("float[n, 9] x", "r = Reciprocal(x) v = Mul(r, r)", lambda x: 1 / (x * x)),
        ("float[n, 9] x", "v = Div(one, x)", lambda x: 1 / x),
    ],
)
def test_a_size_that_is_computed_from_many_values_stays_small(inputs, body, size):
    model = parsed(f"g ({inputs}) => (y) {{ {body} s = ReduceSum(v) y = Range(one, s, one) }}", one=np.float32(1))
    assert np.abs(size(values_of("x", model, iterations=30))).max() <= 4


@pytest.mark.parametrize(
    ("inputs", "body", "fits"),
    [
        ("float[?, ?] x", "y = Sub(x, row)", lambda x: x[-1] == 13),
        ("float[?, ?, ?] x", "y = LayerNormalization(x, row)", lambda x: x[-1] == 13),
        ("float[?, ?, ?] x", "y = LSTM(x, gates, gates)", lambda x: x[-1] == 13),
        ("float[?, ?] x", "y = MatMul(matrix, x)", lambda x: x[0] == 13),
        ("float[?, 13] a, float[?, ?] x", "y = MatMul(a, x)", lambda x: x[0] == 13),
        ("float[?] x", "y = Reshape(x, by_13)", lambda x: x[0] % 13 == 0),
        ("float[?, ?] x", "y = Reshape(x, by_13)", lambda x: x[0] * x[1] % 13 == 0),
        ("float[?, ?] x", "y, i = TopK(x, hundred)", lambda x: x[-1] >= 100),
        ("float[?, ?] x", "y = Gather<axis=1>(x, hundred)", lambda x: x[-1] > 100),
    ],
)
def test_open_sizes_fit_the_first_op(inputs, body, fits):
    constants = {"row": zeros(13), "gates": zeros(1, 4, 13), "matrix": zeros(2, 13)}
    model = parsed(f"g ({inputs}) => (y) {{ {body} }}", by_13=np.array([-1, 13]), hundred=np.array([100]), **constants)
    assert all(fits(each["x"]) for each in shapes(model))


def test_sizes_that_already_fit_stay_open():
    body = "a = Reshape(x, by_13) b, i = TopK(z, one) y = Mul(z, single)"
    model = parsed(
        f"g (float[n, 13] x, float[n, m] z) => (y) {{ {body} }}",
        by_13=np.array([-1, 13]),
        one=np.array([1]),
        single=zeros(1),
    )
    assert len({each["x"][0] for each in shapes(model)}) > 2 and len({each["z"][1] for each in shapes(model)}) > 2


def test_indices_stay_inside_a_table_that_is_an_input_and_span_it():
    sets = feeds(parsed("g (float[rows, 2] t, int64[50] x) => (y) { y = Gather(t, x) }"))
    assert all(0 <= feed["x"].min() <= feed["x"].max() < len(feed["t"]) for feed in sets)
    assert max(feed["x"].max() for feed in sets) > 100

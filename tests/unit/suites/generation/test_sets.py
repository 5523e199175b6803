"""How many sets of inputs are generated, and what binds them all."""

import numpy as np
import pytest
from onnx import TensorProto as T

from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError
from support.generated import feeds, input_sets, parsed, shapes, with_inputs

TABLE = with_inputs(x=(T.FLOAT, ["n", 3]))
ENCODER = with_inputs(
    input_ids=(T.INT64, [None, None]), attention_mask=(T.INT64, [None, None]), token_type_ids=(T.INT64, [None, None])
)


def as_bytes(feed):
    return tuple((value.shape, value.tobytes()) for value in feed.values())


def test_the_default_sets_have_both_signs_wide_magnitudes_and_batches():
    sets = feeds(TABLE)
    assert input_sets(TABLE)[0].purpose == "typical values"
    assert 0 <= sets[0]["x"].min() < sets[0]["x"].max() < 1
    values = np.concatenate([feed["x"] for feed in sets])
    assert values.min() < -1000 and values.max() > 1000 and 0 in values
    assert {len(feed["x"]) for feed in sets} >= {1, 4, 256}
    assert len(set(map(as_bytes, sets))) == len(sets)


@pytest.mark.parametrize("seed", range(5))
def test_even_a_scalar_gets_both_signs_and_a_flag_both_values(seed):
    sets = feeds(with_inputs(x=(T.FLOAT, []), n=(T.INT32, []), flag=(T.BOOL, [])), seed=seed)
    assert min(feed["x"] for feed in sets) < 0 < 1000 < max(feed["x"] for feed in sets)
    assert min(feed["n"] for feed in sets) < 0 < 1000 < max(feed["n"] for feed in sets)
    assert all(sets[0][name] != sets[1][name] for name in ("x", "n", "flag"))


@pytest.mark.parametrize("count", [1, 2, 30])
def test_iterations_is_the_exact_number_of_sets(count):
    assert len(set(map(as_bytes, feeds(TABLE, iterations=count)))) == count
    assert len(feeds(with_inputs(flag=(T.BOOL, [])), iterations=count)) == count
    assert len(feeds(with_inputs(), iterations=count)) == count


def test_no_set_is_repeated_by_default():
    assert len(feeds(with_inputs(flag=(T.BOOL, [])))) == 2
    assert feeds(with_inputs()) == [{}]


def test_large_inputs_get_one_set_and_huge_ones_are_refused():
    assert shapes(TABLE, dims={"n": 1_500_000}) == [{"x": (1_500_000, 3)}]
    with pytest.raises(InputError, match="would take"):
        feeds(TABLE, dims={"n": 10**12})


def test_the_seed_alone_decides_the_bytes():
    assert list(map(as_bytes, feeds(TABLE))) == list(map(as_bytes, feeds(TABLE)))
    assert not set(map(as_bytes, feeds(TABLE))) & set(map(as_bytes, feeds(TABLE, seed=2)))


def test_a_range_binds_every_set():
    model = with_inputs(
        ints=(T.INT64, [200]), bytes=(T.UINT8, [200]), floats=(T.FLOAT, ["n"]), image=(T.FLOAT, [1, 3, 16, 16])
    )
    for feed in feeds(model, val_range={"": (-3, 3), "floats": (10, 11)}):
        assert (set(feed["ints"]), set(feed["bytes"])) == (set(range(-3, 4)), set(range(4)))
        assert 10 <= feed["floats"].min() <= feed["floats"].max() <= 11
        assert -3 <= feed["image"].min() < feed["image"].max() <= 3
    with pytest.raises(InputError, match="does not suit the input 'bytes'"):
        feeds(model, val_range={"": (-3, -1)})


def test_a_flag_that_could_do_nothing_is_refused():
    model = parsed("g (string[n] town, map(int64, float[n]) counts) => (y) { }")
    with pytest.raises(InputError, match="'town' is text"):
        feeds(model, val_range={"town": (0, 5)})
    with pytest.raises(InputError, match="'counts' is a map"):
        feeds(model, input_shapes={"counts": (5,)})


@pytest.mark.parametrize("options", [{}, {"val_range": {"": (0, 1)}}])
def test_every_type_gets_finite_values(options):
    model = with_inputs(**{name: (element.onnx_code, [40]) for name, element in TYPES.items()})
    for each in input_sets(model, **options):
        assert {name: value.type for name, value in each.values.items()} == {name: name for name in TYPES}
    for feed in feeds(model, **options):
        assert all(np.isfinite(feed[name].astype(complex)).all() for name in TYPES if name != "string")
    assert "\U0001f600" in feeds(model)[0]["string"][0]


def test_a_uint8_image_spans_its_range_and_is_no_noise():
    for feed in feeds(with_inputs(x=(T.UINT8, [1, 96, 96, 3]))):
        image = feed["x"].astype(int)
        assert image.min() < 64 and image.max() > 192
        assert np.abs(np.diff(image, axis=2)).mean() < 30


def test_loaded_tokens_get_a_mask_of_their_shape():
    ids = np.arange(14).reshape(2, 7)
    (feed,) = feeds(ENCODER, [{"input_ids": ids}])
    assert (feed["input_ids"] == ids).all()
    assert feed["attention_mask"].tolist() == np.ones((2, 7)).tolist()
    assert feed["token_type_ids"].tolist() == np.zeros((2, 7)).tolist()
    several = shapes(ENCODER, [{"input_ids": ids}, {"input_ids": ids[:1, :3]}])
    assert [each["attention_mask"] for each in several] == [(2, 7), (1, 3)]


def test_one_loaded_set_is_joined_by_as_many_as_the_rest_calls_for():
    model = with_inputs(a=(T.FLOAT, ["n", 2]), b=(T.FLOAT, ["n"]))
    loaded = {"a": np.ones((5, 2), np.float32), "weight": np.zeros(1)}
    sets = feeds(model, [loaded])
    assert len({feed["b"].tobytes() for feed in sets}) == len(sets) > 1
    assert all(feed["b"].shape == (5,) and (feed["a"] == 1).all() and "weight" in feed for feed in sets)
    assert len(feeds(model, [loaded], iterations=7)) == 7
    with pytest.raises(InputError, match="does not fit"):
        feeds(model, [loaded], dims={"n": 6})


def test_a_few_integers_are_also_tried_as_ones_and_zeros():
    settings = [feed["mode"].tolist() for feed in feeds(with_inputs(mode=(T.INT64, [3])))]
    assert [1, 1, 1] in settings and [0, 0, 0] in settings

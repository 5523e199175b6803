"""How the dimensions of generated inputs relate."""

import numpy as np
import pytest
from onnx import TensorProto as T

from ort_parity.errors import InputError
from support.generated import feeds, shapes, with_inputs


def floats(**declared):
    return with_inputs(**{name: (T.FLOAT, shape) for name, shape in declared.items()})


def decoder(mask_length):
    return with_inputs(
        input_ids=(T.INT64, ["batch_size", "sequence_length"]),
        attention_mask=(T.INT64, ["batch_size", mask_length]),
        position_ids=(T.INT64, ["batch_size", "sequence_length"]),
        past_key=(T.FLOAT, ["batch_size", 3, "past_sequence_length", 8]),
        use_cache_branch=(T.BOOL, [1]),
    )


def test_a_stated_shape_or_dimension_binds_every_input_and_set():
    model = floats(a=["batch", "length"], b=["batch", "length"])
    assert {each["b"] for each in shapes(model, input_shapes={"a": [8, 128]})} == {(8, 128)}
    by_dim = shapes(model, dims={"length": 9})
    assert {each["a"][1] for each in by_dim} == {each["b"][1] for each in by_dim} == {9}
    assert len({each["a"][0] for each in by_dim}) > 1


def test_a_wrong_dimension_is_refused():
    model = floats(a=["batch", "length"], b=["?"])
    with pytest.raises(InputError, match="No input") as refusal:
        shapes(model, dims={"bach": 2})
    assert refusal.value.remedy == "Did you mean 'batch'?"
    with pytest.raises(InputError, match="dimension named '\\?'"):
        shapes(model, dims={"?": 2})
    with pytest.raises(InputError, match="does not fit"):
        shapes(model, dims={"batch": 2}, input_shapes={"a": [3, 3]})


@pytest.mark.parametrize("open", ["?", None, "", "None", "-1"])
def test_placeholders_are_not_one_dimension(open):
    model = floats(x=[open, 3, open, open])
    assert shapes(model)[0] == {"x": (1, 3, 224, 224)}
    assert shapes(model, input_shapes={"x": [2, 3, 48, 320]})[0] == {"x": (2, 3, 48, 320)}


@pytest.mark.parametrize(
    "mask_length",
    ["past_sequence_length + 1", "total_sequence_length", "past_sequence_length + sequence_length", None],
)
@pytest.mark.parametrize("dims", [{}, {"past_sequence_length": 7}, {"sequence_length": 3}])
def test_a_decoders_mask_covers_the_past_and_the_new_tokens(mask_length, dims):
    sets = feeds(decoder(mask_length), dims=dims)
    for feed in sets:
        past, new = feed["past_key"].shape[2], feed["input_ids"].shape[1]
        assert feed["attention_mask"].shape[1] == past + new
        assert feed["use_cache_branch"].tolist() == [past > 0]
        assert not past or feed["position_ids"][0].tolist() == list(range(past, past + new))
        assert (past, new) == (dims.get("past_sequence_length", past), dims.get("sequence_length", new))
    if not dims:
        assert {feed["past_key"].size > 0 for feed in sets} == {True, False}


def test_a_decoder_is_padded_at_the_start_of_its_past():
    masks = [feed["attention_mask"] for feed in feeds(decoder("total_sequence_length"))]
    assert all(mask[:, -1].all() for mask in masks) and not all(mask.all() for mask in masks)


def test_a_mask_follows_an_image_or_a_sound():
    for each in shapes(with_inputs(pixel_mask=(T.INT64, [None] * 3), pixels=(T.FLOAT, [None, 3, None, None]))):
        assert each["pixel_mask"][1:] == each["pixels"][2:]
    for each in shapes(with_inputs(audio=(T.FLOAT, [None, None]), attention_mask=(T.INT64, [None, None]))):
        assert each["attention_mask"] == each["audio"] and each["audio"][1] >= 4000


def test_the_past_is_found_from_the_total():
    model = decoder("total_sequence_length")
    assert shapes(model, dims={"total_sequence_length": 10})[0]["past_key"] == (1, 3, 9, 8)
    loaded = {"input_ids": np.ones((2, 6), np.int64), "attention_mask": np.ones((2, 6), np.int64)}
    assert shapes(model, [loaded])[0]["past_key"] == (2, 3, 0, 8)


def test_formulas_are_worked_out_in_both_directions():
    model = floats(a=["n"], b=["2*n + 1"])
    assert all(each["b"][0] == 2 * each["a"][0] + 1 for each in shapes(model))
    assert shapes(model, input_shapes={"b": [11]})[0]["a"] == (5,)
    assert shapes(floats(a=["past"], b=["past + 1"]), input_shapes={"a": [5]})[0]["b"] == (6,)


def test_masks_and_lengths_follow_their_tokens():
    model = with_inputs(
        input_ids=(T.INT64, ["unk__1", "unk__2"]), mask=(T.INT32, [None, None]), lengths=(T.INT64, [None])
    )
    sets = feeds(model)
    for feed in sets:
        assert feed["mask"].shape == feed["input_ids"].shape
        assert feed["mask"][:, 0].all() and (np.diff(feed["mask"]) <= 0).all()
        assert 1 <= feed["lengths"].min() <= feed["lengths"].max() == feed["input_ids"].shape[1]
    assert {feed["input_ids"].shape[1] for feed in sets} == {1, 16, 128}
    assert any(len(set(feed["lengths"])) > 1 and not feed["mask"].all() for feed in sets)

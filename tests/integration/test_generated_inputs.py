"""The real bindings take the generated inputs of models that are particular about them."""

import numpy as np
import onnx
import pytest

from support.generated import feeds, parsed

ROWS = np.linspace(-1, 1, 400, dtype=np.float32).reshape(100, 4)

DECODER = """g (int64[batch, sequence_length] input_ids, int64[batch, total_sequence_length] attention_mask,
        int64[batch, sequence_length] position_ids, float[batch, past_sequence_length, 4] past_key)
        => (float[batch, ?, 4] present) {
    words = Gather(rows, input_ids)
    places = Gather(rows, position_ids)
    new = Add(words, places)
    keys = Concat<axis=1>(past_key, new)
    kept = Cast<to=1>(attention_mask)
    weights = Unsqueeze(kept, last)
    present = Mul(keys, weights) }"""
SPEAKER = """g (int64[batch, phonemes] input, float[3] scales) => (float[?] samples) {
    sounds = Gather(rows, input)
    stretch = ReduceProd<keepdims=0>(scales)
    logs = Mul(sounds, stretch)
    durations = Exp(logs)
    total = ReduceSum<keepdims=0>(durations)
    samples = Range(one, total, one) }"""
OPERANDS = """g (float[1, 2, 4, 4] x, float[4] scales, int64[2] shape, int64[1] axis, int32[n] divisor)
        => (float[?, ?] y, int32[n] quotient) {
    resized = Resize(x, , scales)
    summed = ReduceSum(resized, axis)
    y = Reshape(summed, shape)
    hundred = Constant<value = int32 {100}>()
    quotient = Div(hundred, divisor) }"""
RECORDS = """g (string[n, 1] age, string[n, 1] town) => (float[n, 1] years, float[n, 1, 2] hot) {
    years = Cast<to=1>(age)
    hot = ai.onnx.ml.OneHotEncoder<cats_strings=["Oslo", "Lima"], zeros=0>(town) }"""


@pytest.mark.parametrize(
    "text", [DECODER, SPEAKER, OPERANDS, RECORDS], ids=["decoder", "speaker", "operands", "records"]
)
def test_every_default_set_is_accepted(parity, tmp_path, text):
    model = parsed(text, rows=ROWS, last=np.array([-1]), one=np.float32(1))
    onnx.save(model, tmp_path / "model.onnx")
    result = parity.check(tmp_path / "model.onnx")
    result.assert_parity()
    last = len(feeds(model)) - 1
    assert last >= 2
    # Sets that were rejected are not counted, so there is a last one only if all were accepted.
    assert result.outputs("java", iteration=last)

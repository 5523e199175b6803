"""A pattern is named where it fits, and never where it does not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ort_parity.core.values.arrays import from_numpy, strings
from ort_parity.judge.explain.patterns import name_pattern

RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.random((1, 3, 8, 10), np.float32)
PIXELS = RANDOM.integers(0, 256, (8, 10, 3), np.uint8)
SQUARE = RANDOM.normal(size=(9, 9)).astype(np.float32)
WORDS = strings("café", "plain", "a\0b \U0001f600")
CASES = [
    (IMAGE, IMAGE.transpose(0, 2, 3, 1), "transposed, by the axes [0, 2, 3, 1]"),
    (IMAGE, IMAGE.transpose(0, 2, 3, 1).reshape(IMAGE.shape), "transposed, by the axes [0, 2, 3, 1]"),
    (IMAGE.transpose(0, 2, 3, 1).reshape(IMAGE.shape), IMAGE, "transposed"),
    (SQUARE, SQUARE.T, "transposed"),
    (IMAGE, IMAGE.reshape(3, 80), "reshaped"),
    (IMAGE, IMAGE[:, ::-1], "channels swapped on axis 1, to the order [2, 1, 0] (RGB and BGR)"),
    (PIXELS, PIXELS[..., [1, 2, 0]], "channels swapped on axis 2"),
    (IMAGE, IMAGE.byteswap(), "byte-swapped"),
    (np.arange(9), np.arange(9).byteswap(), "byte-swapped"),
    (IMAGE, IMAGE * 255, "scaled by 255"),
    (PIXELS, PIXELS / np.float32(255), "scaled by 1/255"),
    (SQUARE, -SQUARE, "scaled by -1"),
    (IMAGE, IMAGE - np.float32(0.5), "shifted by -0.5"),
    (np.arange(20) ** 2, np.arange(20) ** 2 + 1, "shifted by 1"),
    (SQUARE, np.roll(SQUARE, 1), "shifted 1 element later"),
    (PIXELS.astype("f4"), PIXELS / np.float32(127.5) - 1, "scaled by 1/127.5 and shifted by -1"),
    (PIXELS, PIXELS.astype(np.int64), "cast from uint8 to int64"),
    (SQUARE, SQUARE.astype(np.float16).astype(np.float32), "rounded to float16"),
    (SQUARE.astype("f8") / 3, (SQUARE.astype("f8") / 3).astype("f4"), "rounded to float32"),
    (SQUARE * 9, (SQUARE * 9).astype(np.int32), "cast to whole numbers"),
    (SQUARE * 9, np.rint(SQUARE * 9), "rounded to whole numbers"),
    (SQUARE, SQUARE.astype("f8").round(3).astype("f4"), "rounded to 3 decimal places"),
    (PIXELS, PIXELS.view(np.int8), "sign read wrongly"),
    (PIXELS.astype("f4"), PIXELS.view(np.int8).astype("f4"), "sign read wrongly"),
    (SQUARE, np.nextafter(SQUARE, np.float32(9)), "last-bit noise"),
    (WORDS, strings(*(each.encode().decode("latin-1") for each in WORDS)), "text mis-encoded: UTF-8 read as Latin-1"),
    (WORDS, strings("caf?", "plain", "a\0b ?"), "text mis-encoded: written as ASCII"),
    (strings("\U0001f600", "a\0b"), strings("\xf0", "a"), "text mis-encoded: UTF-8 read as modified UTF-8"),
]


def pattern(left, right):
    return name_pattern(from_numpy(left), from_numpy(right))


@pytest.mark.parametrize(("left", "right", "name"), CASES, ids=[case[2] for case in CASES])
def test_a_pattern_that_fits_is_named(left, right, name):
    assert pattern(left, right).startswith(name)


@pytest.mark.parametrize(("left", "right", "name"), CASES, ids=[case[2] for case in CASES])
def test_one_element_that_does_not_fit_rules_it_out(left, right, name):
    spoiled = right.copy()
    spoiled.flat[spoiled.size // 2] = "other" if spoiled.dtype == object else 77
    assert pattern(left, spoiled) is None


def test_that_element_is_found_anywhere_in_a_large_tensor():
    left = RANDOM.random(300_000, np.float32)
    right = left * 255
    assert pattern(left, right) == "scaled by 255"
    right[123_457] += 1
    assert pattern(left, right) is None


@given(st.integers(0, 10**6), st.sampled_from([(1,), (2,), (3,), (2, 2), (4, 3), (3, 5, 5)]), st.integers(1, 75))
def test_unrelated_values_have_no_pattern(seed, shape, changed):
    random = np.random.default_rng(seed)
    left = random.normal(size=shape).astype(np.float32)
    right = left.copy()
    right.flat[:changed] = random.normal(size=min(changed, left.size))
    assert pattern(left, right) is None


def test_an_output_of_zeros_is_not_called_scaled_or_rounded():
    assert pattern(IMAGE, np.zeros_like(IMAGE)) is None

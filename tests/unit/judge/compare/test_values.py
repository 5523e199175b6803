"""The comparator, on values alone."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ort_parity.core.expectations import Tolerances
from ort_parity.core.values.arrays import as_data, as_numbers, decode, strings, to_numpy
from ort_parity.core.values.data import Array, Fact
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import TensorStore
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Party
from ort_parity.judge.explain.differences import describe

EXACT, LOOSE = Strictness(exact=True), Strictness(exact=False)


def differences(left, right, strictness=EXACT):
    with tempfile.TemporaryDirectory() as folder:
        store = TensorStore(Path(folder))
        store.folder.mkdir()
        sides = [side if isinstance(side, dict) else {"y": side} for side in (left, right)]
        a, b = (
            Party(name, {key: store.put(as_data(item)) for key, item in side.items()}, store)
            for name, side in zip("ab", sides, strict=True)
        )
        return [describe(each, a, [b], [a, b]) for each in Comparator().compare(a, b, strictness).mismatches]


def floats(*numbers):
    return np.array(numbers, np.float32)


@pytest.mark.parametrize("type", [name for name in TYPES if name != "string"])
@given(data=st.data())
def test_any_single_changed_bit_is_seen(type, data):
    element, count = TYPES[type], data.draw(st.integers(1, 40))
    size = element.size_in_bytes(count)
    before = bytearray(data.draw(st.binary(min_size=size, max_size=size)))
    bit = data.draw(st.integers(0, count * element.bits - 1))
    after = before.copy()
    after[bit // 8] ^= 1 << bit % 8
    left, right = (Array(type, (count,), memoryview(content)) for content in (before, after))
    index = bit // element.bits
    found = differences(left, right)
    if element.kind == "float" and all(str(to_numpy(side)[index]) == "nan" for side in (left, right)):
        assert not found
    else:
        assert [(each.differing, each.samples[0].index) for each in found] == [(1, [index])]


@pytest.mark.parametrize("type", ["int2", "uint2", "int4", "uint4", "float8_e5m2", "bfloat16"])
def test_narrow_types_widen_to_the_values_that_ml_dtypes_gives(type):
    width = TYPES[type].bits
    bits = np.arange(2**width).astype(np.uint8 if width <= 8 else np.uint16)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(as_numbers(type, bits).astype(float), decode(type, bits).astype(float))


@given(st.lists(st.binary(max_size=4), min_size=3, max_size=3), st.lists(st.binary(max_size=4), min_size=3, max_size=3))
def test_strings_are_equal_only_if_their_bytes_are(left, right):
    assert bool(differences(strings(*left), strings(*right))) == (left != right)


@pytest.mark.parametrize("shape", [(300_001,), (7, 43_000), (100_001, 3), (2, 150_000)])
def test_a_difference_is_located_in_any_piece_of_a_large_tensor(shape):
    left = np.ones(shape, np.float32)
    right = left.copy()
    right.flat[70_000] += 1
    right.flat[-1] += 8
    (found,) = differences(left, right)
    assert (found.differing, found.max_absolute_error, found.max_relative_error) == (2, 8, 8)
    assert [sample.index for sample in found.samples] == [
        list(np.unravel_index(at, shape)) for at in (70_000, left.size - 1)
    ]
    assert sorted("".join(found.picture.rows).replace("0", "")) == ["2", "9"]
    assert "9" in found.picture.rows[-1]


def test_nan_equals_nan_but_zero_has_a_sign():
    assert not differences(floats(np.nan), np.array([0xFFC00001], np.uint32).view(np.float32))
    assert "sign of zero" in differences(floats(0.0), floats(-0.0))[0].text
    assert not differences(floats(0.0), floats(-0.0), LOOSE)


@pytest.mark.parametrize(("left", "right"), [(np.nan, 1), (1, np.nan), (np.inf, 1), (np.inf, -np.inf), (1, np.inf)])
def test_no_tolerance_covers_a_nan_or_an_infinity(left, right):
    generous = Strictness(False, (Tolerances({"": 1e30}, {"": 1e30}),))
    assert "no tolerance" in differences(floats(left), floats(right), generous)[0].text


def test_integers_are_exact_at_any_size_and_tolerance():
    generous = Strictness(False, (Tolerances({"": 10}, {"": 10}),))
    assert differences(np.array([2**63 - 1]), np.array([2**63 - 2]), generous)[0].max_absolute_error == 1
    assert differences(np.array([2**63 - 1]), np.array([-(2**63)]))[0].max_absolute_error == 2.0**64


def test_the_default_tolerance_does_not_swallow_a_small_tensor():
    assert not differences(floats(1, 1e-7), floats(1, 2e-7), LOOSE)
    assert differences(floats(1e-7, 1e-7), floats(1e-7, 2e-7), LOOSE)


@given(st.floats(-1e6, 1e6, width=32), st.floats(-1e6, 1e6, width=32))
def test_the_printed_tolerance_would_pass(left, right):
    for found in differences(floats(left), floats(right)):
        assert not differences(floats(left), floats(right), Strictness(True, (Tolerances({"y": found.passing_atol}),)))


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [
        ({"y": floats(1), "z": floats(1)}, {"y": floats(1)}, "is missing"),
        ({"y": floats(1)}, {"y": floats(1), "z": floats(1)}, "should not be there"),
        (np.zeros(2, np.float32), np.zeros(2, np.int32), "is int32[2], not float32[2]"),
        (np.zeros((2, 3)), np.zeros((3, 2)), "is float64[3,2], not float64[2,3]"),
        (np.zeros(()), np.zeros(1), "is float64[1], not float64[]"),
        (np.zeros((0, 2)), np.zeros((0, 3)), "is float64[0,3]"),
        ([floats(1)], [floats(1), floats(1)], "is a sequence of 2, not a sequence of 1"),
        ([], None, "is an empty optional, not a sequence of 0"),
        ([floats(1)], floats(1), "not a sequence of 1"),
        (Fact("a"), Fact("b"), 'is "b", not "a"'),
    ],
)
def test_names_counts_types_and_shapes_are_strict(left, right, words):
    assert words in differences(left, right, LOOSE)[0].text

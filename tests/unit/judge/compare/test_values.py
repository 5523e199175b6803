"""The comparator, on values alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ort_parity.core.expectations import Tolerances
from ort_parity.core.values.arrays import as_data, as_numbers, decode, dtype_of, strings, to_numpy
from ort_parity.core.values.data import Array, Fact
from ort_parity.core.values.element_types import TYPES
from ort_parity.judge.compare.elements import is_empty_or_nan
from ort_parity.judge.compare.tolerance import Limit, Strictness
from ort_parity.judge.compare.values import Comparator, NamedValues
from ort_parity.judge.explain.differences import describe
from support.made_up import STORE, values_of

EXACT, LOOSE = Strictness(exact=True), Strictness(exact=False)


def sides(left, right):
    values = [side if isinstance(side, dict) else {"y": side} for side in (left, right)]
    return [NamedValues(name, values_of(side), STORE) for name, side in zip("ab", values, strict=True)]


def differences(left, right, strictness=EXACT):
    a, b = sides(left, right)
    return [describe(each, a, [b], [a, b]) for each in Comparator().compare(a, b, strictness).mismatches]


def floats(*numbers):
    return np.array(numbers, np.float32)


@pytest.mark.parametrize("type", [name for name in TYPES if name != "string"])
@settings(max_examples=12)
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
    generous = Strictness(False, override=Tolerances({"": 1e30}, {"": 1e30}))
    assert "no tolerance" in differences(floats(left), floats(right), generous)[0].text


def test_integers_are_exact_at_any_size_and_tolerance():
    generous = Strictness(False, override=Tolerances({"": 10}, {"": 10}))
    assert differences(np.array([2**63 - 1]), np.array([2**63 - 2]), generous)[0].max_absolute_error == 1
    assert differences(np.array([2**63 - 1]), np.array([-(2**63)]))[0].max_absolute_error == 2.0**64


def test_the_default_tolerance_does_not_swallow_a_small_tensor():
    assert not differences(floats(1, 1e-7), floats(1, 2e-7), LOOSE)
    assert differences(floats(1e-7, 1e-7), floats(1e-7, 2e-7), LOOSE)


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [
        ({"y": floats(1), "z": floats(1)}, {"y": floats(1)}, "is missing"),
        ({"y": floats(1)}, {"y": floats(1), "z": floats(1)}, "is an extra value"),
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


@pytest.mark.parametrize(
    ("type", "atol", "rtol"),
    [("float64", 1e-10, 1e-9), ("float32", 1e-5, 1e-4), ("float16", 1e-3, 2e-3), ("bfloat16", 8e-3, 1.6e-2)],
)
def test_the_default_tolerances_are_the_documented_ones(type, atol, rtol):
    def passes(error_at_zero, relative_error):
        left, right = np.array([0, 64]), np.array([error_at_zero, 64 * (1 + relative_error)])
        return not differences(left.astype(dtype_of(type)), right.astype(dtype_of(type)), LOOSE)

    assert (passes(0.9 * atol, 0.7 * rtol), passes(1.1 * atol, 0), passes(0, 1.6 * rtol)) == (True, False, False)


def test_narrow_floats_and_complex_numbers_have_no_tolerance():
    float8 = dtype_of("float8_e4m3fn")
    assert differences(np.array([0.0], float8), np.array([2**-9], float8), LOOSE)
    assert not differences(np.array([0.0], float8), np.array([-0.0], float8), LOOSE)
    assert differences(np.array([1], np.complex64), np.array([1 + 1e-9j], np.complex64), LOOSE)


@pytest.mark.parametrize(
    ("strictness", "limits"),
    [
        (EXACT, None),
        (Strictness(True, override=Tolerances({"z": 1})), None),
        (Strictness(True, override=Tolerances({"": 1, "y": 2})), {Limit(2, 0)}),
        (Strictness(True, override=Tolerances(rtol={"": 2})), {Limit(0, 2)}),
        (Strictness(False, override=Tolerances({"": 1})), {Limit(1, 1e-4)}),
        (Strictness(False, override=Tolerances(rtol={"": 0})), {Limit(1e-5, 0, scaled=True)}),
        (Strictness(True, override=Tolerances({"": 1}), of_runs=(Tolerances({"y": 2}, {"y": 3}),)), {Limit(1, 3)}),
        (Strictness(True, of_runs=(Tolerances({"": 2}),), of_expected=Tolerances({"y": 3}, {"": 4})), {Limit(2, 4)}),
        (Strictness(True, of_runs=(Tolerances({"": 1}), Tolerances(rtol={"": 2}))), {Limit(1, 0), Limit(0, 2)}),
        (Strictness(True, of_runs=(Tolerances({"": 1}), Tolerances())), None),
    ],
)
def test_which_tolerance_is_in_force(strictness, limits):
    assert strictness.limits("(poisoned) (iteration 2) y", "float32") == limits


@pytest.mark.parametrize(
    ("other", "passes"), [((10, 1000), True), ((11, 1001), True), ((12, 1000), False), ((10, 1002), False)]
)
def test_every_runs_limit_must_be_met_and_a_limit_itself_passes(other, passes):
    strictness = Strictness(True, of_runs=(Tolerances({"": 1}), Tolerances(rtol={"": 0.1}), Tolerances({"": 5})))
    assert (not differences(floats(10, 1000), floats(*other), strictness)) == passes
    assert not differences(floats(-4), floats(-6), Strictness(True, override=Tolerances(rtol={"": 0.5})))


def test_atol_shrinks_with_the_largest_finite_value_wherever_it_lies():
    left = np.zeros(150_000, np.float32)
    left[1], left[2], left[70_000] = np.inf, np.nan, -0.5

    def passes(error, strictness=LOOSE, largest=-0.5):
        left[70_000] = largest
        right = left.copy()
        right[0] = error
        return not differences(left, right, strictness)

    assert (passes(4.9e-6), passes(5.1e-6), passes(9.9e-6, largest=1.5), passes(1.1e-5, largest=1.5)) == (
        True,
        False,
        True,
        False,
    )
    assert passes(5.1e-6, Strictness(False, override=Tolerances({"": 1e-5})))


def test_only_an_expected_output_sets_the_scale_alone():
    one_way = Strictness(False, symmetric=False, override=Tolerances(rtol={"": 1}))
    assert not differences(floats(0, 1), floats(9e-6, 0.5), one_way)
    assert differences(floats(0, 1), floats(9e-6, 0.5), replace(one_way, symmetric=True))


def test_what_passed_only_by_tolerance_is_told_apart():
    def compare(left, right):
        return Comparator().compare(*sides(left, right), LOOSE)

    left = np.ones(150_000, np.float32)
    right = left + np.float32(1e-6) * (np.arange(150_000) == 0)
    assert ([each.path for each in compare([left], [right]).tolerated], compare(left, right).bits_equal) == (
        [("y", "0")],
        False,
    )
    right[-1] = 4
    (mismatch,) = compare(left, right).mismatches
    assert (mismatch.tensors.largest_error, compare(left, right).bits_equal) == (3, False)
    assert compare(floats(np.nan, 1), floats(-np.nan, 1)).bits_equal
    assert compare(floats(1e6, 0), floats(1e6 + 8, 0.5)).mismatches[0].tensors.largest_error == 0.5
    assert not compare(floats(np.inf, 1), floats(np.inf, 1.00001)).mismatches


def test_equal_work_is_done_once_and_other_work_again():
    comparator, (a, b) = Comparator(), sides(floats(1), floats(2))
    half = Strictness(True, symmetric=False, override=Tolerances(rtol={"": 0.5}))
    assert comparator.compare(a, b, EXACT).mismatches == comparator.compare(b, a, EXACT).mismatches
    assert [bool(comparator.compare(*pair, half).mismatches) for pair in ((b, a), (a, b))] == [False, True]
    assert not comparator.compare(a, b, Strictness(True, override=Tolerances({"": 1}))).mismatches


def test_a_part_of_a_sequence_is_found_and_shown():
    (found,) = differences([floats(1), [floats(2)]], [floats(1), [floats(3)]])
    assert (found.name, found.samples[0].values) == ("y[1][0]", {"a": "2.0", "b": "3.0"})
    assert sides(floats(1), floats(1))[0].at(("y", "0")) is None


@pytest.mark.parametrize(
    ("left", "right", "error"), [(np.int8(-100), np.int8(100), 200), (np.uint8(3), np.uint8(5), 2)]
)
def test_an_integers_error_does_not_wrap(left, right, error):
    (found,) = differences(left, right)
    assert (found.max_absolute_error, found.max_relative_error) == (error, error / abs(int(left)))


def test_a_nan_anywhere_but_in_one_element_is_not_empty():
    values = np.full(150_000, np.nan, np.float32)
    assert is_empty_or_nan(as_data(values))
    values[-1] = 0
    assert not is_empty_or_nan(as_data(values))


def test_a_value_of_another_type_hides_no_later_difference():
    found = differences({"y": floats(1), "z": floats(1)}, {"y": np.ones(1), "z": floats(2)})
    assert [each.name for each in found] == ["y", "z"]

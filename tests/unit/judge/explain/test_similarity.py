"""Cosine similarity and top-1 agreement, as a difference gives them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ort_parity.core.expectations import Tolerances
from ort_parity.core.values.arrays import as_data, dtype_of, from_numpy, strings
from ort_parity.core.values.data import map_of, sequence_of
from ort_parity.judge.compare.elements import PIECE_LENGTH
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, NamedValues
from ort_parity.judge.dumps import diff_dumps
from ort_parity.judge.explain.differences import describe
from ort_parity.judge.explain.dumps import describe_dump_diff
from support.made_up import STORE, atol, diff, everyone, finding, ok, run, values_of

NAN, INF = float("nan"), float("inf")


def difference(left, right, tolerances=None):
    """Lists stand for float64 tensors."""
    values = [np.array(side, float) if isinstance(side, list) else side for side in (left, right)]
    a, b = (NamedValues(name, values_of({"y": value}), STORE) for name, value in zip("ab", values, strict=True))
    strictness = Strictness(exact=True, override=tolerances or Tolerances())
    return describe(Comparator().compare(a, b, strictness).mismatches[0], a, [b], [a, b])


def figures(left, right, tolerances=None):
    found = difference(left, right, tolerances)
    return found.cosine_similarity, found.top1_agreement


@pytest.mark.parametrize(
    ("left", "right", "cosine", "top1"),
    [
        ([3, 4], [4, 3], 0.96, 0),
        ([[1, 0], [0, 1]], [[1, 0], [1, 0]], 0.5, 0.5),
        ([1, 0], [0, 1], 0, 0),
        ([3e300, 4e300], [4e300, 3e300], 0.96, 0),
        ([3e-320, 4e-320], [4e300, 3e300], 0.96, 0),
        ([0, 0], [1, 0], None, 1),
        ([1, 0], [0, 0], None, 1),
        # A tie goes to the first.
        ([1, 1], [1, 0], 0.5**0.5, 1),
        ([1, 1], [0, 1], 0.5**0.5, 0),
        ([-INF, 1, 2], [-INF, 1, 3], None, 1),
        ([INF, 1], [1, 2], None, 0),
        ([[NAN, 1], [1, 2]], [[2, 1], [1, 2]], None, 0.5),
        ([[2, 1], [1, 2]], [[NAN, 1], [1, 2]], None, 0.5),
        ([[NAN, 1], [1, 2]], [[NAN, 1], [2, 1]], None, 0),
        ([NAN, 1], [NAN, 2], None, None),
        ([1], [2], None, None),
        ([[3], [4]], [[4], [3]], 0.96, None),
        ([[[[3, 4]]]], [[[[4, 3]]]], 0.96, None),
        ([3, 4], [4, 3, 0], None, None),
        (np.int8([-3, -4]), np.int8([-4, -3]), 0.96, 0),
        (np.float16([3e4, 4e4]), np.float16([4e4, 3e4]), 0.96, 0),
        (np.array([3, 4], dtype_of("float8_e4m3fn")), np.array([4, 3], dtype_of("float8_e4m3fn")), 0.96, 0),
        (np.int64([1, 2, 3, 4]), np.int64([1, 2, 3, 9]), None, 0.75),
        (strings(["a", "b"]), strings(["a", "c"]), None, 0.5),
        (np.array([True, False]), np.array([True, True]), None, None),
        (np.complex64([1, 2]), np.complex64([2, 1]), None, None),
        (sequence_of([from_numpy(np.float32([3, 4]))]), sequence_of([from_numpy(np.float32([4, 3]))]), 0.96, 0),
    ],
)
def test_the_figures(left, right, cosine, top1):
    assert figures(left, right) == (cosine if cosine is None else pytest.approx(cosine, abs=1e-4), top1)


@settings(max_examples=25)
@given(st.sampled_from([(5, 40_000), (3, 70_001), (200_000,), (9, 7_001, 3)]), st.integers(0, 99), st.data())
def test_they_cover_the_pieces_that_are_equal_and_the_elements_that_pass(shape, seed, data):
    random = np.random.default_rng(seed)
    left = random.standard_normal(shape, np.float32)
    left.flat[:PIECE_LENGTH] *= data.draw(st.sampled_from([0, 1, 1000]))
    right = left.copy()
    start = data.draw(st.integers(0, left.size - 1000))
    right.flat[start : start + 1000] += 5 * random.standard_normal(1000, np.float32)
    a, b = left.astype(float).ravel(), right.astype(float).ravel()
    cosine = pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-12)
    assert figures(left, right, atol(1)) == (cosine, np.mean(left.argmax(-1) == right.argmax(-1)))


def test_pieces_of_very_unlike_sizes_are_weighed_rightly():
    left = np.full(2 * PIECE_LENGTH, 1e-150)
    right = left.copy()
    left[-2:], right[-2:] = (3e200, 4e200), (4e200, 3e200)
    assert figures(left, right)[0] == pytest.approx(0.96)


def test_nothing_is_rounded_to_all_or_to_none():
    left = np.tile([1.0, 0.0], (20_000, 1))
    right = left.copy()
    right[0] = 0, 1
    assert difference(left, right).text.endswith("0.99995; top-1 agreement 99.9%, in 19,999 of 20,000 rows)")
    assert "top-1 agreement under 0.1%, in 1 of" in difference(left[:, ::-1], right).text
    nearly = difference([1, 2], [1, np.nextafter(2, 3)])
    assert nearly.cosine_similarity < 1
    assert nearly.text.endswith("(cosine similarity above 0.999999; top-1 agreement 100%, in 1 of 1 row)")
    assert "cosine similarity below -0.999999;" in difference([1, 2], [-1, -2.00001]).text


def maps(*rows, keys=(0, 1)):
    return sequence_of(map_of(from_numpy(np.int64(keys)), from_numpy(np.float32(row))) for row in rows)


def test_a_sequence_of_maps_is_taken_whole():
    found = difference(maps([1, 0], [0, 1]), maps([1, 0], [1, 0]))
    assert (found.name, found.cosine_similarity, found.top1_agreement) == ("y[1].values", pytest.approx(0.5), 0.5)
    assert found.text.endswith("in 1 of 2 maps)")
    assert figures(maps([3, 4]).parts["0"], maps([4, 3]).parts["0"]) == (pytest.approx(0.96), 0)
    assert figures(maps([3, 4]), maps([4, 3], keys=(0, 2))) == (None, None)
    assert figures(maps([3], keys=(0,)), maps([4], keys=(0,))) == (None, None)


def test_every_comparison_gives_them_and_none_passes_for_them():
    words = "(cosine similarity above 0.999999; top-1 agreement 100%, in 1 of 1 row)"
    old, new = ok(y=(1, 2)), ok(y=(1, 2.001))
    found = finding(run(everyone(old, java=new)))
    assert (found.verdict, words in found.summary, found.differences[0].top1_agreement) == ("differ", True, 1)
    sides = [{"y": as_data(np.float32([1, y]))} for y in (2, 2.001)]
    of_dumps = describe_dump_diff(diff_dumps(*sides, ("a", "b"), Tolerances()), Tolerances(), ())
    for report in (diff(run(everyone(old)), run(everyone(new))), of_dumps):
        assert (report.exit_status, words in str(report.sections)) == (1, True)

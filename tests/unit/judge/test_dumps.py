"""`diff` of two sets of tensors."""

import numpy as np
import pytest

from ort_parity.core.expectations import Tolerances
from ort_parity.core.values.arrays import as_data
from ort_parity.errors import InputError
from ort_parity.judge.dumps import diff_dumps
from ort_parity.judge.explain.dumps import describe_dump_diff

ONE, NEARLY, EMPTY = np.ones(1, np.float32), np.full(1, 1.00001, np.float32), np.ones((2, 0))


def diff(old, new, tolerances=None, skipped=()):
    sides = [{name: as_data(value) for name, value in side.items()} for side in (old, new)]
    tolerances = tolerances or Tolerances()
    return describe_dump_diff(diff_dumps(*sides, ("a", "b"), tolerances), tolerances, skipped)


@pytest.mark.parametrize(
    ("old", "new", "status", "answer"),
    [
        ({"y": ONE, "z": EMPTY}, {"y": ONE, "z": EMPTY}, 0, "The same: 2 values."),
        ({"y": [ONE]}, {"y": [ONE]}, 0, "The same: 1 value."),
        ({"y": ONE, "z": ONE}, {"y": NEARLY, "z": ONE}, 1, "Not the same: 1 of 2 values."),
        ({"y": ONE}, {"y": ONE, "z": ONE}, 1, "Not the same: 1 of 2 values."),
        ({"y": EMPTY}, {"y": ONE}, 1, "Not the same: 1 of 1 value."),
    ],
)
def test_dumps_are_compared_bit_for_bit(old, new, status, answer):
    found = diff(old, new)
    assert (found.exit_status, found.answer) == (status, answer)


def test_each_sides_value_is_shown_under_its_name():
    (line,) = diff({"y": ONE}, {"y": 3 * ONE}).sections["b against a"]
    assert line.endswith("by up to 2 (atol 2 would pass every value): a 1.0, b 3.0")


def test_a_tolerance_and_skipped_files_are_in_the_answer():
    found = diff({"(iteration 0) y": ONE}, {"(iteration 0) y": NEARLY}, Tolerances({"y": 0.1}), ["notes.txt"])
    assert found.answer == "The same within tolerance: 1 value (atol y:0.1). 1 other file not compared."
    with pytest.raises(InputError, match="no output 'z'"):
        diff({"y": ONE}, {"y": ONE}, Tolerances({"z": 0.1}))


@pytest.mark.parametrize("nothing", [{}, {"y": EMPTY}, {"y": []}, {"y": None}])
def test_nothing_is_never_the_same(nothing):
    with pytest.raises(InputError, match=r"^a and b hold no element, so nothing was compared\. Dump tensors that"):
        diff(nothing, nothing)

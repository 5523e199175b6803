"""Stored known differences hold these spellings, so they must never change."""

import json

import ml_dtypes
import numpy as np
import pytest

from ort_parity.core.values.arrays import from_bits, from_numpy, strings
from ort_parity.core.values.data import Fact, map_of
from ort_parity.core.values.digests import digest_of_text
from ort_parity.judge.compare.spelling import spell, type_name
from support.made_up import STORE, stored

MAP = map_of(from_numpy(strings("a")), from_numpy(np.ones(1)))


@pytest.mark.parametrize(
    ("value", "spelling", "type"),
    [
        (np.array([[0.1, -0.0]], np.float32), "float32[1,2] [0.1, -0.0]", "float32"),
        (np.array([0.1], ml_dtypes.bfloat16), "bfloat16[1] [0.10009765625]", "bfloat16"),
        (np.array([-3], ml_dtypes.int4), "int4[1] [-3]", "int4"),
        (from_bits("bool", np.array([0, 1, 2], np.uint8)), "bool[3] [false, true, true (2)]", "bool"),
        (strings("é"), 'string[1] ["\\u00e9"]', "string"),
        (np.zeros(16, np.uint8), f"uint8[16] [{', '.join('0' * 16)}]", "uint8"),
        (strings("a" * 238), f'string[1] ["{"a" * 238}"]', "string"),
        (Fact({"b": 1, "a": 2}), '{"a": 2, "b": 1}', "fact"),
        (None, "none()", "none"),
        ([], "sequence()", "sequence()"),
        ([np.int8(1), np.int8(2)], "sequence(int8[] [1], int8[] [2])", "sequence(int8)"),
        ([Fact("a" * 238)], f'sequence("{"a" * 238}")', "sequence(fact)"),
        ([Fact("a" * 239)], f"sequence(#{digest_of_text(json.dumps('a' * 239))})", "sequence(fact)"),
        (MAP, 'map(string[1] ["a"], float64[1] [1.0])', "map(string, float64)"),
    ],
)
def test_spellings(value, spelling, type):
    assert (spell(stored(value), STORE), type_name(stored(value))) == (spelling, type)


@pytest.mark.parametrize("value", [np.zeros(17, np.uint8), strings("a" * 239)])
def test_a_long_tensor_is_spelt_by_its_digest(value):
    assert spell(stored(value), STORE).endswith(f"] #{stored(value).digest}")


def test_no_value_is_missing():
    assert spell(None, STORE) == "missing"

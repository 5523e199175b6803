"""Values keep their bits between Array and NumPy."""

import numpy as np
import pytest

from ort_parity.core.values.arrays import (
    as_data,
    as_numbers,
    as_plain,
    from_bits,
    from_numpy,
    strings,
    to_bits,
    to_numpy,
)
from ort_parity.core.values.data import map_of, sparse_of
from ort_parity.core.values.element_types import TYPES


@pytest.mark.parametrize("type", [name for name, element in TYPES.items() if element.bits <= 64 and name != "string"])
def test_bit_patterns_survive_packing(type):
    width = TYPES[type].bits
    bits = np.array([0, 1, 2**width - 1], f"u{max(1, width // 8)}")
    array = from_bits(type, bits)
    assert len(array.data) == TYPES[type].size_in_bytes(3)
    assert to_bits(array).tolist() == bits.tolist()


def test_narrow_elements_are_packed_low_half_first():
    assert bytes(from_bits("uint4", np.array([1, 2, 3], np.uint8)).data) == b"\x21\x03"


@pytest.mark.parametrize(
    ("type", "bits", "numbers"),
    [
        ("int4", np.array([7, 8, 15], np.uint8), [7, -8, -1]),
        ("uint4", np.array([7, 8, 15], np.uint8), [7, 8, 15]),
        ("bfloat16", np.array([0x3F80, 0xC000], np.uint16), [1, -2]),
        ("float8_e5m2", np.array([0x3C, 0xC0], np.uint8), [1, -2]),
    ],
)
def test_types_that_numpy_lacks_are_widened(type, bits, numbers):
    assert as_numbers(type, bits).tolist() == numbers


def test_byte_order_and_layout_make_no_difference():
    plain = np.arange(6, dtype="<i4").reshape(2, 3)
    assert from_numpy(np.asfortranarray(plain.astype(">i4"))) == from_numpy(plain)


def test_strings_keep_their_bytes():
    array = from_numpy(strings("a\0", "", "文", b"caf\xe9"))
    assert array.elements() == [b"a\0", b"", "文".encode(), b"caf\xe9"]
    assert from_numpy(to_numpy(array)) == array


def test_a_map_is_ordered_by_its_keys_values():
    entries = map_of(from_numpy(np.array([256, -1, 1])), from_numpy(np.array([0.5, 1.5, 2.5])))
    assert list(as_plain(entries).items()) == [(-1, 1.5), (1, 2.5), (256, 0.5)]


def test_containers_come_back_as_plain_python():
    one = from_numpy(np.array([1]))
    assert as_plain(as_data(None)) is None
    assert as_plain(as_data([np.array([1]), np.array([2])])) == [[1], [2]]
    assert as_plain(sparse_of("sparse-coo", (3,), one, indices=one)) == {"shape": [3], "values": [1], "indices": [1]}

"""Hypothesis strategies for the values that pass between the controller and a worker."""

import numpy as np
from hypothesis import strategies as st

from ort_parity.core.values.arrays import from_numpy, strings
from ort_parity.core.values.data import NOTHING, Array, Fact, sequence_of
from ort_parity.core.values.element_types import TYPES

SHAPES = st.lists(st.integers(0, 3), max_size=4).map(tuple)
# Those that every binding can send.
CARRIED = ["float32", "float64", "float16", "bfloat16", "int8", "int16", "int32", "int64", "uint8"]


@st.composite
def arrays(draw):
    type, shape = draw(st.sampled_from(CARRIED)), draw(SHAPES)
    size = TYPES[type].size_in_bytes(int(np.prod(shape)))
    return Array(type, shape, memoryview(draw(st.binary(min_size=size, max_size=size))))


TEXTS = st.lists(st.text(), max_size=4).map(lambda texts: from_numpy(strings(*texts)))
VALUES = st.recursive(
    arrays() | TEXTS | st.just(NOTHING) | st.text().map(Fact),
    lambda inner: st.lists(inner, max_size=3).map(sequence_of),
)

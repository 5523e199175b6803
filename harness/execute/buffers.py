"""Buffers that the caller supplies for a run's outputs."""

import math

from ort_parity.core.values.data import Array, ChunkedArray, Data
from ort_parity.core.values.element_types import TYPES
from ort_parity.execute.adapter import UnsupportedError

# Not zero, which an output that was never written could pass for.
_FILLING = b"\x55"


def blank_like(output: Data) -> Data:
    """A buffer of this output's type and shape, which holds something else."""
    if not isinstance(output, Array | ChunkedArray) or output.type == "string":
        raise UnsupportedError("only a tensor of numbers can be written into the caller's buffer")
    size = TYPES[output.type].size_in_bytes(math.prod(output.shape))
    return Array(output.type, output.shape, memoryview(bytearray(_FILLING) * size))

"""The caller's own memory in a run: buffers for its outputs, and its inputs."""

import math
from collections.abc import Iterable

from ort_parity.core import labels
from ort_parity.core.values.data import Array, ChunkedArray, Data, Group
from ort_parity.core.values.digests import digest_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, Value
from ort_parity.execute.adapter import UnsupportedError

# Not zero, which an output that was never written could pass for.
_FILLING = b"\x55"


def blank_like(output: Data) -> Data:
    """A buffer of this output's type and shape, which holds something else."""
    if not isinstance(output, Array | ChunkedArray):
        raise UnsupportedError("only a tensor can be written into the caller's buffer")
    if output.type == "string":
        # Each has a length of 0.
        return Array(output.type, output.shape, memoryview(bytearray(8 * math.prod(output.shape))))
    size = TYPES[output.type].size_in_bytes(math.prod(output.shape))
    return Array(output.type, output.shape, memoryview(bytearray(_FILLING) * size))


def was_overwritten(lent: Data, stored: Value) -> bool:
    """Whether an input that was lent to a binding no longer holds the stored value that it was read from."""
    if isinstance(lent, Array) and isinstance(stored, Tensor):
        return digest_of(lent.chunks()) != stored.digest
    if isinstance(lent, Group) and isinstance(stored, Compound):
        return any(was_overwritten(part, stored.parts[name]) for name, part in lent.parts.items())
    return False


def overwritten_copies(outputs: Iterable[tuple[str, Data]]) -> list[str]:
    """Of outputs that are lent and kept copies: the names of the tensors whose two copies differ."""
    digests = {name: digest_of(data.chunks()) for name, data in outputs if isinstance(data, Array | ChunkedArray)}
    tensors = [name.removeprefix(labels.LENT) for name in digests if name.startswith(labels.LENT)]
    return [name for name in tensors if digests[labels.LENT + name] != digests[labels.KEPT + name]]

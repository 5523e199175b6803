"""Finds outputs that would agree whatever the bindings did."""

from collections.abc import Iterable

import numpy as np

from ort_parity.core.values.arrays import decode, to_bits
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import TensorStore, Value, tensors_in

_PIECE = 1 << 14


def all_empty_or_nan(values: Iterable[Value], store: TensorStore) -> bool:
    for tensor in (tensor for value in values for tensor in tensors_in(value) if 0 not in tensor.shape):
        if TYPES[tensor.type].kind != "float":
            return False
        bits = to_bits(store.array(tensor))
        for start in range(0, len(bits), _PIECE):
            if not np.isnan(decode(tensor.type, bits[start : start + _PIECE])).all():
                return False
    return True

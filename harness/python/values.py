"""Carries values into and out of the Python binding."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ort_parity.core.values.arrays import dtype_of, from_numpy, to_bits, to_numpy
from ort_parity.core.values.data import (
    NOTHING,
    Array,
    Data,
    Group,
    dense_shape,
    map_of,
    sequence_of,
    sparse_of,
    view_at,
)
from ort_parity.core.values.element_types import BY_ONNX_CODE, BY_ONNX_NAME, TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.execute.adapter import UnsupportedError


@dataclass
class Input:
    """A value as `run` takes it, and on demand as an OrtValue."""

    ort: Any
    usual: Any
    wrapped: Any = None

    def as_ort_value(self) -> Any:
        if isinstance(self.usual, self.ort.OrtValue):
            return self.usual
        if not isinstance(self.usual, np.ndarray) or self.usual.dtype == object:
            raise UnsupportedError("Python can make an OrtValue only of a numeric tensor")
        # Kept, because session options borrow an initializer's OrtValue.
        self.wrapped = self.wrapped or self.ort.OrtValue.ortvalue_from_numpy(self.usual)
        return self.wrapped


def needs_ort_value(declared: str) -> bool:
    """Whether an output of this type cannot come back as a NumPy array."""
    return any(not BY_ONNX_NAME[word].in_numpy for word in re.findall(r"\w+", declared) if word in BY_ONNX_NAME)


def describe(argument: Any) -> str:
    return f"{argument.name}: {_parse_type(argument.type, tuple(argument.shape))}"


def _parse_type(text: str, shape: tuple[Any, ...] | None = None) -> ValueType:
    kind, _, inner = text.removesuffix(")").partition("(")
    if kind == "map":
        key, _, item = inner.partition(",")
        return ContainerType("map", _parse_type(item), BY_ONNX_NAME[key].name)
    if kind in ("seq", "optional"):
        return ContainerType("sequence" if kind == "seq" else "optional", _parse_type(inner))
    return TensorType(BY_ONNX_NAME[inner].name, shape)


class Values:
    def __init__(self, ort: Any) -> None:
        self._ort = ort

    def new(self, data: Data) -> Input:
        return Input(self._ort, self._usual(data))

    def read(self, value: Any, declared: str) -> Data:
        if value is None:
            return NOTHING
        if isinstance(value, np.ndarray):
            return from_numpy(value)
        if isinstance(value, list):
            return sequence_of(self.read(item, declared) for item in value)
        if isinstance(value, dict):
            key, item = (BY_ONNX_NAME[word].name for word in re.findall(r"\w+", declared) if word in BY_ONNX_NAME)
            keys, items = np.array(list(value), dtype_of(key)), np.array(list(value.values()), dtype_of(item))
            return map_of(from_numpy(keys), from_numpy(items))
        if isinstance(value, self._ort.OrtValue):
            return self._read_ort_value(value)
        return self._read_sparse(value)

    def _usual(self, data: Data) -> Any:
        if isinstance(data, Array):
            return to_numpy(data) if TYPES[data.type].in_numpy else self._new_ort_value(data)
        assert isinstance(data, Group)
        match data.kind:
            case "none":
                return None
            case "sequence":
                return [self._usual(item) for item in data.parts.values()]
            case "map":
                keys, values = (to_numpy(data.array(part)).tolist() for part in ("keys", "values"))
                return dict(zip(keys, values, strict=True))
        return self._new_sparse(data)

    def _new_ort_value(self, array: Array) -> Any:
        element = TYPES[array.type]
        if element.bits >= 8:
            bits = to_bits(array).reshape(array.shape)
            return self._ort.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, element.onnx_code)
        value = self._ort.OrtValue.ortvalue_from_shape_and_type(list(array.shape), element.onnx_code)
        view_at(value.data_ptr() if array.count else 0, len(array.data))[:] = array.data
        return value

    def _read_ort_value(self, value: Any) -> Data:
        if not value.has_value():
            return NOTHING
        if not value.is_tensor():
            raise UnsupportedError("Python can read only a tensor out of an OrtValue")
        element, shape = BY_ONNX_CODE[value.element_type()], tuple(value.shape())
        if element.in_numpy:
            return from_numpy(value.numpy())
        size = element.size_in_bytes(int(np.prod(shape)))
        return Array(element.name, shape, view_at(value.data_ptr() if size else 0, size))

    def _new_sparse(self, data: Group) -> Any:
        sparse, cpu = self._ort.SparseTensor, self._ort.OrtDevice.make("cpu", 0)
        create, parts = (
            (sparse.sparse_coo_from_numpy, ("values", "indices"))
            if data.kind == "sparse-coo"
            else (sparse.sparse_csr_from_numpy, ("values", "inner", "outer"))
        )
        tensor = create(dense_shape(data), *(to_numpy(data.array(part)) for part in parts), cpu)
        value = self._ort.OrtValue.ort_value_from_sparse_tensor(tensor)
        # The OrtValue borrows the arrays that the tensor holds.
        value.source = tensor
        return value

    def _read_sparse(self, tensor: Any) -> Data:
        shape, values = tensor.dense_shape(), from_numpy(tensor.values())
        if tensor.format == self._ort.OrtSparseFormat.ORT_SPARSE_COO:
            return sparse_of("sparse-coo", shape, values, indices=from_numpy(tensor.get_coo_data().indices()))
        view = tensor.get_csrc_data()
        return sparse_of("sparse-csr", shape, values, inner=from_numpy(view.inner()), outer=from_numpy(view.outer()))

"""Carries values into and out of the Python binding."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, assert_never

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
from ort_parity.core.values.element_types import BY_ONNX_CODE, BY_ONNX_NAME, TYPES, ElementType
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.execute.adapter import BindingError, UnsupportedError


@contextmanager
def compiled_calls() -> Iterator[None]:
    """Marks a block that does nothing but call the binding's compiled module.

    Such a call leaves no frame in a traceback, so the exception that a C++ one becomes would look like our own.
    """
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise BindingError(f"{type(error).__name__}: {error}") from error


@dataclass
class Input:
    """A value as `run` takes it, and on demand as an OrtValue."""

    ort: Any
    usual: Any
    wrapped: Any = None

    def as_ort_value(self) -> Any:
        """The value as the routes that take OrtValues need it."""
        if isinstance(self.usual, self.ort.OrtValue):
            return self.usual
        if not isinstance(self.usual, np.ndarray) or self.usual.dtype == object:
            raise UnsupportedError("Python can make an OrtValue only of a numeric tensor")
        # Kept, because session options borrow an initializer's OrtValue.
        self.wrapped = self.wrapped or self.ort.OrtValue.ortvalue_from_numpy(self.usual)
        return self.wrapped


def needs_ort_value(declared: str) -> bool:
    """Whether an output of this type cannot come back as a NumPy array."""
    return any(not element.in_numpy for element in _element_types(declared))


def describe(argument: Any) -> str:
    """One of a session's inputs or outputs, as `name: type`."""
    with compiled_calls():
        name, declared, shape = argument.name, argument.type, argument.shape
    return f"{name}: {_parse_type(declared, tuple(shape))}"


def _element_types(declared: str) -> list[ElementType]:
    """Those that a type such as `map(int64,tensor(float))` names, in order."""
    return [BY_ONNX_NAME[word] for word in re.findall(r"\w+", declared) if word in BY_ONNX_NAME]


def _parse_type(text: str, shape: tuple[Any, ...] | None = None) -> ValueType:
    kind, _, inner = text.removesuffix(")").partition("(")
    match kind:
        case "map":
            key, _, item = inner.partition(",")
            return ContainerType("map", _parse_type(item), BY_ONNX_NAME[key].name)
        case "seq":
            return ContainerType("sequence", _parse_type(inner))
        case "optional":
            return ContainerType("optional", _parse_type(inner))
        case "tensor" | "sparse_tensor":
            return TensorType(BY_ONNX_NAME[inner].name, shape)
        case _:
            raise NotImplementedError(f"there is no notation for the type {text}")


class Values:
    """Converts between our values and those of the onnxruntime module `ort`."""

    def __init__(self, ort: Any) -> None:
        self._ort = ort

    def new(self, data: Data) -> Input:
        """An input that holds this value."""
        return Input(self._ort, self._usual(data))

    def read(self, value: Any, declared: str) -> Data:
        """An output's value. `declared` is its type, as the session spells it."""
        if value is None:
            return NOTHING
        if isinstance(value, np.ndarray):
            return from_numpy(value)
        if isinstance(value, list):
            return sequence_of(self.read(item, declared) for item in value)
        if isinstance(value, dict):
            key_type, item_type = _element_types(declared)
            keys = np.array(list(value), dtype_of(key_type.name))
            items = np.array(list(value.values()), dtype_of(item_type.name))
            return map_of(from_numpy(keys), from_numpy(items))
        if isinstance(value, self._ort.OrtValue):
            return self._read_ort_value(value)
        # A run returns the compiled class of that name, which the package does not export.
        if type(value).__name__ == "SparseTensor":
            return self._read_sparse(value)
        raise NotImplementedError(f"there is no way to read an output of {type(value)}")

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
            case "sparse-coo":
                return self._new_sparse(data, self._ort.SparseTensor.sparse_coo_from_numpy, "indices")
            case "sparse-csr":
                return self._new_sparse(data, self._ort.SparseTensor.sparse_csr_from_numpy, "inner", "outer")
            case _:
                assert_never(data.kind)

    def _new_ort_value(self, array: Array) -> Any:
        element = TYPES[array.type]
        if element.bits >= 8:
            bits = to_bits(array).reshape(array.shape)
            return self._ort.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, element.onnx_code)
        # No array holds elements narrower than a byte, so their bytes are copied in.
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

    def _new_sparse(self, data: Group, create: Any, *index_parts: str) -> Any:
        arrays = [to_numpy(data.array(part)) for part in ("values", *index_parts)]
        tensor = create(dense_shape(data), *arrays, self._ort.OrtDevice.make("cpu", 0))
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

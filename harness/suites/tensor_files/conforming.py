"""Gives a file's value the type that the model declares, where that loses nothing. Raises ValueError where it would."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of, from_numpy, type_of
from ort_parity.core.values.data import NOTHING, Array, Data, Group, map_of, sequence_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.suites.tensor_files.found import Proto
from ort_parity.suites.tensor_files.protos import read_proto


def conform(value: Any, declared: ValueType | None, *, may_round: bool = False) -> Data:
    """`may_round` is for expected outputs, which are often worked out in float64."""
    if isinstance(value, Proto):
        value = read_proto(value.content, declared)
    if isinstance(value, Array | Group):
        return value
    match declared:
        case ContainerType(kind="optional"):
            return NOTHING if value is None else conform(value, declared.item, may_round=may_round)
        case ContainerType(kind="sequence") if isinstance(value, list | tuple):
            return sequence_of(conform(item, declared.item, may_round=may_round) for item in value)
        case ContainerType(kind="map", item=TensorType(element=element)) if isinstance(value, Mapping):
            items = [np.asarray(item).item() for item in value.values()]
            keys = [key.decode() if isinstance(key, bytes) else np.asarray(key, object).item() for key in value]
            return map_of(_from_json(keys, declared.key), _from_json(items, element))
        case ContainerType() | TensorType(sparse=True):
            raise ValueError(f"it is not a {declared}")
    element = declared.element if isinstance(declared, TensorType) else ""
    if isinstance(value, np.ndarray | np.generic):
        return _from_array(np.asarray(value), element, may_round)
    return _from_json(value, element)


def _from_array(array: NDArray, element: str, may_round: bool) -> Array:
    if array.dtype.kind == "V" and array.dtype.name not in TYPES:
        # This is what numpy.save leaves of bfloat16 and its like.
        if not element or array.dtype.names or TYPES[element].in_numpy or dtype_of(element).itemsize != array.itemsize:
            raise ValueError("its elements are records or bare bytes")
        array = array.view(dtype_of(element))
    if array.dtype == object:
        return (
            _from_json(array.tolist(), element)
            if array.size
            else from_numpy(array.astype(dtype_of(element or "string")))
        )
    found = type_of(array)
    if found not in TYPES:
        raise ValueError(f"ONNX has no {found}")
    if not element or found == element:
        return from_numpy(array)
    if {"string", "complex"} & {TYPES[found].kind, TYPES[element].kind}:
        raise ValueError(f"it is {found}, not {element}")
    with np.errstate(all="ignore"):
        cast = array.astype(dtype_of(element))
        kept = ((cast.astype(array.dtype) == array) & ((cast < 0) == (array < 0))) | ((array != array) & (cast != cast))
    if not kept.all() and not (may_round and TYPES[found].kind == TYPES[element].kind == "float"):
        raise ValueError(f"it is {found}, and {element} cannot hold {array[~kept][0]} exactly")
    return from_numpy(cast)


def _from_json(value: Any, element: str) -> Array:
    items = np.array(value, object)
    kinds = set(map(type, items.flat))
    if list in kinds or np.ndarray in kinds:
        raise ValueError("its rows differ in length")
    if odd := next((kind for kind in kinds if not issubclass(kind, int | float | str | bytes | np.generic)), None):
        raise ValueError(
            "it has a null, where NaN may be meant"
            if odd is type(None)
            else f"it has {'an object' if odd is dict else odd.__name__} in it"
        )
    texts = {kind for kind in kinds if issubclass(kind, str | bytes)}
    element = element or (
        "string" if texts else "float64" if float in kinds else "bool" if kinds == {bool} else "int64"
    )
    if element == "string":
        if kinds - texts:
            raise ValueError("it has numbers, not strings")
        return from_numpy(items)
    # Java and C# write NaN, the infinities and large integers as strings.
    if TYPES[element].kind == "float":
        try:
            wide = items.astype(np.float64)
        except OverflowError:
            raise ValueError(f"it has a number too large for {element}") from None
        with np.errstate(all="ignore"):
            narrow = wide.astype(dtype_of(element))
        if (lost := np.isfinite(wide) & ~np.isfinite(narrow)).any():
            raise ValueError(f"{element} cannot hold {wide[lost][0]}")
        return from_numpy(narrow)
    if any(isinstance(item, float) and not item.is_integer() for item in (items.flat if float in kinds else ())):
        raise ValueError(f"it has fractions, which {element} cannot hold")
    try:
        whole = np.array([int(item) for item in items.flat], np.uint64 if element == "uint64" else np.int64)
    except OverflowError:
        raise ValueError(f"it has a number outside the range of {element}") from None
    return _from_array(whole.reshape(items.shape), element, may_round=False)

"""Gives a file's value the type that the model declares, where that loses nothing but a float's last digits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of, from_numpy, type_of
from ort_parity.core.values.data import NOTHING, Array, Data, Group, map_of, sequence_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.errors import InputError
from ort_parity.suites.limits import HIGHEST_RANK
from ort_parity.suites.tensor_files.file_values import FileValue, Proto
from ort_parity.suites.tensor_files.json_files import parse_float
from ort_parity.suites.tensor_files.protos import read_proto
from ort_parity.suites.tensor_files.rounding import round_floats

# From here on, a float64 cannot tell one whole number from the next.
LARGEST_EXACT_INTEGER = 2**53


def convert_value(value: FileValue, declared: ValueType | None, rounded_from: set[str] | None = None) -> Data:
    """The value as the declared type, or as its own if there is none. Raises InputError if more than rounding is lost.

    The type of each array whose floats rounding changed is added to `rounded_from`. Plain numbers have no type.
    """
    try:
        return _convert(value.content, declared, set() if rounded_from is None else rounded_from)
    except ValueError as error:
        remedy = f"Save it as the model declares it, {declared}." if declared else "Save it as a plain array."
        raise InputError(f"Cannot use {value.origin}: {error}", remedy) from None


def _convert(content: Any, declared: ValueType | None, rounded_from: set[str]) -> Data:
    if isinstance(content, Proto):
        content = read_proto(content.content, declared)
    if isinstance(content, Array | Group):
        return content
    if isinstance(declared, ContainerType):
        return _container(content, declared, rounded_from)
    if isinstance(declared, TensorType) and declared.sparse:
        raise ValueError(f"it is not a {declared}")
    if declared is None and isinstance(content, list) and any(isinstance(item, np.ndarray) for item in content):
        return sequence_of(_convert(item, None, rounded_from) for item in content)
    element = declared.element if isinstance(declared, TensorType) else None
    if isinstance(content, np.ndarray | np.generic):
        return _from_array(np.asarray(content), element, rounded_from)
    return _from_plain(content, element)


def _container(content: Any, declared: ContainerType, rounded_from: set[str]) -> Data:
    if declared.kind == "optional":
        return NOTHING if content is None else _convert(content, declared.item, rounded_from)
    if declared.kind == "sequence" and isinstance(content, list | tuple):
        return sequence_of(_convert(item, declared.item, rounded_from) for item in content)
    if declared.kind == "map" and isinstance(content, Mapping) and isinstance(declared.item, TensorType):
        keys = _from_plain([_scalar(key) for key in content], declared.key)
        if len(set(keys.elements())) < keys.count:
            raise ValueError(f"two of its keys are the same {declared.key}")
        return map_of(keys, _from_plain([_scalar(item) for item in content.values()], declared.item.element))
    raise ValueError(f"it is not a {declared}")


def _scalar(item: Any) -> Any:
    """A map's key or value, which a proto gives as an array of one element."""
    return np.asarray(item, object).item()


def _from_array(array: NDArray, element: str | None, rounded_from: set[str]) -> Array:
    _require_usable_rank(array)
    if array.dtype == object:
        if not array.size:
            return from_numpy(array.astype(dtype_of(element or "string")))
        return _from_plain(array, element)
    if array.dtype.kind == "V" and array.dtype.name not in TYPES:
        array = _view_bare_bytes(array, element)
    own = type_of(array)
    if own not in TYPES:
        raise ValueError(f"ONNX has no {own}")
    if element is None or element == own:
        return from_numpy(array)
    kinds = {TYPES[own].kind, TYPES[element].kind}
    if kinds & {"string", "complex"}:
        raise ValueError(f"it is {own}, not {element}")
    if kinds == {"float"}:
        rounded = round_floats(array, element)
        if not np.array_equal(rounded.astype(array.dtype), array, equal_nan=True):
            rounded_from.add(own)
        return from_numpy(rounded)
    return from_numpy(_cast_exactly(array, element))


def _view_bare_bytes(array: NDArray, element: str | None) -> NDArray:
    """numpy.save keeps only the size of bfloat16 and its like, so the model must supply the type."""
    if not element or array.dtype.names or TYPES[element].in_numpy or dtype_of(element).itemsize != array.itemsize:
        raise ValueError("its elements are records or bare bytes")
    return array.view(dtype_of(element))


def _cast_exactly(array: NDArray, element: str) -> NDArray:
    with np.errstate(all="ignore"):
        cast = array.astype(dtype_of(element))
        # -1 survives the way to an unsigned type and back, so signs are compared as well.
        equal = (cast.astype(array.dtype) == array) & ((cast < 0) == (array < 0))
        both_nan = (array != array) & (cast != cast)
    lost = ~(equal | both_nan)
    if lost.any():
        raise ValueError(f"it is {type_of(array)}, and {element} cannot hold {array[lost][0]} exactly")
    return cast


def _from_plain(content: Any, element: str | None) -> Array:
    """Takes numbers and text in nested lists, which have no element type of their own."""
    items, kinds = _plain_items(content)
    texts = {kind for kind in kinds if issubclass(kind, str | bytes)}
    element = element or _natural_element(items, kinds, texts)
    if element == "string":
        if kinds - texts:
            raise ValueError("it has numbers, not strings")
        return from_numpy(items)
    try:
        if TYPES[element].kind == "float":
            return from_numpy(round_floats(_floats(items, has_text=bool(texts)), element))
        return _from_array(_integers(items, kinds, element), element, set())
    except OverflowError:
        raise ValueError(f"it has a number outside the range of {element}") from None


def _plain_items(content: Any) -> tuple[NDArray, set[type]]:
    """The content as an array of Python's own numbers and strings, and their classes."""
    items = np.array(content, object)
    _require_usable_rank(items)
    kinds = set(map(type, items.flat))
    if any(issubclass(kind, np.generic) for kind in kinds):
        items.flat[:] = [item.item() if isinstance(item, np.generic) else item for item in items.flat]
        kinds = set(map(type, items.flat))
    if kinds & {list, tuple, np.ndarray}:
        raise ValueError("its rows differ in length")
    if type(None) in kinds:
        raise ValueError("it has a null, where NaN may be meant")
    if dict in kinds:
        raise ValueError("it has an object in it")
    for kind in kinds:
        if not issubclass(kind, int | float | str | bytes):
            raise ValueError(f"it has {kind.__name__} in it")
    return items, kinds


def _natural_element(items: NDArray, kinds: set[type], texts: set[type]) -> str:
    if kinds == {bool}:
        return "bool"
    if texts and kinds == texts:
        return "string"
    if texts or float in kinds:
        return "float64"
    return "uint64" if items.max(initial=0) > np.iinfo(np.int64).max else "int64"


def _floats(items: NDArray, *, has_text: bool) -> NDArray:
    if not has_text:
        return items.astype(np.float64)
    # Java and C# write NaN, the infinities and large integers as strings.
    numbers = [parse_float(item) if isinstance(item, str) else item for item in items.flat]
    return np.array(numbers, np.float64).reshape(items.shape)


def _integers(items: NDArray, kinds: set[type], element: str) -> NDArray:
    if any(issubclass(kind, float) for kind in kinds):
        floats = [item for item in items.flat if isinstance(item, float)]
        if not all(item.is_integer() for item in floats):
            raise ValueError(f"it has fractions, which {element} cannot hold")
        if max(map(abs, floats)) >= LARGEST_EXACT_INTEGER:
            raise ValueError("it writes a large integer with a point or an exponent, which loses its last digits")
    widest = np.uint64 if element == "uint64" else np.int64
    return np.array([int(item) for item in items.flat], widest).reshape(items.shape)


def _require_usable_rank(array: NDArray) -> None:
    if array.ndim > HIGHEST_RANK:
        raise ValueError(f"it has over {HIGHEST_RANK} dimensions")

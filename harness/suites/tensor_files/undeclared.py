"""Recognises what --save-inputs and --save-outputs write for a value that is no NumPy array, with no model to ask."""

from dataclasses import replace
from typing import Any

import numpy as np

from ort_parity.core.values.arrays import dtype_of
from ort_parity.core.values.data import NOTHING, Array, map_of, sequence_of
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.conversion import convert_value
from ort_parity.suites.tensor_files.file_values import FileValue

# NumPy saves only the size of a type that it lacks. ONNX has one such of two bytes, and many of one.
_TYPE_OF_BARE_BYTES = {"|V2": "bfloat16", "|V1": "uint8"}


def recognised(value: FileValue) -> FileValue:
    """The value, with any sequence, map, empty optional or bare bytes made into what they stand for."""
    content = value.content
    if content is None:
        content = NOTHING
    elif isinstance(content, dict):
        content = map_of(_scalars(value, list(content)), _scalars(value, list(content.values())))
    elif isinstance(content, list) and any(isinstance(item, dict | np.ndarray) for item in content):
        content = sequence_of(convert_value(recognised(replace(value, content=item)), None) for item in content)
    elif isinstance(content, np.ndarray) and content.dtype.str in _TYPE_OF_BARE_BYTES and not content.dtype.names:
        content = content.view(dtype_of(_TYPE_OF_BARE_BYTES[content.dtype.str]))
    return replace(value, content=content)


def _scalars(value: FileValue, items: list[Any]) -> Array:
    """A map's keys, or its values."""
    if any(isinstance(item, dict | list | np.ndarray) for item in items):
        raise InputError(
            f"Cannot use {value.origin}: it has an object that holds more than numbers or text",
            "Give each array a name of its own, in the outermost object.",
        )
    array = convert_value(replace(value, content=items), None)
    assert isinstance(array, Array)
    return array

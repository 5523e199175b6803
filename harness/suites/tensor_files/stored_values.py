"""Holds values that a run stored to what the model declares. They are never converted, so that runs compare."""

from collections.abc import Mapping

from ort_parity.core.values.data import Array, Data, Group
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType, type_of_data
from ort_parity.errors import InputError, listing
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration, Side
from ort_parity.suites.tensor_files.formats import apply_name
from ort_parity.suites.tensor_files.sources import StoredValues


def stored_iterations(stored: StoredValues, declared: Mapping[str, ValueType | None], side: Side) -> list[Iteration]:
    """The values of each iteration. Raises InputError at one that the model has no place for."""
    iterations = [
        [FileValue(data, f"{name!r} in {stored.title}", name) for name, data in values.items()]
        for values in stored.iterations
    ]
    iterations = apply_name(stored.source, iterations)
    for iteration in iterations:
        for value in iteration:
            if value.name is None or value.name not in declared:
                raise InputError(
                    f"The model has no {side} {value.name!r}, which {stored.title} has. "
                    f"Its {side}s are {listing(declared) or 'none'}",
                    f"Write NAME:{stored.source.path} for each one to load, which also renames a lone one.",
                )
            type = declared[value.name]
            if type is not None and not _is_of_type(value.content, type):
                raise InputError(
                    f"The model's {side} {value.name!r} is {type}, and in {stored.title} it is {_spell(value.content)}",
                    f"Load the model's {side}s from elsewhere, or load none.",
                )
    return iterations


def _is_of_type(data: Data, type: ValueType) -> bool:
    """Shapes are left to the caller."""
    if isinstance(type, ContainerType) and type.kind == "optional":
        return (isinstance(data, Group) and data.kind == "none") or _is_of_type(data, type.item)
    if isinstance(data, Array):
        return isinstance(type, TensorType) and not type.sparse and type.element == data.type
    if not isinstance(data, Group) or data.kind == "none":
        return False
    if isinstance(type, TensorType):
        # ONNX Runtime returns a sparse initializer as it is, even where the output is declared dense.
        return data.kind in ("sparse-coo", "sparse-csr") and type.element == data.array("values").type
    if not isinstance(type, ContainerType) or type.kind != data.kind:
        return False
    if data.kind == "map":
        return type.key == data.array("keys").type and _is_of_type(data.array("values"), type.item)
    return all(_is_of_type(item, type.item) for item in data.parts.values())


def _spell(data: Data) -> str:
    try:
        return str(type_of_data(data))
    except (ValueError, KeyError):
        return "empty"

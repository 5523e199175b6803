"""Spells values as text that is equal exactly when they are. Known differences predict values in this spelling."""

import json

from ort_parity.core.values.arrays import NDArray, decode, to_bits
from ort_parity.core.values.data import Fact
from ort_parity.core.values.digests import digest_of_text
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value
from ort_parity.core.values.value_types import TensorType

MISSING = "missing"
_MOST_ELEMENTS = 16
_MOST_CHARACTERS = 240


def spell(value: Value | None, store: TensorStore) -> str:
    """The whole value if that is short, or else its type and digest."""
    if value is None:
        return MISSING
    if isinstance(value, Fact):
        return json.dumps(value.value, sort_keys=True)
    if isinstance(value, Compound):
        parts = ", ".join(spell(part, store) for part in value.parts.values())
        if len(parts) > _MOST_CHARACTERS:
            parts = f"#{digest_of_text(parts)}"
        return f"{value.kind}({parts})"
    return _spell_tensor(value, store)


def spell_elements(type: str, bits: NDArray) -> list[str]:
    """Each element, as text that reads back as the same bits."""
    kind = TYPES[type].kind
    if kind == "bool":
        return [{0: "false", 1: "true"}.get(byte, f"true ({byte})") for byte in bits.tolist()]
    elements = decode(type, bits)
    if kind == "string":
        return [json.dumps(element) for element in elements]
    if kind == "float" and not TYPES[type].in_numpy:
        # NumPy prints the shortest decimal that reads back as the same bits, but ml_dtypes rounds.
        return [str(float(element)) for element in elements]
    return [str(element) for element in elements]


def type_name(value: Value) -> str:
    """The type with no shape, such as `uint16`, `sequence(float32)` or `none`. Predictions pick checks by this."""
    if isinstance(value, Tensor):
        return value.type
    if isinstance(value, Fact):
        return "fact"
    if value.kind == "none":
        return value.kind
    part_types = [type_name(part) for part in value.parts.values()]
    if value.kind == "sequence":
        part_types = part_types[:1]
    return f"{value.kind}({', '.join(part_types)})"


def _spell_tensor(tensor: Tensor, store: TensorStore) -> str:
    declared = TensorType(tensor.type, tensor.shape)
    array = store.array(tensor)
    if array.count <= _MOST_ELEMENTS:
        elements = ", ".join(spell_elements(array.type, to_bits(array)))
        if len(elements) <= _MOST_CHARACTERS:
            return f"{declared} [{elements}]"
    return f"{declared} #{tensor.digest}"

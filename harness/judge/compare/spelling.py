"""Spells values as text that is equal exactly when they are, for reports and for known differences."""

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
    """Whole if that is short, or else by digest."""
    if value is None:
        return MISSING
    if isinstance(value, Fact):
        return json.dumps(value.value, sort_keys=True)
    if isinstance(value, Compound):
        parts = ", ".join(spell(part, store) for part in value.parts.values())
        return f"{value.kind}({parts if len(parts) <= _MOST_CHARACTERS else '#' + digest_of_text(parts)})"
    array = store.array(value)
    if array.count <= _MOST_ELEMENTS:
        elements = ", ".join(spell_elements(array.type, to_bits(array)))
        if len(elements) <= _MOST_CHARACTERS:
            return f"{spell_type(value)} [{elements}]"
    return f"{spell_type(value)} #{value.digest}"


def spell_type(value: Value) -> str:
    if isinstance(value, Tensor):
        return str(TensorType(value.type, value.shape))
    if isinstance(value, Fact):
        return "a statement"
    if value.kind == "sequence":
        return f"a sequence of {len(value.parts)}"
    return "an empty optional" if value.kind == "none" else f"a {value.kind}"


def spell_elements(type: str, bits: NDArray) -> list[str]:
    kind = TYPES[type].kind
    if kind == "bool":
        return [{0: "false", 1: "true"}.get(byte, f"true ({byte})") for byte in bits.tolist()]
    elements = decode(type, bits)
    if kind == "string":
        return [json.dumps(element) for element in elements]
    # NumPy prints the shortest decimal that reads back as the same bits; ml_dtypes rounds.
    return [str(float(element) if kind == "float" and not TYPES[type].in_numpy else element) for element in elements]

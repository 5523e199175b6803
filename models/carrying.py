"""Models that only carry tensors, so that what goes wrong is the binding's doing."""

import numpy as np

from ort_parity.core.graph import Case, case, custom, node
from ort_parity.core.values.arrays import as_data, from_numpy, strings
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.models.samples import ordinary_numbers, typed


def fnv1a(content: bytes) -> int:
    """The probes' hash, as a signed 64-bit number."""
    state = 0xCBF29CE484222325
    for byte in content:
        state = (state ^ byte) * 0x100000001B3 % 2**64
    return state - 2**64 * (state >= 2**63)


def identity(value: Array, input: str = "x", output: str = "y") -> Case:
    return case(node("Identity", input, output), {input: value}, {output: value})


def arriving(value: Array) -> Case:
    """Shows what the op received, in outputs that every binding can read."""
    if value.type == "string":
        lengths, hashes = (
            np.array([*map(each, value.elements())], np.int64).reshape(value.shape) for each in (len, fnv1a)
        )
        return case(custom("StringBytes", "x", "lengths hashes"), {"x": value}, {"lengths": lengths, "hashes": hashes})
    if TYPES[value.type].bits < 8:
        # Older releases let no custom op take these.
        nibbles = np.array([byte >> shift & 15 for byte in value.data for shift in (0, 4)])[: value.count]
        numbers = nibbles - 16 * (nibbles > 7) * (TYPES[value.type].kind == "int")
        widened = {"y": numbers.reshape(value.shape).astype(np.float32)}
        return case(
            node("DequantizeLinear", "x one", "y"), {"x": value}, widened, initializers={"one": as_data(np.float32(1))}
        )
    facts = [TYPES[value.type].onnx_code, len(value.data), fnv1a(bytes(value.data)), *value.shape]
    return case(custom("TensorBytes", "x", "facts"), {"x": value}, {"facts": np.array(facts, np.int64)})


def leaving(value: Array) -> Case:
    """An output that no binding had a hand in making."""
    return case(node("Constant", "", "y", value=value), {}, {"y": value})


def equal_to_constant(text: str) -> Case:
    value = from_numpy(strings(text))
    return case(node("Equal", "x same", "y"), {"x": value}, {"y": np.array([True])}, initializers={"same": value})


def used_inside(type: str) -> Case:
    """A type that no input or output has, so that no binding meets it."""
    numbers = ordinary_numbers(type, (2, 3))
    x = numbers.astype(np.float32)
    if TYPES[type].kind == "float":
        nodes = [node("Cast", "x", "narrow", to=TYPES[type].onnx_code), node("Cast", "narrow", "y", to=1)]
        return case(nodes, {"x": x}, {"y": x})
    weights = {"weights": typed(type, numbers), "scale": as_data(np.float32(2))}
    nodes = [node("DequantizeLinear", "weights scale", "wide"), node("Add", "wide x", "y")]
    return case(nodes, {"x": x}, {"y": 3 * x}, initializers=weights)

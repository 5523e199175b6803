"""Models that only carry tensors, so that what goes wrong is the binding's doing."""

import numpy as np

from ort_parity.core.graph import Case, case, cast, custom, node
from ort_parity.core.values.arrays import as_data, as_numbers, from_numpy, strings, to_bits
from ort_parity.core.values.data import Array
from ort_parity.core.values.element_types import TYPES
from ort_parity.models.samples import ordinary_numbers, typed


def fnv1a(content: bytes) -> int:
    """The hash that the library's probe ops compute, as a signed 64-bit number."""
    state = 0xCBF29CE484222325
    for byte in content:
        state = (state ^ byte) * 0x100000001B3 % 2**64
    return int.from_bytes(state.to_bytes(8), signed=True)


def identity(value: Array, input: str = "x", output: str = "y") -> Case:
    """The value goes in, and comes out again."""
    return case(node("Identity", input, output), {input: value}, {output: value})


def arriving(value: Array) -> Case:
    """Shows what an op received for the value, in outputs that every binding can read."""
    if value.type == "string":
        return _strings_arriving(value)
    if TYPES[value.type].bits == 4:
        return _nibbles_arriving(value)
    facts = [TYPES[value.type].onnx_code, len(value.data), fnv1a(bytes(value.data)), *value.shape]
    return case(custom("TensorBytes", "x", "facts"), {"x": value}, {"facts": np.array(facts, np.int64)})


def _strings_arriving(value: Array) -> Case:
    texts = value.elements()
    lengths = np.array([len(text) for text in texts], np.int64).reshape(value.shape)
    hashes = np.array([fnv1a(text) for text in texts], np.int64).reshape(value.shape)
    return case(custom("StringBytes", "x", "lengths hashes"), {"x": value}, {"lengths": lengths, "hashes": hashes})


def _nibbles_arriving(value: Array) -> Case:
    # Older releases let no custom op take these, so a standard op widens them.
    widening = node("DequantizeLinear", "x one", "y")
    widened = as_numbers(value.type, to_bits(value)).reshape(value.shape).astype(np.float32)
    return case(widening, {"x": value}, {"y": widened}, initializers={"one": as_data(np.float32(1))})


def leaving(value: Array) -> Case:
    """Gives the value as an output that no binding had a hand in making."""
    return case(node("Constant", "", "y", value=value), {}, {"y": value})


def equal_to_constant(text: str) -> Case:
    """Shows whether a string that is fed equals the same string inside the model."""
    value = from_numpy(strings(text))
    return case(node("Equal", "x same", "y"), {"x": value}, {"y": np.array([True])}, initializers={"same": value})


def used_inside(type: str) -> Case:
    """Uses a type only inside the graph, so that no binding meets it."""
    numbers = ordinary_numbers(type, (2, 3))
    x = numbers.astype(np.float32)
    if TYPES[type].kind == "float":
        nodes = [cast("x", "narrow", type), cast("narrow", "y", "float32")]
        return case(nodes, {"x": x}, {"y": x})
    weights = {"weights": typed(type, numbers), "scale": as_data(np.float32(2))}
    nodes = [node("DequantizeLinear", "weights scale", "wide"), node("Add", "wide x", "y")]
    return case(nodes, {"x": x}, {"y": 3 * x}, initializers=weights)

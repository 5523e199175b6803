"""The ops that each show one feature of ONNX Runtime's lite custom-op API."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ort_parity.core.graph import CUSTOM_DOMAIN, Case, case, cast, custom, node
from ort_parity.core.values.arrays import NDArray, from_numpy, strings, to_numpy
from ort_parity.core.values.data import Array, Shape, from_elements
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.models.samples import ordinary, ordinary_numbers


def _floats(shape: Shape) -> NDArray:
    return ordinary_numbers("float32", shape).astype(np.float32)


def affine(shape: Shape, bias: float | None) -> Case:
    """Scalar arguments, of which the bias is optional."""
    x = _floats(shape)
    inputs = {"x": x, "factor": np.array([-4], np.float32)}
    if bias is not None:
        inputs["bias"] = np.array([bias], np.float32)
    return case(custom("Affine", " ".join(inputs), "y"), inputs, {"y": x * np.float32(-4) + np.float32(bias or 0)})


def dot(left: Sequence[int], right: Sequence[int]) -> Case:
    """Span arguments. The product wraps round as an int64 does."""
    product = sum(a * b for a, b in zip(left, right, strict=False))
    wrapped = np.int64((product + 2**63) % 2**64 - 2**63)
    inputs = {"a": np.array(left, np.int64), "b": np.array(right, np.int64)}
    return case(custom("Dot", "a b", "y"), inputs, {"y": wrapped})


def partition(*, with_mask: bool, with_dropped: bool) -> Case:
    """An optional input and an optional output. With no mask, everything is kept."""
    x = _floats((5,))
    mask = x > 0 if with_mask else np.ones(5, bool)
    inputs = {"x": x}
    if with_mask:
        inputs["mask"] = mask
    outputs = {"kept": x[mask]}
    if with_dropped:
        outputs["dropped"] = x[~mask]
    return case(custom("Partition", " ".join(inputs), " ".join(outputs)), inputs, outputs)


def echo_attributes(given: Mapping[str, Any]) -> Case:
    """An op that gives each attribute back as an output: the one given, or else its default."""
    defaults = {"integer": 7, "real": 0.5, "text": "default", "integers": [1, 2], "reals": [0.25], "table": []}
    types = {"integer": "i8", "real": "f4", "text": "O", "integers": "i8", "reals": "f4", "table": "f8"}
    outputs = {name: np.array(value, types[name]) for name, value in {**defaults, **given}.items()}
    attributes = dict(given)
    if "table" in given:
        # A tensor, since no other kind of attribute holds float64.
        attributes["table"] = from_numpy(outputs["table"])
    return case(custom("EchoAttributes", "", " ".join(outputs), **attributes), {}, outputs)


def accumulate(step: int, total: int) -> Case:
    """An op that keeps a running total in its kernel."""
    return case(custom("Accumulate", "step", "total"), {"step": np.array([step], np.int64)}, {"total": np.int64(total)})


def upper(texts: NDArray) -> Case:
    """String tensors in and out. Only ASCII letters change."""
    shouted = strings(*(text.encode().upper() for text in texts.ravel())).reshape(texts.shape)
    return case(custom("Upper", "x", "y"), {"x": texts}, {"y": shouted})


def join(texts: Sequence[str], separator: str) -> Case:
    """String views as arguments."""
    inputs = {"x": strings(*texts), "separator": strings(separator)}
    return case(custom("Join", "x separator", "y"), inputs, {"y": strings(separator.join(texts)).reshape(())})


def bytes_to_string(content: bytes) -> Case:
    """A string output that holds these bytes, UTF-8 or not."""
    return case(custom("BytesToString", "x", "y"), {"x": np.frombuffer(content, np.uint8)}, {"y": strings(content)})


def chain(shapes: Sequence[Shape]) -> Case:
    """Variadic inputs, flattened and joined."""
    inputs = {f"x{index}": _floats(shape) + index for index, shape in enumerate(shapes)}
    joined = np.concatenate([np.ravel(each) for each in inputs.values()])
    return case(custom("Chain", " ".join(inputs), "y"), inputs, {"y": joined})


def mirror(shapes: Sequence[Shape]) -> Case:
    """Variadic inputs and outputs: the inputs, in reverse order."""
    inputs = {f"x{index}": _floats(shape) + index for index, shape in enumerate(shapes)}
    outputs = {f"y{index}": each for index, each in enumerate(reversed(inputs.values()))}
    return case(custom("Mirror", " ".join(inputs), " ".join(outputs)), inputs, outputs)


def type_codes(types: Sequence[str]) -> Case:
    """Variadic inputs of mixed types. The op gives ONNX's code for each."""
    inputs = {type: ordinary(type, (2,)) for type in types}
    codes = np.array([TYPES[type].onnx_code for type in types], np.int64)
    return case(custom("TypeCodes", " ".join(inputs), "codes"), inputs, {"codes": codes})


def reverse(value: Array) -> Case:
    """An op that has a kernel for each element type."""
    backwards = from_elements(value.type, value.shape, value.elements()[::-1])
    return case(custom("Reverse", "x", "y"), {"x": value}, {"y": backwards})


def reverse_between_casts(type: str) -> Case:
    """Like `reverse`, for types that not every binding can carry."""
    x = to_numpy(ordinary("float32" if TYPES[type].kind == "float" else "int64", (2, 3)))
    if TYPES[type].kind == "uint":
        x = np.abs(x)
    nodes = [cast("x", "narrow", type), custom("Reverse", "narrow", "backwards"), cast("backwards", "y", x.dtype.name)]
    return case(nodes, {"x": x}, {"y": np.flip(x)})


def median(count: int) -> Case:
    """An op that works in scratch memory."""
    x = np.arange(count, dtype=np.int64) * 7919 % 1009 - 500
    # The input comes back too, to show that it was left alone.
    nodes = [custom("Median", "x", "median"), node("Sub", "x median", "centred")]
    middle = np.sort(x)[(count - 1) // 2] if count else np.int64(0)
    return case(nodes, {"x": x}, {"median": middle, "centred": x - middle})


def repeat() -> Case:
    """An op that infers its output's shape, which the model leaves out."""
    x = _floats((2, 3))
    types = {"y": TensorType("float32")}
    return case(custom("Repeat", "x", "y", times=4), {"x": x}, {"y": np.repeat(x[..., None], 4, -1)}, types=types)


def since_opset(opset: int) -> Case:
    """An op that exists only from opset 2, in a model of this opset."""
    return case(custom("SinceOpsetTwo", "", "y"), {}, {"y": np.int64(2)}, opsets={CUSTOM_DOMAIN: opset})


def thread_count(threads: int) -> Case:
    """An op that counts the threads that ONNX Runtime gives it."""
    return case(
        custom("ThreadCount", "expected", "y"), {"expected": np.array([threads], np.int64)}, {"y": np.int64(threads)}
    )

"""Models of the library's CUDA ops. In their `places` outputs, 1 is an input on the device and 0 one on the host."""

from typing import Literal, assert_never

import numpy as np

from ort_parity.core.graph import Case, case, custom, node
from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import TensorType
from ort_parity.models.samples import ordinary_numbers

_X = ordinary_numbers("float32", (4, 250)).astype(np.float32)
_TWO = np.array([2], np.float32)
# With no fixed shape, the Shape node cannot be folded away.
_ANY_MATRIX = {"x": TensorType("float32", ("rows", "columns"))}

FactorSource = Literal["graph-input", "initializer", "cpu-node", "cuda-node"]


def after_slow_producer(*, wrong_stream: bool = False) -> Case:
    """An op that reads a value still being written, which is right only on ONNX Runtime's own stream."""
    doubling = custom("DoubleOnWrongStream", "late", "y") if wrong_stream else custom("CustomOpOne", "late late", "y")
    return case([custom("SlowProducer", "x", "late"), doubling], {"x": _X}, {"y": _X + _X})


def add_reversed() -> Case:
    """An op that needs scratch memory on the device."""
    return case(custom("AddReversed", "x", "y"), {"x": _X}, {"y": _X + np.flip(_X)})


def cublas_triple() -> Case:
    """An op that uses the provider's cuBLAS handle."""
    return case(custom("CublasTriple", "x", "y"), {"x": _X}, {"y": 3 * _X})


def device_ids() -> Case:
    """An op that gives the device's id from three sources, which must all say 0."""
    return case(custom("DeviceIds", "x", "ids"), {"x": _X}, {"ids": np.zeros(3, np.int64)})


def live_option(resource: int, value: int) -> Case:
    """An op that asks the provider for this resource, and must get this value."""
    return case(
        custom("LiveOption", "resource", "live"), {"resource": np.array([resource])}, {"live": np.array([value])}
    )


def host_scale(source: FactorSource) -> Case:
    """A CUDA op whose second input, which comes from `source`, must be on the host."""
    nodes = [custom("HostScale", "x factor", "y places")]
    inputs: dict[str, object] = {"x": _X}
    initializers = {}
    match source:
        case "graph-input":
            inputs["factor"] = _TWO
        case "initializer":
            initializers["factor"] = from_numpy(_TWO)
        case "cpu-node":
            nodes.insert(0, custom("Affine", "one two", "factor"))
            inputs |= {"one": _TWO / 2, "two": _TWO}
        case "cuda-node":
            nodes.insert(0, custom("CustomOpOne", "one one", "factor"))
            inputs["one"] = _TWO / 2
        case _:
            assert_never(source)
    return case(nodes, inputs, {"y": 2 * _X, "places": np.array([1, 0])}, initializers=initializers)


def host_sum() -> Case:
    """A CUDA op that wants every input on the host: one from the caller, one from a CUDA node."""
    nodes = [custom("CustomOpOne", "two two", "four"), custom("HostSum", "other four", "y places")]
    return case(nodes, {"two": _TWO, "other": _TWO}, {"y": 3 * _TWO, "places": np.array([0, 0])})


def one_value_in_both_memories(*, constant: bool) -> Case:
    """A value that one node wants on the device, and the next on the host."""
    nodes = [custom("CustomOpOne", "two two", "four"), custom("HostScale", "four two", "y places")]
    outputs = {"y": 4 * _TWO, "places": np.array([1, 0])}
    if constant:
        return case(nodes, {}, outputs, initializers={"two": from_numpy(_TWO)})
    return case(nodes, {"two": _TWO}, outputs)


def device_input_from_cpu_node() -> Case:
    """A CUDA op that wants on the device what a CPU node made."""
    nodes = [custom("Affine", "x two", "doubled"), custom("HostScale", "doubled two", "y places")]
    return case(nodes, {"x": _X, "two": _TWO}, {"y": 4 * _X + 0, "places": np.array([1, 0])})


def shape_consumer(*, on_device: bool) -> Case:
    """An op that takes the output of Shape, whose CUDA kernel leaves it on the host."""
    # Fed only by the caller and by Shape, the consumer would be sent to the CPU, where it has no kernel.
    consumer = custom("ShapeOnDevice" if on_device else "ShapeOnHost", "doubled shape", "places")
    nodes = [custom("CustomOpOne", "x x", "doubled"), node("Shape", "doubled", "shape"), consumer]
    return case(nodes, {"x": _X}, {"places": np.array([1, int(on_device)])}, types=_ANY_MATRIX)


def doubled_twice() -> Case:
    """An op that doubles, with the outputs of a run whose output is fed back to it once."""
    return case(custom("CustomOpOne", "x x", "y"), {"x": _X}, {"y": 4 * _X})


def custom_between_standard_ops() -> Case:
    """A custom op that parts the graph into two subgraphs for TensorRT."""
    nodes = [
        node("Relu", "x", "positive"),
        custom("CustomOpOne", "positive positive", "doubled"),
        node("Neg", "doubled", "y"),
    ]
    return case(nodes, {"x": _X + 2}, {"y": -2 * (_X + 2)}, extra={"graph": {"value_info": [_value_info("doubled")]}})


def standard_ops() -> Case:
    """Two standard ops that every provider has."""
    return case(
        [node("Neg", "x", "negated"), node("Relu", "negated", "y")], {"x": _X + 0.25}, {"y": np.maximum(-_X - 0.25, 0)}
    )


def _value_info(name: str) -> dict[str, object]:
    # TensorRT takes no subgraph whose input has no declared shape.
    shape = {"dim": [{"dim_value": size} for size in _X.shape]}
    return {"name": name, "type": {"tensor_type": {"elem_type": TYPES["float32"].onnx_code, "shape": shape}}}

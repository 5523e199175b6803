"""Models of the library's CUDA ops. In their `places` outputs, 1 is an input on the device and 0 one on the host."""

from typing import Literal

import numpy as np

from ort_parity.core.graph import Case, Node, case, custom, node
from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.value_types import TensorType
from ort_parity.models.samples import ordinary_numbers

_X = ordinary_numbers("float32", (4, 250)).astype(np.float32)
_TWO = np.array([2], np.float32)
# With no fixed shape, the Shape node cannot be folded away.
_ANY_MATRIX = {"x": TensorType("float32", ("rows", "columns"))}

FactorSource = Literal["graph-input", "initializer", "cpu-node", "cuda-node"]


def after_slow_producer(*, wrong_stream: bool = False) -> Case:
    doubling = custom("DoubleOnWrongStream", "late", "y") if wrong_stream else custom("CustomOpOne", "late late", "y")
    return case([custom("SlowProducer", "x", "late"), doubling], {"x": _X}, {"y": _X + _X})


def add_reversed() -> Case:
    return case(custom("AddReversed", "x", "y"), {"x": _X}, {"y": _X + np.flip(_X)})


def cublas_triple() -> Case:
    return case(custom("CublasTriple", "x", "y"), {"x": _X}, {"y": 3 * _X})


def device_ids() -> Case:
    return case(custom("DeviceIds", "x", "ids"), {"x": _X}, {"ids": np.zeros(3, np.int64)})


def live_option(resource: int, value: int) -> Case:
    return case(
        custom("LiveOption", "resource", "live"), {"resource": np.array([resource])}, {"live": np.array([value])}
    )


def host_scale(source: FactorSource) -> Case:
    """A CUDA op whose second input must be on the host."""
    producers: dict[str, list[Node]] = {
        "cpu-node": [custom("Affine", "one two", "factor")],
        "cuda-node": [custom("CustomOpOne", "one one", "factor")],
    }
    feeds: dict[str, dict[str, object]] = {
        "graph-input": {"factor": _TWO},
        "cpu-node": {"one": _TWO / 2, "two": _TWO},
        "cuda-node": {"one": _TWO / 2},
    }
    return case(
        [*producers.get(source, []), custom("HostScale", "x factor", "y places")],
        {"x": _X, **feeds.get(source, {})},
        {"y": 2 * _X, "places": np.array([1, 0])},
        initializers={"factor": from_numpy(_TWO)} if source == "initializer" else {},
    )


def host_sum() -> Case:
    """Every input on the host: one from the caller, one from a CUDA node."""
    nodes = [custom("CustomOpOne", "two two", "four"), custom("HostSum", "other four", "y places")]
    return case(nodes, {"two": _TWO, "other": _TWO}, {"y": 3 * _TWO, "places": np.array([0, 0])})


def one_value_in_both_memories(*, constant: bool) -> Case:
    """One node wants it on the device, and the next on the host."""
    feed, initializers = ({}, {"two": from_numpy(_TWO)}) if constant else ({"two": _TWO}, {})
    nodes = [custom("CustomOpOne", "two two", "four"), custom("HostScale", "four two", "y places")]
    return case(nodes, feed, {"y": 4 * _TWO, "places": np.array([1, 0])}, initializers=initializers)


def device_input_from_cpu_node() -> Case:
    nodes = [custom("Affine", "x two", "doubled"), custom("HostScale", "doubled two", "y places")]
    return case(nodes, {"x": _X, "two": _TWO}, {"y": 4 * _X + 0, "places": np.array([1, 0])})


def shape_consumer(*, on_device: bool) -> Case:
    """Shape's CUDA kernel leaves its output on the host."""
    # Fed only by the caller and by Shape, the consumer would be sent to the CPU, where it has no kernel.
    consumer = custom("ShapeOnDevice" if on_device else "ShapeOnHost", "doubled shape", "places")
    nodes = [custom("CustomOpOne", "x x", "doubled"), node("Shape", "doubled", "shape"), consumer]
    return case(nodes, {"x": _X}, {"places": np.array([1, on_device])}, types=_ANY_MATRIX)


def doubled_twice() -> Case:
    """The answer for a run whose output is fed back to it once."""
    return case(custom("CustomOpOne", "x x", "y"), {"x": _X}, {"y": 4 * _X})


def custom_between_standard_ops() -> Case:
    nodes = [
        node("Relu", "x", "positive"),
        custom("CustomOpOne", "positive positive", "doubled"),
        node("Neg", "doubled", "y"),
    ]
    return case(nodes, {"x": _X + 2}, {"y": -2 * (_X + 2)}, extra={"graph": {"value_info": [_typed("doubled")]}})


def standard_ops() -> Case:
    return case(
        [node("Neg", "x", "negated"), node("Relu", "negated", "y")], {"x": _X + 0.25}, {"y": np.maximum(-_X - 0.25, 0)}
    )


def _typed(name: str) -> dict[str, object]:
    # TensorRT takes no subgraph whose input has no declared shape.
    shape = {"dim": [{"dim_value": size} for size in _X.shape]}
    return {"name": name, "type": {"tensor_type": {"elem_type": 1, "shape": shape}}}

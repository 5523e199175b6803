"""Models that fail, for the errors that they raise."""

import numpy as np

from ort_parity.core.graph import Case, Graph, case, custom, node
from ort_parity.core.values.arrays import strings
from ort_parity.core.values.value_types import TensorType

_ZERO = {"y": np.int64(0)}


def return_status(code: int, message: str = "as requested") -> Case:
    return case(
        custom("ReturnStatus", "code message", "y"),
        {"code": np.array([code], np.int64), "message": strings(message)},
        _ZERO,
    )


def throw(message: str) -> Case:
    return case(custom("Throw", "message", "y"), {"message": strings(message)}, _ZERO)


def throw_when_made() -> Case:
    return case(custom("ThrowWhenMade", "", "y"), {}, _ZERO)


def unary(op: str, type: str, opset: int = 21) -> Graph:
    tensor = TensorType(type, (2,))
    return Graph([node(op, "x", "y")], {"x": tensor}, {"y": tensor}, opsets={"": opset})


def index_out_of_range() -> Case:
    data = np.array([1, 2, 3], np.float32)
    return case(node("Gather", "data index", "y"), {"data": data, "index": np.array([3], np.int64)}, {"y": data[:1]})

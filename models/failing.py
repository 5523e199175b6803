"""Models that fail, for the errors that they raise."""

import numpy as np

from ort_parity.core.graph import Case, Graph, case, custom, node
from ort_parity.core.values.arrays import strings
from ort_parity.core.values.value_types import TensorType

_ZERO = {"y": np.int64(0)}


def return_status(code: int, message: str = "as requested") -> Case:
    """An op that returns this status code and message. Code 0 is success."""
    return case(
        custom("ReturnStatus", "code message", "y"),
        {"code": np.array([code], np.int64), "message": strings(message)},
        _ZERO,
    )


def throw(message: str) -> Case:
    """An op that throws a C++ exception as it runs."""
    return case(custom("Throw", "message", "y"), {"message": strings(message)}, _ZERO)


def throw_when_made() -> Case:
    """An op whose kernel throws as the session is created."""
    return case(custom("ThrowWhenMade", "", "y"), {}, _ZERO)


def unary(op: str, type: str, opset: int = 19) -> Graph:
    """A model of one standard op, which need not exist or take this type."""
    tensor = TensorType(type, (2,))
    return Graph([node(op, "x", "y")], {"x": tensor}, {"y": tensor}, opsets={"": opset})


def index_out_of_range() -> Case:
    """A Gather that reads past the end of its data."""
    data = np.array([1, 2, 3], np.float32)
    return case(node("Gather", "data index", "y"), {"data": data, "index": np.array([3], np.int64)}, {"y": data[:1]})

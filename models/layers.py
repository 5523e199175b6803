"""Small models of standard ops, for checks of the session around them. Their numbers involve no rounding."""

from typing import Any

import numpy as np

from ort_parity.core.graph import Case, case, node
from ort_parity.core.values.arrays import NDArray, from_numpy
from ort_parity.core.values.value_types import TensorType
from ort_parity.models.samples import ordinary_numbers

# Large enough for ONNX Runtime to leave it in its external file until it is needed.
WEIGHTS = ordinary_numbers("float32", (3, 64)).astype(np.float32)
_BIAS = np.full(64, 0.25, np.float32)


def dense(rows: int = 2, weights: NDArray = WEIGHTS, *, overridable: bool = False, **graph: Any) -> Case:
    """A dense layer with a symbolic batch size.

    The model always holds WEIGHTS; `weights` is what the expected output is worked out from. If `overridable`, they
    are fed as well.
    """
    x = ordinary_numbers("float32", (rows, 3)).astype(np.float32) + np.float32(rows)
    nodes = [node("Identity", "x", "same"), node("Gemm", "same w b", "sum"), node("Relu", "sum", "y")]
    return case(
        nodes,
        {"x": x, "w": weights} if overridable else {"x": x},
        {"y": np.maximum(x @ weights + _BIAS, np.float32(0))},
        types={"x": TensorType("float32", ("batch", 3)), "y": TensorType("float32", ("batch", 64))},
        initializers={"w": from_numpy(WEIGHTS), "b": from_numpy(_BIAS)},
        denotations={"batch": "DATA_BATCH"},
        **graph,
    )


def two_in_three_out() -> Case:
    """The sum, difference and product of two vectors."""
    a, b = np.array([1, 2, 3], np.float32), np.array([10, 20, 40], np.float32)
    nodes = [node("Add", "a b", "sum"), node("Sub", "a b", "difference"), node("Mul", "a b", "product")]
    return case(nodes, {"a": a, "b": b}, {"sum": a + b, "difference": a - b, "product": a * b})

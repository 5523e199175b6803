"""CustomOpOne, which adds, and CustomOpTwo, which rounds."""

import numpy as np

from ort_parity.core.graph import Case, case, custom, node
from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.data import Shape
from ort_parity.models.samples import ordinary_numbers, typed


def round_half_away(x: NDArray) -> NDArray:
    """What CustomOpTwo computes: halves round away from zero, NaN is 0, and the rest is clamped to int32."""
    exact = np.nan_to_num(x.astype(np.float64))
    return np.clip(np.trunc(exact + np.copysign(0.5, exact)), -(2**31), 2**31 - 1).astype(np.int32)


def custom_op_one(type: str = "float32", shape: Shape = (3, 5)) -> Case:
    """The sum of two ordinary tensors."""
    x = ordinary_numbers(type, shape)
    y = np.flip(x) * 4 + 1
    inputs = {"x": typed(type, x), "y": typed(type, y)}
    return case(custom("CustomOpOne", "x y", "sum"), inputs, {"sum": typed(type, x + y)})


def custom_op_one_edges() -> Case:
    """Sums of signed zeros, subnormals, infinities and NaN, and one that overflows."""
    tiny, huge = np.finfo(np.float32).smallest_subnormal, np.finfo(np.float32).max
    x = np.array([0.0, -0.0, -0.0, tiny, huge, np.inf, np.inf, np.nan, 2**24], np.float32)
    y = np.array([-0.0, -0.0, 0.0, tiny, huge, 1, -np.inf, 1, 1], np.float32)
    with np.errstate(all="ignore"):
        return case(custom("CustomOpOne", "x y", "sum"), {"x": x, "y": y}, {"sum": x + y})


def custom_op_two(numbers: NDArray) -> Case:
    """These numbers as float32, rounded."""
    x = numbers.astype(np.float32)
    return case(custom("CustomOpTwo", "x", "rounded"), {"x": x}, {"rounded": round_half_away(x)})


def one_then_two() -> Case:
    """The example that ONNX Runtime's own binding tests use."""
    flat = (np.arange(1, 16) * 1.1).astype(np.float32)
    flat[9:] -= 1
    x, y = flat.reshape(3, 5), flat[::-1].reshape(3, 5)
    nodes = [custom("CustomOpOne", "input_1 input_2", "sum"), custom("CustomOpTwo", "sum", "output")]
    return case(nodes, {"input_1": x, "input_2": y}, {"output": round_half_away(x + y)})


def negate_in_second_library() -> Case:
    """A model that needs an op from each of two libraries."""
    x = np.array([1, -2.5, 0], np.float32)
    nodes = [custom("CustomOpOne", "x x", "doubled"), node("Negate", "doubled", "y", "test.second")]
    return case(nodes, {"x": x}, {"y": -(x + x)})


def unequal_shapes() -> Case:
    """A sum that CustomOpOne must refuse."""
    x, y = np.ones(3, np.float32), np.ones(4, np.float32)
    return case(custom("CustomOpOne", "x y", "sum"), {"x": x, "y": y}, {"sum": x})

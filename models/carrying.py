"""Models that only carry values, so that what goes wrong is the binding's doing."""

from ort_parity.models.graph import Case, case, node
from ort_parity.values.data import Array


def identity(value: Array) -> Case:
    return case(node("Identity", "x", "y"), {"x": value}, {"y": value})

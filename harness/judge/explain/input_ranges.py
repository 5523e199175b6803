"""Sums up the values that one input was given: their type, shapes and range."""

from collections.abc import Iterator, Sequence

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.core.values.data import Shape
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, TensorStore, Value
from ort_parity.judge.compare.elements import numbers_in_pieces
from ort_parity.judge.compare.sameness import results_in
from ort_parity.judge.findings import InputUsed


def describe_input(name: str, origin: str, values: Sequence[Value], store: TensorStore) -> InputUsed:
    """`values` has one for each set of inputs."""
    tensors = list(dict.fromkeys(tensor for value in values for tensor in results_in(value)))
    used = InputUsed(name=name, origin=origin, text="", shapes=list(dict.fromkeys(each.shape for each in tensors)))
    for numbers in _pieces_of_numbers(tensors, store):
        _widen_range(used, numbers)
    words = list(dict.fromkeys(value.kind for value in values if isinstance(value, Compound)))
    if tensors:
        used.type = tensors[0].type
        used.text = " of ".join([*words, used.type + _spell_shapes(used.shapes)]) + _spell_range(used)
    else:
        used.text = "with no value in it"
    return used


def _pieces_of_numbers(tensors: Sequence[Tensor], store: TensorStore) -> Iterator[NDArray]:
    for tensor in tensors:
        if TYPES[tensor.type].kind in ("string", "complex"):
            continue
        for numbers in numbers_in_pieces(store.array(tensor)):
            is_narrow_float = TYPES[tensor.type].kind == "float" and numbers.itemsize < 4
            yield numbers.astype(np.float32) if is_narrow_float else numbers


def _widen_range(used: InputUsed, numbers: NDArray) -> None:
    low, high = numbers.min(), numbers.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        used.has_nan = used.has_nan or bool(np.isnan(low))
        used.has_infinity = used.has_infinity or bool(np.isinf(numbers).any())
        finite = numbers[np.isfinite(numbers)]
        if not finite.size:
            return
        low, high = finite.min(), finite.max()
    number = float if numbers.dtype.kind == "f" else int
    used.low = number(low) if used.low is None else min(used.low, number(low))
    used.high = number(high) if used.high is None else max(used.high, number(high))


def _spell_shapes(shapes: Sequence[Shape]) -> str:
    """Such as `[1..4,3]`, for shapes of one rank whose first size runs from 1 to 4."""
    by_rank: dict[int, list[Shape]] = {}
    for shape in shapes:
        by_rank.setdefault(len(shape), []).append(shape)
    spelt = []
    for alike in by_rank.values():
        spans = [(min(sizes), max(sizes)) for sizes in zip(*alike, strict=True)]
        spelt.append("[" + ",".join(str(low) if low == high else f"{low}..{high}" for low, high in spans) + "]")
    return " or ".join(spelt)


def _spell_range(used: InputUsed) -> str:
    parts = []
    if used.low is not None and used.high is not None:
        low, high = _spell_number(used.low), _spell_number(used.high)
        parts.append(f"all {low}" if used.low == used.high else f"from {low} to {high}")
    if used.has_nan:
        parts.append("NaN")
    if used.has_infinity:
        parts.append("infinity")
    if len(parts) > 1:
        parts[0] = parts[0].removeprefix("all ")
    return " " + " and ".join(parts) if parts else ""


def _spell_number(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.4g}"

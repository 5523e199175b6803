"""Puts a mismatch into words: where, how many, how large, and each party's value."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context

import numpy as np

from ort_parity.core.values.arrays import to_bits
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.judge.compare.elements import ElementErrors
from ort_parity.judge.compare.spelling import spell, spell_elements, spell_type
from ort_parity.judge.compare.values import Mismatch, Party
from ort_parity.judge.findings import Difference, Picture, Sample

_LONGEST_SAMPLE = 200


def describe(mismatch: Mismatch, reference: Party, deviating: Sequence[Party], everyone: Sequence[Party]) -> Difference:
    path = mismatch.path
    name = path[0] + "".join(f"[{part}]" if part.isdigit() else f".{part}" for part in path[1:])
    difference = Difference(name=name, reference=reference.name, deviating=[party.name for party in deviating], text="")
    expected, actual = reference.at(path), deviating[0].at(path)
    if mismatch.errors:
        assert isinstance(expected, Tensor)
        _describe_elements(difference, mismatch.errors, expected)
        positions = dict.fromkeys((mismatch.errors.first, mismatch.errors.worst))
        difference.samples = [_sample(path, expected, position, everyone) for position in positions]
        return difference
    difference.samples = [Sample(None, {party.name: spell(party.at(path), party.store) for party in everyone})]
    if expected is None or actual is None:
        difference.text = "is missing" if actual is None else "should not be there"
    elif spell_type(expected) != spell_type(actual):
        difference.text = f"is {spell_type(actual)}, not {spell_type(expected)}"
    else:
        difference.text = f"is {_cut(spell(actual, deviating[0].store))}, not {_cut(spell(expected, reference.store))}"
    return difference


def _describe_elements(difference: Difference, errors: ElementErrors, tensor: Tensor) -> None:
    difference.elements, difference.differing = math.prod(tensor.shape), errors.failing
    difference.picture = _picture(errors)
    difference.text = f"differs in {errors.failing:,} of {difference.elements:,} elements"
    if tensor.shape:
        difference.text += f", first at {_index(errors.first, tensor)}"
    kind = TYPES[tensor.type].kind
    if kind not in ("float", "int", "uint"):
        return
    if math.isinf(errors.max_absolute):
        difference.text += ", by a NaN or an infinity (no tolerance would pass)"
        return
    difference.max_absolute_error = errors.max_absolute
    difference.max_relative_error = errors.max_relative if math.isfinite(errors.max_relative) else None
    difference.text += f", by up to {errors.max_absolute:.3g}" if errors.max_absolute else ", in the sign of zero"
    if kind == "float":
        difference.passing_atol = float(Context(2, ROUND_CEILING).create_decimal_from_float(errors.max_absolute))
        difference.text += f" (atol {difference.passing_atol:g} would pass)"


def _sample(path: tuple[str, ...], like: Tensor, position: int, everyone: Sequence[Party]) -> Sample:
    values = {}
    for party in everyone:
        value = party.at(path)
        if isinstance(value, Tensor) and (value.type, value.shape) == (like.type, like.shape):
            bits = to_bits(party.store.array(value))[position : position + 1]
            values[party.name] = _cut(spell_elements(value.type, bits)[0])
    return Sample(_index(position, like), values)


def _index(position: int, tensor: Tensor) -> list[int]:
    return [int(axis) for axis in np.unravel_index(position, tensor.shape)]


def _picture(errors: ElementErrors) -> Picture:
    cells = errors.picture
    largest = cells.max(where=np.isfinite(cells), initial=0) or 1
    levels = np.where(cells < 0, 0, np.clip(np.ceil(cells.clip(0, largest) / largest * 9), 1, 9)).astype(int)
    return Picture(["".join(map(str, row)) for row in levels], errors.row_length)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SAMPLE else text[:_LONGEST_SAMPLE] + "..."

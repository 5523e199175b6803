"""Puts a mismatch into words: where, how many, how large, its pattern, and each side's value."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ort_parity.core.values.arrays import to_bits
from ort_parity.core.values.data import Fact
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Tensor, TensorStore, Value
from ort_parity.core.values.value_types import TensorType
from ort_parity.judge.compare.spelling import spell, spell_elements
from ort_parity.judge.compare.values import Mismatch, NamedValues, ValuePath
from ort_parity.judge.explain.measuring import Measures, measure
from ort_parity.judge.explain.similarity import Similarity, similarity_of_maps
from ort_parity.judge.findings import Difference, Picture, Sample

_LONGEST_SAMPLE = 200


def describe(
    mismatch: Mismatch, reference: NamedValues, deviating: Sequence[NamedValues], everyone: Sequence[NamedValues]
) -> Difference:
    """How the first of `deviating` differs from `reference`. The samples show `everyone`."""
    path = mismatch.path
    owners = [side.owner for side in deviating]
    difference = Difference(name=_name(path), reference=reference.owner, deviating=owners, text="")
    expected, actual = reference.at(path), deviating[0].at(path)
    first_position = 0
    if mismatch.tensors:
        tensor, measures = mismatch.tensors.reference, measure(mismatch.tensors)
        _describe_elements(difference, measures, tensor)
        _describe_similarity(difference, _similarity(path, measures, reference, deviating[0]), path)
        positions = dict.fromkeys((measures.first, measures.worst))
        difference.samples = [_sample(path, tensor, position, everyone) for position in positions]
        first_position = measures.first
    else:
        difference.text = _whole_value_text(expected, reference.store, actual, deviating[0].store)
        difference.samples = [Sample(None, {side.owner: spell(side.at(path), side.store) for side in everyone})]
    if isinstance(expected, Tensor) and isinstance(actual, Tensor):
        difference.pattern = _pattern(expected, reference.store, actual, deviating[0].store, first_position)
    return difference


def summarise(difference: Difference, others: int = 0) -> str:
    """One difference in a line, and how many more values differ."""
    text = difference.name
    if difference.pattern:
        text += f" [{difference.pattern}]"
    text += f" {difference.text}"
    sample = difference.samples[0]
    if sample.index is not None:
        text += ": " + ", ".join(f"{owner} {value}" for owner, value in sample.values.items())
    if others == 1:
        text += "; 1 more value differs"
    elif others:
        text += f"; {others:,} more values differ"
    return text


# Bindings and checks often differ alike, and a pattern can cost several passes.
@lru_cache(maxsize=64)
def _pattern(left: Tensor, left_store: TensorStore, right: Tensor, right_store: TensorStore, first: int) -> str | None:
    from ort_parity.judge.explain.patterns import name_pattern

    return name_pattern(left_store.array(left), right_store.array(right), first)


def _name(path: ValuePath) -> str:
    name = path[0]
    for part in path[1:]:
        name += f"[{part}]" if part.isdigit() else f".{part}"
    return name


def _whole_value_text(
    expected: Value | None, expected_store: TensorStore, actual: Value | None, actual_store: TensorStore
) -> str:
    if actual is None:
        return "is missing"
    if expected is None:
        return "is an extra value"
    if _kind(expected) != _kind(actual):
        return f"is {_kind(actual)}, not {_kind(expected)}"
    return f"is {_cut(spell(actual, actual_store))}, not {_cut(spell(expected, expected_store))}"


def _kind(value: Value) -> str:
    if isinstance(value, Tensor):
        return str(TensorType(value.type, value.shape))
    if isinstance(value, Fact):
        return "a statement"
    if value.kind == "sequence":
        return f"a sequence of {len(value.parts)}"
    return "an empty optional" if value.kind == "none" else f"a {value.kind}"


def _describe_elements(difference: Difference, measures: Measures, tensor: Tensor) -> None:
    difference.elements, difference.differing = math.prod(tensor.shape), measures.failing
    difference.picture = _picture(measures)
    difference.text = f"differs in {measures.failing:,} of {difference.elements:,} elements"
    if tensor.shape:
        difference.text += f", first at {_index(measures.first, tensor)}"
    if TYPES[tensor.type].kind not in ("float", "int", "uint"):
        return
    if math.isinf(measures.max_absolute):
        difference.text += ", by a NaN or an infinity (no tolerance would pass)"
        return
    difference.max_absolute_error = measures.max_absolute
    if math.isfinite(measures.max_relative):
        difference.max_relative_error = measures.max_relative
    difference.text += f", by up to {measures.max_absolute:.3g}" if measures.max_absolute else ", in the sign of zero"


def _similarity(path: ValuePath, measures: Measures, reference: NamedValues, other: NamedValues) -> Similarity:
    if len(path) == 1 or path[-1].isdigit():
        return measures.similarity
    # The tensor is one part of a map or of a sparse tensor, and means little by itself.
    return similarity_of_maps(reference.values[path[0]], reference.store, other.values[path[0]], other.store)


def _describe_similarity(difference: Difference, similarity: Similarity, path: ValuePath) -> None:
    difference.cosine_similarity = similarity.cosine
    if similarity.rows:
        difference.top1_agreement = similarity.agreeing / similarity.rows
    # The figures before are of one map in a sequence, and these are of all of its maps.
    is_one_map = len(path) == 3 and path[1].isdigit() and path[2] == "values"
    if is_one_map:
        difference.text += " in this map"
    if similarity.text:
        difference.text += f" (over all maps: {similarity.text})" if is_one_map else f" ({similarity.text})"


def _sample(path: ValuePath, like: Tensor, position: int, everyone: Sequence[NamedValues]) -> Sample:
    values = {}
    for side in everyone:
        value = side.at(path)
        if isinstance(value, Tensor) and (value.type, value.shape) == (like.type, like.shape):
            bits = to_bits(side.store.array(value))[position : position + 1]
            values[side.owner] = _cut(spell_elements(value.type, bits)[0])
    return Sample(_index(position, like), values)


def _index(position: int, tensor: Tensor) -> list[int]:
    return [int(axis) for axis in np.unravel_index(position, tensor.shape)]


def _picture(measures: Measures) -> Picture:
    cells = measures.picture
    largest = cells.max(where=np.isfinite(cells), initial=0) or 1
    levels = np.clip(np.ceil(cells.clip(0, largest) / largest * 9), 1, 9).astype(int)
    levels[cells < 0] = 0
    return Picture(["".join(map(str, row)) for row in levels], measures.row_length)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SAMPLE else text[:_LONGEST_SAMPLE] + "..."

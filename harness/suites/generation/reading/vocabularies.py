"""Reads the categories and words that encoders and vectorizers know."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ort_parity.core.values.element_types import BY_ONNX_CODE
from ort_parity.suites.generation.reading.columns import Columns
from ort_parity.suites.generation.reading.graph import Node
from ort_parity.suites.generation.reading.traces import Trace

_MOST_WORDS = 50_000
_NUMBERS_AS_TEXT = ["0", "1", "7", "42", "-3"]


def read_vocabulary(columns: Columns, node: Node, trace: Trace) -> None:
    """Notes the categories or words that a node knows, for the inputs in the trace of its first operand."""
    match node.op:
        case "OneHotEncoder":
            known = node.texts("cats_strings") or node.numbers("cats_int64s").tolist()
            read_categories(columns, trace, known, refuses_unknown=not node.integer("zeros", 1))
        case "LabelEncoder" | "CategoryMapper":
            read_categories(
                columns, trace, node.texts("keys_strings", "keys_tensor", "cats_strings", "classes_strings")
            )
            numbers = node.numbers("keys_int64s", "keys_floats", "keys_tensor", "cats_int64s")
            read_categories(columns, trace, numbers.tolist())
        case "TfIdfVectorizer":
            read_categories(columns, trace, _ngrams(node) if trace.is_summary else node.texts("pool_strings"))
            read_categories(columns, trace, node.numbers("pool_int64s").tolist())
        case "StringNormalizer":
            read_categories(columns, replace(trace, is_summary=True), node.texts("stopwords"))
        case "Cast" if BY_ONNX_CODE[node.integer("to")].kind != "string":
            read_categories(columns, trace, _NUMBERS_AS_TEXT, refuses_unknown=True)


def read_categories(columns: Columns, trace: Trace, known: Sequence[Any], *, refuses_unknown: bool = False) -> None:
    """Adds to the categories of the columns in a trace, or to their words if the text has been split."""
    if not known:
        return
    is_text = isinstance(known[0], str)
    for clues, own in columns.parts(trace, of_text=is_text):
        clues.refuses_unknown |= refuses_unknown
        if trace.is_summary:
            if is_text:
                clues.words = list(dict.fromkeys([*clues.words, *known]))[:_MOST_WORDS]
            continue
        # Columns that are alike share one list, since there may be thousands of them.
        merged: dict[tuple[int, float, float], list[Any]] = {}
        for column, scale, offset in zip(own.columns.tolist(), own.scales, own.offsets, strict=True):
            earlier = clues.categories.get(column, ())
            kind = (id(earlier), scale, offset)
            if kind not in merged:
                added = known if is_text else _numbers_in_units(known, scale, offset)
                merged[kind] = list(dict.fromkeys([*earlier, *added]))[:_MOST_WORDS]
            if merged[kind]:
                clues.categories[column] = merged[kind]


def _numbers_in_units(known: Sequence[float], scale: float, offset: float) -> list[float]:
    if (scale, offset) != (1, 0):
        known = [(number - offset) / scale for number in known]
    return [number for number in known if abs(number) < 2**63 - 1]


def _ngrams(node: Node) -> list[str]:
    """The words and the phrases that a TfIdfVectorizer counts."""
    pool = node.texts("pool_strings")
    starts = [*node.numbers("ngram_counts").tolist(), len(pool)]
    phrases = []
    for length, (start, end) in enumerate(pairwise(starts[:8]), 1):
        phrases += [
            " ".join(pool[first : first + length]) for first in range(max(start, 0), min(end, len(pool)), length)
        ]
    return phrases

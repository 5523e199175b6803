"""Draws strings: the graph's own categories and words, or else text in several scripts."""

import numpy as np

from ort_parity.core.values.arrays import NDArray, strings
from ort_parity.suites.generation.recipes import Values
from ort_parity.suites.generation.values.numbers import choices_for, each_in_turn, unknown_rows
from ort_parity.suites.generation.values.request import Request

# The emoji leads, so that a single string has one.
TEXTS = strings("parity \U0001f600", "the quick brown fox", "café", "привет", "你好", "", "Hello, World!", "42")
UNKNOWN_WORD = "unheard \U0001f600"
_FEWEST_WORDS = 6
_MOST_WORDS = 64
_MOST_SENTENCES = 512


def draw_texts(request: Request) -> NDArray:
    """A table of strings."""
    if not request.count:
        return strings()
    clues, random = request.clues, request.random
    order = random.integers(len(TEXTS), size=request.count)
    order[:1] = request.recipe.turn % len(TEXTS)
    table = TEXTS[order].reshape(request.rows, clues.width)
    if clues.words:
        table = _sentences(request).reshape(table.shape)
    for column, categories in clues.categories.items():
        table[:, [column]] = np.array(categories, object)[choices_for(request, len(categories), (len(table), 1))]
        if request.recipe.values is Values.UNKNOWN and not clues.refuses_unknown:
            table[unknown_rows(request, column), column] = UNKNOWN_WORD
    return table


def _sentences(request: Request) -> NDArray:
    """Sentences that between them use as much of the vocabulary as they can."""
    words = np.array(request.clues.words, object)
    count = min(request.count, _MOST_SENTENCES)
    length = min(max(-(-len(words) // max(count, 1)), _FEWEST_WORDS), _MOST_WORDS)
    chosen = words[each_in_turn(request.random, len(words), count * length)].reshape(count, length)
    sentences = []
    for index, row in enumerate(chosen.tolist()):
        # Some are short, some repeat a word and some have capitals, as real text does.
        sentence = " ".join(row[: 1 + index % length] if index % 4 == 3 else [*row, row[0]])
        if index % 3 == 1:
            sentence = sentence.capitalize() + "."
        if request.recipe.values is Values.UNKNOWN:
            sentence = UNKNOWN_WORD if index % 2 else f"{sentence} {UNKNOWN_WORD}"
        sentences.append(sentence)
    return np.resize(strings(*sentences), request.count)

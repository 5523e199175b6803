"""Lets NumPy read the bulk of a large CSV file, where its cells are so plain that no rule for cells applies."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ort_parity.core.values.arrays import NDArray

_PLAIN_CHARACTERS = b"0123456789+-.eE\r\n"
# Only a number that is written like this can be too small for a float64, which NumPy would make zero.
_TINY_EXPONENT = re.compile(r"e-[0-9]{3}")
_MANY_ZEROS = "0" * 200
_LEADING_ZERO = re.compile(r"0(?<![0-9.]0)(?<![eE][-+]0)[0-9]")


@dataclass(frozen=True)
class PlainRows:
    """Lines in which every cell is a bare decimal number, with a point, that a float64 can hold."""

    text: str
    delimiter: str
    numbers: NDArray

    @cached_property
    def may_have_codes(self) -> bool:
        """Whether a cell may be like 007, or be too long an integer for a float64 to tell from the next."""
        return bool(_LEADING_ZERO.search(self.text) or np.abs(self.numbers).max() >= 1e15)

    def cells(self) -> list[str]:
        """The cells as they are written, row after row."""
        return self.text.replace(self.delimiter, " ").split()


def plain_rows(lines: list[str], delimiter: str) -> PlainRows | None:
    """None unless every line is a row of such numbers, and all are of one width."""
    text = "".join(lines)
    # Between semicolons, a point may group thousands.
    if delimiter == ";" or delimiter.encode() in _PLAIN_CHARACTERS or not text.strip():
        return None
    if text.encode().translate(None, _PLAIN_CHARACTERS + delimiter.encode()):
        return None
    try:
        numbers = np.loadtxt(lines, delimiter=None if delimiter == " " else delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    # NumPy skips blank lines.
    if len(numbers) != len(lines) or np.isinf(numbers).any():
        return None
    if not numbers.all() and (_TINY_EXPONENT.search(text.lower()) or _MANY_ZEROS in text):
        return None
    return PlainRows(text, delimiter, numbers)

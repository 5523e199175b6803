"""Says which input each column of a trace belongs to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.clues import InputClues
from ort_parity.suites.generation.reading.traces import Trace


class Columns:
    """The columns of all the inputs, one input after another."""

    def __init__(self, inputs: Sequence[InputClues], elements: Sequence[str]) -> None:
        """`elements` are the inputs' element types."""
        self._inputs = inputs
        self._elements = elements
        self._owners = np.repeat(np.arange(len(inputs)), [clues.width for clues in inputs])

    def element_types(self) -> NDArray:
        """That of each column."""
        return np.asarray(np.array(self._elements)[self._owners])

    def places(self, trace: Trace, *, of_text: bool = False) -> Iterator[tuple[InputClues, NDArray]]:
        """Each input of numbers, or else of text, that the trace holds, with its places in the trace."""
        owners = np.where(trace.columns >= 0, self._owners[trace.columns], -1)
        for owner in np.flatnonzero(np.bincount(owners + 1)[1:]).tolist():
            if (self._elements[owner] == "string") == of_text:
                yield self._inputs[owner], np.flatnonzero(owners == owner)

    def parts(self, trace: Trace, *, of_text: bool = False) -> Iterator[tuple[InputClues, Trace]]:
        """Each such input with its part of the trace, in which its columns are counted from 0."""
        for clues, places in self.places(trace, of_text=of_text):
            own = trace.at(places)
            yield clues, replace(own, columns=own.columns - clues.first_column)

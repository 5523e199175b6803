"""What a check's outputs are like, so that a program holds code for those kinds alone."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ort_parity.core.values.element_types import TYPES, ElementType
from ort_parity.core.values.tensor_store import Compound, Tensor, Value, tensors_in
from ort_parity.judge.compare.spelling import spell
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


class OutputTypes(NamedTuple):
    """The types that some outputs are made of."""

    elements: list[ElementType]
    # Of `sequence`, `map`, `sparse-coo`, `sparse-csr` and `none`.
    containers: set[str]

    @property
    def has_strings(self) -> bool:
        """Whether any tensor holds strings."""
        return TYPES["string"] in self.elements

    @property
    def all_in_numpy(self) -> bool:
        """Whether NumPy has each element type."""
        return all(element.in_numpy for element in self.elements)


class KnownOutputs:
    """The outputs that a check expects, and those that any binding gave."""

    def __init__(self, run: StoredRun, check: StoredCheck) -> None:
        observations = [line.observation for line in run.lines.get(check.id, ())]
        # By name: the inputs that an op wrote to. The programs show those too.
        self.overwritten = {name for observation in observations for name in observation.overwritten_inputs}
        self._inputs_shown = check.inputs if self.overwritten else []
        recorded: list[Mapping[str, Value]] = [observation.values for observation in observations]
        if check.expect:
            recorded.append(check.expect.values)
        self._named_values = {(name, repr(value)): value for values in recorded for name, value in values.items()}

    def types(self) -> OutputTypes:
        """Those of all that a program shows."""
        return _types_of([*self._named_values.values(), *self._inputs_shown])

    def types_under(self, label: str, all_labels: Sequence[str]) -> OutputTypes:
        """Those of the outputs of the runs with this label."""
        longer = tuple(other for other in all_labels if len(other) > len(label))
        return _types_of(
            value
            for (name, _), value in self._named_values.items()
            if name.startswith(label) and not name.startswith(longer)
        )


def expected_outputs(run: StoredRun, check: StoredCheck) -> str:
    """A line for each, with the digest that the programs print."""
    if not check.expect:
        return ""
    lines = []
    for name, value in check.expect.values.items():
        # A long value is spelt by ort-parity's own digest, which would mean nothing to the reader.
        spelling = spell(value, run.tensors).partition(" #")[0]
        if isinstance(value, Tensor):
            spelling += f" sha256 {hashlib.sha256(run.tensors.array(value).data).hexdigest()}"
        lines.append(f"{name} = {spelling}")
    return "\n".join(lines)


def _types_of(values: Iterable[Value]) -> OutputTypes:
    elements: set[ElementType] = set()
    containers: set[str] = set()
    for value in values:
        elements.update(TYPES[tensor.type] for tensor in tensors_in(value))
        containers.update(_containers_in(value))
    return OutputTypes(sorted(elements), containers)


def _containers_in(value: Value) -> Iterator[str]:
    if isinstance(value, Compound):
        yield value.kind
        for part in value.parts.values():
            yield from _containers_in(part)

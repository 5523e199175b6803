"""The checks that a run is to make, kept so that a suite's models need not all be in memory at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ort_parity.commands.settings import Settings
from ort_parity.core.check import Check
from ort_parity.core.files import Extended, File
from ort_parity.core.selection import in_shard, select
from ort_parity.core.values.data import Array, Data, Group, arrays_in
from ort_parity.store.staging import with_references

# Making a model's checks twice takes time, so they are kept as long as all that is kept is under this.
_MOST_BYTES_KEPT = 4 << 20

MakeChecks = Callable[[], Sequence[Check]]


@dataclass(frozen=True)
class ChosenChecks:
    """What -k and --shard leave."""

    # The provider of each check that -k selects, by id, whichever shard it is in.
    selected: Mapping[str, str]
    # This shard's checks. They may lack their tensors' bytes, so they are for vetting, and cannot be staged.
    outlines: Sequence[Check]
    # Each gives some of the same checks, whole. Let go of what one gave before calling the next.
    makers: Sequence[MakeChecks]


def choose_among(checks: Sequence[Check], settings: Settings) -> ChosenChecks:
    """Chooses among checks that have all been made."""
    selected = select(checks, settings.patterns)
    chosen = in_shard(selected, settings.shard)
    return ChosenChecks({check.id: check.terms.provider for check in selected}, chosen, [lambda: chosen])


def vet_one_at_a_time(selected: Mapping[str, str], makers: Sequence[MakeChecks]) -> ChosenChecks:
    """Calls each maker, so that bad input is refused before an earlier run is replaced, and lets large checks go."""
    outlines: list[Check] = []
    later_makers: list[MakeChecks] = []
    room = _MOST_BYTES_KEPT
    for make in makers:
        checks = list(make())
        outliner = _Outliner()
        outlines += outliner.outlines_of(checks)
        if len(makers) == 1 or outliner.bytes_left_out <= room:
            room -= outliner.bytes_left_out
            later_makers.append(checks.copy)
        else:
            later_makers.append(make)
        # Or they would last while the next model's are made.
        del checks
    return ChosenChecks(selected, outlines, later_makers)


class _Outliner:
    """Copies checks without their bulk, which is the bytes of their tensors and of their variants of a model."""

    def __init__(self) -> None:
        self.bytes_left_out = 0

    def outlines_of(self, checks: Iterable[Check]) -> list[Check]:
        return [
            replace(check, steps=self._outline(tuple(check.steps)), expect=self._outline(check.expect))
            for check in checks
        ]

    def _outline(self, planned: object) -> Any:
        return with_references(planned, self._file, self._data)

    def _file(self, file: File) -> File:
        if not isinstance(file, Extended):
            return file
        self.bytes_left_out += len(file.ending)
        return replace(file, ending=b"")

    def _data(self, data: Data) -> Data:
        self.bytes_left_out += sum(array.data.nbytes for array in arrays_in(data))
        if isinstance(data, Array):
            return Array(data.type, data.shape, memoryview(b""))
        return Group(data.kind) if isinstance(data, Group) else data

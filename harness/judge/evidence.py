"""Everything that the runs hold on one check."""

from dataclasses import dataclass, field

from ort_parity.core.observation import Observation
from ort_parity.judge.compare.values import Party
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import ObservationLine, StoredCheck


@dataclass(frozen=True, eq=False)
class Witness:
    """One observation, and where it was made."""

    entry: ObservationLine
    run: StoredRun
    ort_version: str

    @property
    def binding(self) -> str:
        return self.entry.binding

    @property
    def observation(self) -> Observation:
        return self.entry.observation

    def party(self, name: str = "") -> Party:
        return Party(name or self.binding, self.observation.values, self.run.tensors)


@dataclass
class Evidence:
    check: StoredCheck
    # The run that holds the check's inputs and oracle.
    home: StoredRun
    # By binding: the first observation, then any repeats.
    witnesses: dict[str, list[Witness]] = field(default_factory=dict)
    # By binding: why it has no observation, where that is nobody's fault or is reported elsewhere.
    excused: dict[str, str] = field(default_factory=dict)
    # Bindings that should have an observation and have none.
    lacking: list[str] = field(default_factory=list)

    def oracle(self) -> Party | None:
        return Party("oracle", self.check.expect.values, self.home.tensors) if self.check.expect else None

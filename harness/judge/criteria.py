"""What to judge by, on top of what the runs themselves hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ort_parity.core import labels
from ort_parity.core.expectations import Tolerances, require_usable
from ort_parity.core.known import Amendment
from ort_parity.store.reader import StoredRun


@dataclass(frozen=True)
class Demands:
    """What a merge must hold: every shard, and every combination of these."""

    bindings: Sequence[str] = ()
    providers: Sequence[str] = ()
    # Each version with its binding, or with "" for any.
    versions: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Criteria:
    """What the command that judges has asked for."""

    known: Sequence[Amendment] = ()
    tolerances: Tolerances = field(default_factory=Tolerances)
    # None for a run on its own, which may rightly be one shard of many.
    demands: Demands | None = None
    # Further lines for the report's `not_checked`.
    notes: Sequence[str] = ()

    def require_usable_on(self, runs: Iterable[StoredRun]) -> None:
        """Raises InputError if a tolerance is not a usable number, or names an output that no run has."""
        if self.tolerances == Tolerances():
            return
        outputs = set()
        for run in runs:
            for lines in run.lines.values():
                outputs |= {labels.parse(name).output for line in lines for name in line.observation.values}
        require_usable(self.tolerances, outputs)

"""What to judge by."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ort_parity.core.expectations import Tolerances
from ort_parity.core.known import KnownDifference
from ort_parity.judge.coverage import Demands


@dataclass(frozen=True)
class Criteria:
    """What to judge by, on top of what the runs themselves hold."""

    known: Sequence[Path | KnownDifference] = ()
    tolerances: Tolerances = field(default_factory=Tolerances)
    # None for a run on its own, which may rightly be one shard of many.
    demands: Demands | None = None
    # Further lines for `not_checked`.
    notes: Sequence[str] = ()

"""Each way in which a check can fail."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ort_parity.core.check import OptionCase, Placement
from ort_parity.judge.compare.values import Mismatch
from ort_parity.judge.evidence import StoredObservation
from ort_parity.judge.predictions import EntryPrediction, Miss

FailingVerdict: TypeAlias = Literal["differ", "unstable", "wrong"]


@dataclass(frozen=True)
class _Fault:
    verdict: FailingVerdict
    # The observations that are to blame.
    suspects: list[StoredObservation]


@dataclass(frozen=True)
class Instability(_Fault):
    """A binding disagrees with itself. The first suspect and `again` show it."""

    again: StoredObservation


@dataclass(frozen=True)
class MissedPrediction(_Fault):
    """A known difference predicts one thing, and another happened."""

    predicted: EntryPrediction
    miss: Miss


@dataclass(frozen=True)
class NeedlessPrediction(_Fault):
    """A known difference predicts something that is no difference."""

    predicted: EntryPrediction


@dataclass(frozen=True)
class IncompletePrediction(_Fault):
    """A known difference came true, and more differs than it predicts."""

    predicted: EntryPrediction
    mismatch: Mismatch


@dataclass(frozen=True)
class Disagreement(_Fault):
    """The suspects do not agree with the reference."""

    reference: StoredObservation


@dataclass(frozen=True)
class UnexpectedEnding(_Fault):
    """The suspects failed where they should have succeeded, or did not fail as they should have."""


@dataclass(frozen=True)
class UnexpectedValues(_Fault):
    """The suspects' values are not the expected ones."""


@dataclass(frozen=True)
class OverwrittenInput(_Fault):
    """In the suspects, a run wrote to the memory of one of its inputs."""


@dataclass(frozen=True)
class DroppedOption(_Fault):
    """The suspects accepted one of the user's provider options, and then read back something else or nothing."""

    option: OptionCase


@dataclass(frozen=True)
class Misplacement(_Fault):
    """The suspects' profiles do not prove that the provider did the work."""

    rule: Placement


@dataclass(frozen=True)
class Leak(_Fault):
    """The suspects' memory grew steadily through a soak."""

    # By binding.
    bytes_a_run: dict[str, int]


Fault: TypeAlias = (
    Instability
    | MissedPrediction
    | NeedlessPrediction
    | IncompletePrediction
    | Disagreement
    | UnexpectedEnding
    | UnexpectedValues
    | OverwrittenInput
    | DroppedOption
    | Misplacement
    | Leak
)

"""What `diff` finds, for two runs or for two dumps."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DiffReport:
    """What `diff` prints: lines under their headings, and the answer last."""

    sections: dict[str, list[str]]
    answer: str
    exit_status: int

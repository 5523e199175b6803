"""What `diff` finds, for two runs or for two dumps."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DiffReport:
    """What `diff` prints: lines under their headings, and the answer last."""

    sections: dict[str, list[str]]
    answer: str
    exit_status: int
    # Where it is safe: a line for each of the user's models, on what it was compared on and what that did not reach.
    inputs: list[str] = field(default_factory=list)
    # What to do next, in lines that are printed whole before the answer.
    remedy: list[str] = field(default_factory=list)

"""A recipe says how one set of inputs differs from the typical one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from ort_parity.suites.generation.branches import Decider, Interval

# Where a set holds only a value or so, at most this many sets go through a list of categories or constants.
MOST_TURNS = 24
# One value in this many is missing, so a model of one row needs as many sets.
MISSING_TURNS = 5


class Values(Enum):
    """Which numbers a set has."""

    TYPICAL = auto()
    SIGNED = auto()
    WIDE = auto()
    # Pixels up to 255, where nothing says what range a float image has.
    BYTES = auto()
    # For integers that are settings, of which these are the likeliest to be allowed.
    ONES = auto()
    ZEROS = auto()
    # On and beside the constants that an input is compared with.
    LANDMARKS = auto()
    # Typical, but with the categories and the rows of tables in order, from one such set to the next.
    IN_TURN = auto()
    # Integers up to the length of a table that they may index.
    LIKELY_ROWS = auto()
    LEAVES = auto()
    THRESHOLDS = auto()
    MISSING = auto()
    UNKNOWN = auto()


class Batch(Enum):
    """How many items a batch has."""

    USUAL = auto()
    SEVERAL = auto()
    # As many as the model can cheaply take, which for a table is hundreds of rows, and half of that.
    MANY = auto()
    HALF_AS_MANY = auto()


class Length(Enum):
    """How large the other open dimensions are."""

    USUAL = auto()
    SHORT = auto()
    LONG = auto()
    # A decoder's first step: several tokens, and no past.
    PROMPT = auto()


@dataclass(frozen=True)
class Recipe:
    """How to make one set."""

    purpose: str
    values: Values = Values.TYPICAL
    batch: Batch = Batch.USUAL
    length: Length = Length.USUAL
    is_padded: bool = False
    # Counts the sets, so that flags, pictures and their like can take turns.
    turn: int = 0
    # How many earlier sets had this purpose.
    repeat: int = 0
    # Where the values must lie for a branch to be taken.
    intervals: Mapping[Decider, Interval] = field(default_factory=dict)
    # By input and axis: the size that it must have for a branch to be taken.
    sizes: Mapping[tuple[str, int], int] = field(default_factory=dict)

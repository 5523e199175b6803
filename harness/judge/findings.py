"""What the judge finds. These appear in report.json as they are."""

from typing import Literal, TypeAlias

from msgspec import Struct

from ort_parity.core.observation import Costs, Outcome, PlacedNode
from ort_parity.core.steps import Stage

Verdict: TypeAlias = Literal["differ", "unstable", "wrong", "known", "not-run", "recorded", "match"]
FAILING: tuple[Verdict, ...] = ("differ", "unstable", "wrong")
LAST_BIT_NOISE = "last-bit noise, within 4 units in the last place"


class Sample(Struct, frozen=True):
    """One element, or with no index the whole value, as each binding has it and as it was expected."""

    index: list[int] | None
    values: dict[str, str]


class Picture(Struct, frozen=True):
    """The tensor laid out in rows and shrunk. A cell is 0 where all is well, or else from 1 to 9 by its error."""

    rows: list[str]
    row_length: int


class Difference(Struct, kw_only=True, omit_defaults=True):
    """How one value of the `deviating` bindings differs from that of the `reference`."""

    name: str
    reference: str
    deviating: list[str]
    text: str
    # Such as "transposed" or "scaled by 255", where every element fits it.
    pattern: str | None = None
    samples: list[Sample] = []
    elements: int | None = None
    differing: int | None = None
    # None beside a NaN or an infinity, and for strings.
    max_absolute_error: float | None = None
    max_relative_error: float | None = None
    # With this as the only --atol, the whole check would pass. None if none would, or if the pattern is a bug's.
    passing_atol: float | None = None
    picture: Picture | None = None
    # Of the whole tensor, or of all the maps in a sequence. None beside a NaN, an infinity or a side that is all zeros.
    cosine_similarity: float | None = None
    # The share of rows whose largest element is in the same place, or of labels that are equal. From 0 to 1.
    top1_agreement: float | None = None


class ReportedObservation(Struct, frozen=True, omit_defaults=True):
    """What one binding did with a check, less its values."""

    outcome: Outcome
    stage: Stage | None = None
    code: str | None = None
    message: str = ""
    seconds: float = 0
    log: str = ""
    placement: tuple[PlacedNode, ...] | None = None
    costs: Costs | None = None


class InputUsed(Struct, kw_only=True, omit_defaults=True):
    """What one input was given, over all the sets that ran."""

    name: str
    # `generated`, or a phrase such as `from rows.csv, rounded from float64`.
    origin: str
    # The rest of this record in a few words.
    text: str
    type: str = ""
    shapes: list[tuple[int, ...]] = []
    # Of its finite numbers. None if it has none.
    low: int | float | None = None
    high: int | float | None = None
    has_nan: bool = False
    has_infinity: bool = False


class InputsUsed(Struct, kw_only=True, omit_defaults=True):
    """What a user's model was run on, and what that did not reach."""

    # Where the inputs came from, and their shapes and ranges, in a few sentences.
    text: str
    # How many ran.
    sets: int
    inputs: list[InputUsed]
    seed: int | None = None
    # For each iteration with generated inputs, set aside or not: what they are meant to show.
    purposes: list[str] = []
    # By iteration: the message with which every binding rejected it.
    set_aside: dict[int, str] = {}
    # Outputs that depend on an input and showed nothing. `zero` is for those that only one set of inputs filled.
    still_outputs: dict[str, Literal["empty", "NaN", "constant", "zero"]] = {}
    # Branches, and the custom ops in them.
    never_ran: list[str] = []
    # The random ops that were given one seed in every binding.
    seeded_ops: list[str] = []


class Finding(Struct, kw_only=True, omit_defaults=True):
    """The verdict on one check, and why."""

    id: str
    verdict: Verdict
    summary: str
    bindings: dict[str, ReportedObservation]
    provider: str
    # The ONNX Runtime releases that this verdict is about, where a merge holds several.
    release: str = ""
    # The bindings that were the odd ones out, or wrong.
    departing: list[str] = []
    # Between bindings that agree: whether they did so bit for bit.
    bits_equal: bool | None = None
    differences: list[Difference] = []
    # The ids of the known differences that excuse, or only explain, what happened.
    known: list[str] = []
    explanation: str = ""
    # Runs this check again.
    command: str = ""
    # The check proved nothing because of its inputs.
    inputs_at_fault: bool = False
    # By binding, in bytes a run.
    leaks: dict[str, int] = {}
    # What a check that did not fail still says nothing about.
    not_compared: list[str] = []
    # For a user's model that some binding ran.
    inputs: InputsUsed | None = None

    @property
    def title(self) -> str:
        """The id, with the release where a report has several."""
        return f"{self.id} ({self.release})" if self.release else self.id

    @property
    def family(self) -> str:
        """The id's first part, with the release where a report has several."""
        return f"{self.id.partition('/')[0]}/ {self.release}".strip()

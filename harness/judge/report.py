"""The report. report.json is this, and every other format is rendered from it."""

from typing import Literal

from msgspec import Struct

from ort_parity.core.platforms import Platform
from ort_parity.judge.findings import FAILING, Finding, Verdict
from ort_parity.store.records import Library, Machine

# In place of a read-back, for a binding that can only repeat what it was given.
NO_READ_BACK = "none: only an echo"


class Loaded(Struct, frozen=True):
    """What one binding really loaded in one run."""

    ort_version: str
    runtime: str
    bridge: str
    native_path: str
    native_digest: str
    machine: Machine
    platform: Platform
    # Of the environment that it ran in. Empty for a run that did not record it.
    locale: str = ""


class BindingSummary(Struct, frozen=True):
    """One binding, over all the runs."""

    # Several are separated by commas; null if the binding never started.
    ort_version: str | None
    loaded: list[Loaded]


class ExitFault(Struct, frozen=True):
    """A worker that crashed or hung as it exited."""

    binding: str
    message: str
    log: str


class Cause(Struct, frozen=True):
    """A known difference that some check refers to."""

    id: str
    binding: str
    reason: str
    avoid: str
    upstream: str


class OptionState(Struct):
    """What became of one option in one binding. Null where nothing showed it."""

    accepted: bool | None = None
    read_back: str | None = None
    # What a probe op found in the live provider. An enum is given by its number.
    in_effect: str | None = None


class OptionRow(Struct, frozen=True):
    """One value of one provider option, binding beside binding."""

    provider: str
    key: str
    asked: str
    bindings: dict[str, OptionState]
    release: str = ""


class Move(Struct, frozen=True):
    """A check whose outputs in one release are not those in another."""

    id: str
    releases: tuple[str, str]
    beyond_tolerance: bool
    text: str

    @property
    def description(self) -> str:
        """The move in one line."""
        return f"{self.id} {self.text}"


class Report(Struct, kw_only=True):
    """The conclusion on a set of runs, and the grounds for it."""

    format: Literal[1] = 1
    # The answer in a sentence.
    answer: str
    # True only if `passed`, and some check held one binding against another.
    parity: bool
    # True only if something was compared, all of it passed, and nothing that was asked for is missing.
    passed: bool = False
    exit_status: int
    counts: dict[Verdict, int]
    # What was asked for and is missing. Any of these rules out parity.
    gaps: list[str]
    # What this report says nothing about.
    not_checked: list[str]
    exit_faults: list[ExitFault]
    bindings: dict[str, BindingSummary]
    library: Library | None
    causes: list[Cause]
    options: list[OptionRow]
    checks: list[Finding]
    # The user's own tolerances that were in force, such as "atol 0.001" or "rtol logits:0.01".
    tolerances: list[str] = []
    moves: list[Move] = []

    @property
    def mood(self) -> Literal["good", "neutral", "bad"]:
        """The colour of the answer."""
        if self.exit_status:
            return "bad"
        return "good" if self.parity and not any(move.beyond_tolerance for move in self.moves) else "neutral"

    @property
    def failures(self) -> list[Finding]:
        """The findings whose verdict fails."""
        return [finding for finding in self.checks if finding.verdict in FAILING]

    @property
    def inputs_used(self) -> list[str]:
        """A line for each of the user's models, on what it was run on."""
        return [f"{finding.title}: {finding.inputs.text}" for finding in self.checks if finding.inputs]

    @property
    def excuses(self) -> list[Cause]:
        """The known differences that made some verdict `known`."""
        ids = {id for finding in self.checks if finding.verdict == "known" for id in finding.known}
        return [cause for cause in self.causes if cause.id in ids]

    @property
    def families(self) -> dict[str, list[Finding]]:
        """The findings, by family."""
        families: dict[str, list[Finding]] = {}
        for finding in self.checks:
            families.setdefault(finding.family, []).append(finding)
        return families

"""The report. report.json is this, and every other format is rendered from it."""

from typing import Literal

from msgspec import Struct

from ort_parity.core.platforms import Platform
from ort_parity.judge.findings import Finding, Verdict
from ort_parity.store.records import Library, Machine


class Loaded(Struct, frozen=True):
    """What one binding really loaded in one run."""

    ort_version: str
    runtime: str
    bridge: str
    native_path: str
    native_digest: str
    machine: Machine
    platform: Platform


class BindingSummary(Struct, frozen=True):
    # Several are separated by commas; null if the binding never started.
    ort_version: str | None
    loaded: list[Loaded]


class ExitFault(Struct, frozen=True):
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
    """Null where nothing showed it."""

    accepted: bool | None = None
    read_back: str | None = None
    # What a probe op found in the live provider. An enum is given by its number.
    in_effect: str | None = None


class OptionRow(Struct, frozen=True):
    provider: str
    key: str
    asked: str
    bindings: dict[str, OptionState]
    release: str = ""


class Report(Struct, kw_only=True):
    format: Literal[1] = 1
    # The answer in a sentence.
    answer: str
    # True only if checks matched, none failed and nothing that was asked for is missing.
    parity: bool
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

    @property
    def passed(self) -> bool:
        """True only if something was compared and all of it passed."""
        return self.exit_status == 0 and bool(self.counts.keys() & {"match", "known"})

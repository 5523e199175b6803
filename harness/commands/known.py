"""`known`: turns a run's differences into known-difference entries, for a person to review."""

import glob
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import tomli_w

from ort_parity.commands.merge import criteria_for
from ort_parity.core.expectations import Tolerances
from ort_parity.core.known import ALL_BINDINGS, Amendment, KnownDifference, Prediction
from ort_parity.core.observation import Observation
from ort_parity.core.versions import release_of, spell_release
from ort_parity.judge import faults
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.evidence import StoredObservation
from ort_parity.judge.explain.checks import finding_of
from ort_parity.judge.explain.failures import disputed_guesses, first_of_each_binding
from ort_parity.judge.explain.inputs import iteration_named
from ort_parity.judge.findings import Finding
from ort_parity.judge.predictions import spell_recorded
from ort_parity.judge.verdicts import JudgedCheck, judge_releases
from ort_parity.report.text import one_line
from ort_parity.store.reader import open_runs

_HEADING = "# Review each entry: keep only what you accept, and write its real reason. Then pass this file to --known."
_LONGEST_FRAGMENT = 80


def draft_known(folders: Sequence[Path], known: Sequence[Path], tolerances: Tolerances) -> str:
    """A file of entries that would make the runs' failing checks `known`."""
    runs = [run for folder in folders for run in open_runs(folder)]
    criteria, comparator = criteria_for(runs, known, tolerances), Comparator()
    criteria.require_usable_on(runs)
    comments = [_HEADING]
    kept: dict[str, KnownDifference] = {}
    for judged in judge_releases(runs, criteria, comparator):
        findings = [finding_of(check, judged.predictions)[0] for check in judged.checks.values() if check.faults]
        drafts = {
            finding.id: list(_entries(judged.checks[finding.id], finding.explanation or finding.summary))
            for finding in findings
        }
        # Only an entry that does its job is offered.
        amendment = Amendment(tuple(entry for entries in drafts.values() for entry in entries))
        amended = judge_releases(runs, replace(criteria, known=[*criteria.known, amendment]), comparator)
        (again,) = (each for each in amended if each.release.name == judged.release.name)
        for finding in findings:
            if again.checks[finding.id].verdict == "known":
                kept |= {entry.id: entry for entry in drafts[finding.id]}
            else:
                comments += _why_no_entry(judged.checks[finding.id], finding)
    entries = tomli_w.dumps({"difference": msgspec.to_builtins(list(kept.values()))}) if kept else ""
    return "\n".join([*map(one_line, comments), "", entries])


def _why_no_entry(check: JudgedCheck, finding: Finding) -> list[str]:
    lead = f"# No entry can predict {finding.id} ({finding.verdict}):"
    disputed = disputed_guesses(check)
    if not disputed:
        return [f"{lead} {finding.summary}"]
    first = disputed[0]
    remedy = "# Load inputs like your real ones with --load-inputs"
    if first:
        remedy += f", or stop before that set with --iterations {first}"
    return [
        f"{lead} the bindings differ only in which generated sets of inputs they reject,",
        f"# first on {iteration_named(check.purposes, first)}.",
        f"{remedy}.",
    ]


def _entries(check: JudgedCheck, reason: str) -> Iterator[KnownDifference]:
    fault = check.faults[0]
    suspects = first_of_each_binding(fault.suspects)
    if isinstance(fault, faults.UnexpectedValues) and len(suspects) > 1:
        yield _entry(ALL_BINDINGS, suspects[0], _prediction_of_all(check, suspects), reason)
        return
    for stored in suspects:
        yield _entry(stored.binding, stored, _prediction_of_one(check, stored), reason)


def _entry(binding: str, stored: StoredObservation, prediction: Prediction, reason: str) -> KnownDifference:
    version = spell_release(release_of(stored.ort_version))
    return KnownDifference(
        id=f"{stored.check.id} in {binding} {version}",
        binding=binding,
        reason=f"Not reviewed: {reason}",
        expect=(prediction,),
        providers=(stored.check.terms.provider,),
        versions=f"=={version}",
    )


def _prediction_of_all(check: JudgedCheck, suspects: Sequence[StoredObservation]) -> Prediction:
    mismatches = [mismatch for stored in suspects for mismatch in check.comparer.against_expected(stored).mismatches]
    largest = max(mismatch.tensors.largest_error if mismatch.tensors else math.inf for mismatch in mismatches)
    checks = (glob.escape(check.evidence.check.id),)
    names = tuple(dict.fromkeys(mismatch.name for mismatch in mismatches))
    if math.isfinite(largest):
        return Prediction(checks, "ok", departs=names, within=largest)
    # Another shape or a NaN has no distance to bound, so the values themselves are predicted.
    return Prediction(checks, "ok", departs=names, values={name: spell_recorded(suspects[0], name) for name in names})


def _prediction_of_one(check: JudgedCheck, stored: StoredObservation) -> Prediction:
    seen, comparer = stored.observation, check.comparer
    assert seen.outcome != "not-run"
    mismatches = comparer.against_expected(stored).mismatches
    for other in check.evidence.observations:
        if other.binding not in check.departing and not comparer.predicted[other]:
            mismatches += comparer.between(other, stored).mismatches
    # A failure accounts for the values that it left unmade.
    names = [mismatch.name for mismatch in mismatches if seen.outcome == "ok" or mismatch.name in seen.values]
    for fault in check.faults:
        if isinstance(fault, faults.DroppedOption) and stored in fault.suspects:
            names.append(fault.option.name)
    values = {name: spell_recorded(stored, name) for name in names}
    return Prediction((glob.escape(stored.check.id),), seen.outcome, seen.stage, seen.code, _fragment(seen), values)


def _fragment(seen: Observation) -> str:
    """The end of the message, where the cause is, short of any path."""
    if seen.outcome not in ("error", "unsupported"):
        return ""
    after_last_path = re.split(r"/\S*|\n", seen.message.strip())[-1]
    return after_last_path[-_LONGEST_FRAGMENT:].strip()

"""Turns a run's differences into known-difference entries, for a person to review."""

import glob
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import tomli_w

from ort_parity.core.known import KnownDifference, Prediction
from ort_parity.core.versions import release_of
from ort_parity.judge.compare.spelling import spell
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.judge.findings import FAILING, Finding
from ort_parity.judge.merging import gather, group_by_release
from ort_parity.judge.scales import Scales
from ort_parity.report.text import one_line
from ort_parity.store.reader import StoredRun

_HEADING = (
    "# Review each entry: keep only what you accept, and write its real reason. Then pass this file to --known.\n"
)


def draft_known(runs: Sequence[StoredRun], criteria: Criteria) -> str:
    comparator, releases, drafts = Comparator(), group_by_release(runs), []
    for each in releases:
        evidence = {item.check.id: item for item in gather(each)}
        for finding in judge(each.runs, criteria, comparator).checks:
            if finding.verdict in FAILING:
                scales = Scales(evidence[finding.id], criteria.tolerances, comparator)
                drafts.append((each, finding, list(_entries(finding, evidence[finding.id], scales))))
    # Only an entry that does its job is offered.
    amended = Criteria(
        [*criteria.known, *(entry for _, _, entries in drafts for entry in entries)], criteria.tolerances
    )
    still_failing = {
        (each.name, finding.id)
        for each in releases
        for finding in judge(each.runs, amended, comparator).checks
        if finding.verdict != "known"
    }
    text = _HEADING
    kept: dict[str, KnownDifference] = {}
    for each, finding, entries in drafts:
        if (each.name, finding.id) in still_failing:
            text += one_line(f"# No entry can predict {finding.id} ({finding.verdict}): {finding.summary[:200]}") + "\n"
        else:
            kept |= {entry.id: entry for entry in entries}
    return text + "\n" + (tomli_w.dumps({"difference": msgspec.to_builtins(list(kept.values()))}) if kept else "")


def _entries(finding: Finding, evidence: Evidence, scales: Scales) -> Iterator[KnownDifference]:
    witnesses = {
        binding: first for binding, (first, *_) in evidence.witnesses.items() if first.observation.outcome != "not-run"
    }
    checks = (glob.escape(finding.id),)

    def entry(binding: Any, witness: Witness, prediction: Prediction) -> KnownDifference:
        version = ".".join(map(str, release_of(witness.ort_version)))
        reason = f"Not reviewed: {finding.explanation or finding.summary}"
        return KnownDifference(
            f"{finding.id} in {binding} {version}", binding, reason, (prediction,), (finding.provider,), f"=={version}"
        )

    suspects = [witnesses[binding] for binding in finding.departing]
    if finding.verdict == "wrong" and len(suspects) > 1 and suspects[0].observation.outcome == "ok":
        mismatches = scales.against_oracle(suspects[0]).mismatches
        largest = max((each.errors.max_absolute if each.errors else math.inf for each in mismatches), default=math.inf)
        departs = tuple(dict.fromkeys(each.path[0] for each in mismatches))
        yield entry(
            "all",
            suspects[0],
            Prediction(checks, "ok", departs=departs, within=largest if largest < math.inf else None),
        )
        return
    reference = next((each for each in witnesses.values() if each not in suspects), None)
    for witness in suspects:
        seen = witness.observation
        mismatches = scales.against_oracle(witness).mismatches + (
            scales.between(reference, witness).mismatches if reference else []
        )
        departing = (each.path[0] for each in mismatches if seen.outcome == "ok" or each.path[0] in seen.values)
        values = {name: spell(seen.values.get(name), witness.run.tensors) for name in departing}
        assert seen.outcome != "not-run"
        yield entry(
            witness.binding,
            witness,
            Prediction(checks, seen.outcome, seen.stage, seen.code, _fragment(witness), values),
        )


def _fragment(witness: Witness) -> str:
    """The end of the message, where the cause is, short of any path."""
    seen = witness.observation
    return (
        re.split(r"/\S*|\n", seen.message.strip())[-1][-80:].strip() if seen.outcome in ("error", "unsupported") else ""
    )

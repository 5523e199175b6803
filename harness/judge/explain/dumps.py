"""Puts into words how two dumps differ."""

from collections.abc import Sequence

from ort_parity.core.expectations import Tolerances, spell_tolerances
from ort_parity.core.wording import counted
from ort_parity.judge.diff_report import DiffReport
from ort_parity.judge.dumps import DumpDiff
from ort_parity.judge.explain.advice import advise_atol
from ort_parity.judge.explain.differences import describe, summarise


def describe_dump_diff(diff: DumpDiff, tolerances: Tolerances, skipped: Sequence[str]) -> DiffReport:
    """`skipped` are the files that hold no tensor."""
    sides = [diff.old, diff.new]
    differences = [describe(mismatch, diff.old, [diff.new], sides) for mismatch in diff.comparison.mismatches]
    advise_atol(differences, [diff.comparison])
    values = counted(len(diff.old.values.keys() | diff.new.values.keys()), "value")
    stated = ", ".join(spell_tolerances(tolerances))
    if differences:
        answer = f"Not the same: {len({mismatch.name for mismatch in diff.comparison.mismatches}):,} of {values}."
    elif stated:
        answer = f"The same within tolerance: {values} ({stated})."
    else:
        answer = f"The same: {values}."
    if skipped:
        answer += f" {counted(len(skipped), 'other file')} not compared."
    sections = {
        f"{diff.new.owner} against {diff.old.owner}": [summarise(difference) for difference in differences],
        "Not compared, since they are no tensor files": list(skipped),
    }
    return DiffReport({heading: lines for heading, lines in sections.items() if lines}, answer, diff.exit_status)

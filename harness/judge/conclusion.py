"""Judges runs, and assembles the report from them alone."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec.structs import asdict

from ort_parity.catalogue.known import read_amendments
from ort_parity.core import labels
from ort_parity.core.expectations import require_usable
from ort_parity.core.known import amend
from ort_parity.core.wording import counted, names
from ort_parity.errors import InputError, MachineError
from ort_parity.judge import verdicts
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.coverage import unmet
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.explain.option_table import option_rows
from ort_parity.judge.explain.wording import ending
from ort_parity.judge.findings import FAILING, Finding, Verdict
from ort_parity.judge.merging import gaps, gather, group_by_release
from ort_parity.judge.predictions import Predictions
from ort_parity.judge.report import BindingSummary, Cause, ExitFault, Loaded, OptionRow, Report
from ort_parity.judge.scales import Scales
from ort_parity.store.reader import StoredRun


def judge(runs: Sequence[StoredRun], criteria: Criteria, comparator: Comparator | None = None) -> Report:
    comparator = comparator or Comparator()
    releases = group_by_release(runs)
    if criteria.tolerances.atol or criteria.tolerances.rtol:
        entries = (entry for run in runs for entries in run.lines.values() for entry in entries)
        require_usable(
            criteria.tolerances, {labels.parse(name).output for entry in entries for name in entry.observation.values}
        )
    findings: list[Finding] = []
    missing: list[str] = []
    causes: dict[str, Cause] = {}
    options: list[OptionRow] = []
    for release in releases:
        stored = {known.id: known for run in release.runs for known in run.header.known}
        predictions = Predictions(amend(stored.values(), read_amendments(criteria.known, stored)))
        evidence = gather(release)
        for each in evidence:
            finding = verdicts.judge(each, predictions, Scales(each, criteria.tolerances, comparator))
            finding.release = release.name if len(releases) > 1 else ""
            if finding.verdict != "match" and each.home.header.command:
                finding.command = shlex.join([*each.home.header.command, "-k", finding.id])
            findings.append(finding)
        options += option_rows(evidence, release.name if len(releases) > 1 else "")
        missing += gaps(release, evidence)
        causes |= {
            known.id: Cause(known.id, known.binding, known.reason, known.avoid, known.upstream)
            for known in predictions.differences
        }
    missing += unmet(criteria.demands, releases) if criteria.demands else ()
    cited = {id for finding in findings for id in finding.known}
    tally = Counter(finding.verdict for finding in findings)
    report = Report(
        answer="",
        parity=False,
        exit_status=0,
        counts={verdict: tally[verdict] for verdict in get_args(Verdict) if tally[verdict]},
        gaps=list(dict.fromkeys(missing)),
        not_checked=[*_not_checked(runs, findings), *criteria.notes],
        exit_faults=[
            ExitFault(fault.binding, f"{fault.binding} {ending(fault.observation)}", run.read_log(fault.log))
            for run in runs
            for fault in run.header.exit_faults
        ],
        bindings=_bindings(runs),
        library=next((run.header.library for run in runs if run.header.library), None),
        causes=[cause for id, cause in causes.items() if id in cited],
        options=options,
        checks=findings,
    )
    _conclude(report, runs)
    return report


def _bindings(runs: Sequence[StoredRun]) -> dict[str, BindingSummary]:
    summaries = {}
    for binding in runs[0].header.packages:
        if any(binding in run.header.bindings for run in runs):
            loaded = dict.fromkeys(
                Loaded(**asdict(runtime.identity), machine=run.header.machine, platform=runtime.platform)
                for run in runs
                for runtime in run.header.runtimes
                if runtime.binding == binding and runtime.identity
            )
            versions = ", ".join(sorted({each.ort_version for each in loaded}))
            summaries[binding] = BindingSummary(versions or None, list(loaded))
    return summaries


def _not_checked(runs: Sequence[StoredRun], findings: Sequence[Finding]) -> Iterator[str]:
    if absent := [name for name in runs[0].header.packages if all(name not in run.header.bindings for run in runs)]:
        yield f"Bindings not run: {names(absent)}."
    if len(runs) == 1 and (shard := runs[0].header.shard):
        yield f"This is shard {shard[0]} of {shard[1]} alone."
    platforms = {runtime.platform for run in runs for runtime in run.header.runtimes if runtime.identity}
    if "gpu" not in platforms:
        yield "Nothing ran on a GPU."
        if "stubs" in platforms:
            yield "GPU options were shown to be parsed and read back, not to take effect."
    reasons = Counter(
        finding.summary for finding in findings if finding.verdict == "not-run" and not finding.inputs_at_fault
    )
    for reason, count in reasons.most_common(6):
        yield f"{counted(count, 'check')} not run: {reason.rstrip('.')}."
    if others := sum(count for _, count in reasons.most_common()[6:]):
        yield f"{counted(others, 'more check')} not run for other reasons."


def _conclude(report: Report, runs: Sequence[StoredRun]) -> None:
    counts = report.counts
    failing = sum(counts.get(verdict, 0) for verdict in FAILING)
    vacuous = next((finding for finding in report.checks if finding.inputs_at_fault), None)
    if failing or report.exit_faults:
        lead, report.exit_status = "No parity", MachineError.status if report.gaps else 1
    elif report.gaps:
        lead, report.exit_status = "Incomplete", MachineError.status
    elif vacuous:
        lead, report.exit_status = "Nothing proved", InputError.status
    elif "match" not in counts and "known" not in counts:
        lead, report.exit_status = (
            ("Recorded only", 0) if "recorded" in counts else ("Nothing ran", MachineError.status)
        )
    elif len(report.bindings) == 1:
        lead = f"{next(iter(report.bindings))} alone passes"
    else:
        on_stubs = any(run.header.no_device and run.header.providers != ["cpu"] for run in runs)
        lead = "Parity" + " with no GPU" * on_stubs + ", known differences aside" * ("known" in counts)
        report.parity = True
    if vacuous:
        report.gaps.append(
            f"{vacuous.id} proves nothing: {vacuous.summary.rstrip('.')}. "
            "Give real inputs with --load-inputs, or set --input-shapes and --val-range."
        )
    tally = [f"{count:,} {verdict}" for verdict, count in counts.items()]
    tally += [f"{fault.binding} failed at exit" for fault in report.exit_faults]
    report.answer = f"{lead}: {', '.join(tally) or 'no checks'} ({_versions(report, runs)})."


def _versions(report: Report, runs: Sequence[StoredRun]) -> str:
    by_version: dict[str, list[str]] = {}
    for binding, summary in report.bindings.items():
        if summary.ort_version:
            by_version.setdefault(summary.ort_version, []).append(binding)
    text = "; ".join(f"{version} in {names(bindings)}" for version, bindings in by_version.items())
    text = f"ONNX Runtime {text}" if text else "no binding started"
    installed = {run.header.installed_ort for run in runs if run.header.installed_ort}
    python = report.bindings.get("python")
    used = {
        each.ort_version for summary in ([python] if python else report.bindings.values()) for each in summary.loaded
    }
    return text + "".join(f"; the installed onnxruntime is {version}" for version in sorted(installed - used))


def report_of_failure(message: str, exit_status: int) -> Report:
    """The report of a command that stopped before it could judge anything."""
    return Report(
        answer="No result: the run stopped before anything was judged.",
        parity=False,
        exit_status=exit_status,
        counts={},
        gaps=[message],
        not_checked=[],
        exit_faults=[],
        bindings={},
        library=None,
        causes=[],
        options=[],
        checks=[],
    )

"""Turns a conclusion into the report: its answer, its findings, and what it says nothing about."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, assert_never, get_args

from msgspec.structs import asdict

from ort_parity.bindings import BINDINGS, declaration
from ort_parity.core.wording import counted, names
from ort_parity.errors import listing
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.explain.changes import describe_changes
from ort_parity.judge.explain.checks import finding_of, tolerances_in_force
from ort_parity.judge.explain.option_table import option_rows
from ort_parity.judge.explain.wording import ending
from ort_parity.judge.findings import Finding, Verdict
from ort_parity.judge.merging import in_fixed_order
from ort_parity.judge.report import BindingSummary, Cause, ExitFault, Loaded, Move, OptionRow, Report
from ort_parity.judge.verdicts import JudgedCheck
from ort_parity.providers.registry import DEFAULT_PROVIDER
from ort_parity.store.reader import StoredRun

if TYPE_CHECKING:
    from ort_parity.judge.conclusion import Conclusion

_MOST_REASONS = 6
# Not worth a place in the answer.
_PLAIN_LOCALES = ("C", "POSIX", "C.UTF-8", "C.utf8")


def describe_conclusion(conclusion: "Conclusion", criteria: Criteria) -> Report:
    """The report. Every decision in it is the conclusion's."""
    runs = in_fixed_order({run for judged in conclusion.releases for run in judged.release.runs})
    checks = [check for judged in conclusion.releases for check in judged.checks.values()]
    findings, causes, options = _findings(conclusion)
    tally = Counter(finding.verdict for finding in findings)
    report = Report(
        answer="",
        parity=conclusion.standing == "parity",
        passed=conclusion.passed,
        exit_status=conclusion.exit_status,
        counts={verdict: tally[verdict] for verdict in get_args(Verdict) if tally[verdict]},
        gaps=[*conclusion.gaps, *_inputs_at_fault(findings)],
        not_checked=[*_not_checked(conclusion, runs, findings), *criteria.notes],
        exit_faults=_exit_faults(runs),
        bindings=_bindings(runs),
        library=next((run.header.library for run in runs if run.header.library), None),
        causes=causes,
        options=options,
        checks=findings,
        tolerances=tolerances_in_force(checks),
        moves=_moves(conclusion),
    )
    report.answer = _answer(conclusion, checks, runs, report)
    return report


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


def _findings(conclusion: "Conclusion") -> tuple[list[Finding], list[Cause], list[OptionRow]]:
    findings = []
    causes = {}
    options = []
    for judged in conclusion.releases:
        release = judged.release.name if len(conclusion.releases) > 1 else ""
        for check in judged.checks.values():
            finding, cited = finding_of(check, judged.predictions)
            finding.release = release
            findings.append(finding)
            for entry in cited:
                causes[entry.id] = Cause(entry.id, entry.binding, entry.reason, entry.avoid, entry.upstream)
        options += option_rows([check.evidence for check in judged.checks.values()], release)
    return findings, sorted(causes.values(), key=lambda cause: cause.id), options


def _inputs_at_fault(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        if not finding.inputs_at_fault:
            continue
        remedy = "Give real inputs with --load-inputs, or set --input-shapes, --dim and --val-range."
        if finding.inputs and all(each.origin != "generated" for each in finding.inputs.inputs):
            remedy = "Load inputs that give a result. If this one is right, say so with --load-outputs."
        yield f"{finding.title} proves nothing: {finding.summary.rstrip('.')}. {remedy}"


def _exit_faults(runs: Sequence[StoredRun]) -> list[ExitFault]:
    faults = [
        ExitFault(fault.binding, f"{fault.binding} {ending(fault.observation)}", run.read_log(fault.log))
        for run in runs
        for fault in run.header.exit_faults
    ]
    return list(dict.fromkeys(faults))


def _bindings(runs: Sequence[StoredRun]) -> dict[str, BindingSummary]:
    loaded: dict[str, list[Loaded]] = {}
    for run in runs:
        for binding in run.header.bindings:
            loaded.setdefault(binding, [])
        for runtime in run.header.runtimes:
            if runtime.identity:
                each = Loaded(
                    **asdict(runtime.identity),
                    machine=run.header.machine,
                    platform=runtime.platform,
                    locale=run.header.locale,
                )
                loaded[runtime.binding].append(each)
    summaries = {}
    for binding in BINDINGS:
        if binding in loaded:
            versions = ", ".join(sorted({each.ort_version for each in loaded[binding]}))
            summaries[binding] = BindingSummary(versions or None, list(dict.fromkeys(loaded[binding])))
    return summaries


def _not_checked(conclusion: "Conclusion", runs: Sequence[StoredRun], findings: Sequence[Finding]) -> Iterator[str]:
    asked = {binding for run in runs for binding in run.header.bindings}
    absent = [binding for binding in BINDINGS if binding not in asked]
    if absent:
        yield f"Bindings not run: {names(absent)}."
    in_fewer = [finding.title for finding in findings if finding.bindings.keys() != asked]
    if in_fewer:
        yield f"{counted(len(in_fewer), 'check')} ran in only some of the bindings ({listing(in_fewer, limit=2)})."
    shard = runs[0].header.shard
    if len(runs) == 1 and shard:
        yield f"This is shard {shard[0]} of {shard[1]} alone."
    platforms = {runtime.platform for run in runs for runtime in run.header.runtimes if runtime.identity}
    wants_a_gpu = any(provider != DEFAULT_PROVIDER for run in runs for provider in run.header.providers)
    if wants_a_gpu and "gpu" not in platforms:
        yield "Nothing ran on a GPU."
        if "stubs" in platforms:
            yield "GPU options were shown to be parsed and read back, not to take effect."
    yield from _locale_notes(runs)
    yield from _reasons_not_run(findings)
    for finding in findings:
        for note in finding.not_compared:
            yield f"In {finding.title}, {note}."
    for change in conclusion.changes:
        if not change.changes:
            yield f"{change.id} had other inputs in {change.earlier} than in {change.later}, so those are not compared."


def _locale_notes(runs: Sequence[StoredRun]) -> Iterator[str]:
    for name in sorted({name for run in runs for name in run.header.absent_locales}):
        yield (
            f"The environment names the locale {name}, which the machine lacks, so the bindings ran in C. "
            "--locale provides one."
        )
    for name in sorted({name for run in runs for name in run.header.provided_locales}):
        yield (
            f"A model needs the locale {name}, which the machine lacks and ort-parity provided. "
            "Install it wherever the model is to run."
        )


def _reasons_not_run(findings: Sequence[Finding]) -> Iterator[str]:
    not_run = [finding for finding in findings if finding.verdict == "not-run" and not finding.inputs_at_fault]
    reasons = Counter(finding.summary for finding in not_run).most_common()
    for reason, count in reasons[:_MOST_REASONS]:
        yield f"{counted(count, 'check')} not run: {reason.rstrip('.')}."
    others = sum(count for _, count in reasons[_MOST_REASONS:])
    if others:
        yield f"{counted(others, 'more check')} not run for other reasons."


def _moves(conclusion: "Conclusion") -> list[Move]:
    moves = []
    for moved in conclusion.changes:
        beyond = [change for change in moved.changes if change.kind != "drifted"]
        if moved.changes:
            owners = f"{moved.earlier} has", f"{moved.later} has"
            text = "; ".join(describe_changes(beyond or moved.changes, moved.pairing, *owners))
            moves.append(Move(moved.id, (moved.earlier, moved.later), bool(beyond), text))
    return moves


def _answer(conclusion: "Conclusion", checks: Sequence[JudgedCheck], runs: Sequence[StoredRun], report: Report) -> str:
    """Nothing of the user's may come before the colon, since report.md makes a heading of that part."""
    lead = _lead(conclusion, checks, runs, report)
    if report.moves:
        beyond = any(move.beyond_tolerance for move in report.moves)
        joint = " in each release, but" if conclusion.passed else ", and"
        lead += f"{joint} outputs moved {'beyond' if beyond else 'within'} tolerance between releases"
    tally = [f"{count:,} {verdict}" for verdict, count in report.counts.items()]
    tally += [f"{fault.binding} failed at exit" for fault in report.exit_faults]
    details = _versions(report, runs)
    details += _locales(report)
    if report.tolerances:
        details.insert(0, listing(report.tolerances, limit=4))
    return f"{lead}: {', '.join(tally) or 'no checks'} ({'; '.join(details)})."


def _lead(conclusion: "Conclusion", checks: Sequence[JudgedCheck], runs: Sequence[StoredRun], report: Report) -> str:
    match conclusion.standing:
        case "no-parity":
            return "No parity"
        case "incomplete":
            return "Incomplete"
        case "nothing-proved":
            return "Nothing proved"
        case "nothing-ran":
            return "Nothing ran"
        case "nothing-compared":
            return "Recorded only" if "recorded" in report.counts else "Nothing compared, for known differences"
        case "each-alone":
            passing = {stored.binding for check in checks if check.passes for stored in check.held_to_expected}
            lead = f"{passing.pop()} alone passes" if len(passing) == 1 else "Each binding passes alone"
        case "parity":
            lead = "Parity"
        case _:
            assert_never(conclusion.standing)
    wants_a_gpu = any(check.evidence.check.terms.platform in ("stubs", "gpu") for check in checks)
    if wants_a_gpu and any(run.header.no_device for run in runs):
        lead += " with no GPU"
    if report.tolerances:
        lead += " within the stated tolerance"
    if "known" in report.counts:
        lead += ", known differences aside"
    return lead


def _locales(report: Report) -> list[str]:
    """Where the bindings ran in different ones, each is named with its bindings."""
    by_locale: dict[str, list[str]] = {}
    for binding, summary in report.bindings.items():
        for locale in dict.fromkeys(each.locale for each in summary.loaded if each.locale):
            by_locale.setdefault(locale, []).append(binding)
    if all(locale in _PLAIN_LOCALES for locale in by_locale):
        return []
    if len(by_locale) == 1:
        return [f"locale {next(iter(by_locale))}"]
    return [f"locale {locale} in {names(bindings)}" for locale, bindings in sorted(by_locale.items())]


def _versions(report: Report, runs: Sequence[StoredRun]) -> list[str]:
    by_version: dict[str, list[str]] = {}
    for binding, summary in report.bindings.items():
        if summary.ort_version:
            by_version.setdefault(summary.ort_version, []).append(binding)
    if not by_version:
        return ["no binding started"]
    phrases = [f"{version} in {names(bindings)}" for version, bindings in by_version.items()]
    phrases[0] = f"ONNX Runtime {phrases[0]}"
    # Users assume that the onnxruntime which they installed is the one that ran, so say when it is not.
    wheels = [summary for binding, summary in report.bindings.items() if declaration(binding).embeds_native]
    used = {each.ort_version for summary in wheels or report.bindings.values() for each in summary.loaded}
    installed = {run.header.installed_ort for run in runs if run.header.installed_ort}
    return phrases + [f"the installed onnxruntime is {version}" for version in sorted(installed - used)]

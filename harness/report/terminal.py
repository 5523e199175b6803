"""The report at a glance: a table, what went wrong, and the answer last."""

import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ort_parity.core.option_text import canonical
from ort_parity.core.wording import counted
from ort_parity.judge.findings import FAILING, Finding
from ort_parity.judge.report import OptionRow, OptionState, Report
from ort_parity.report.costs import cost_rows
from ort_parity.report.text import one_line

_MOST_ROWS = 12
_MOST_DETAILED = 20
_STYLES = {"match": "green", "known": "yellow", "recorded": "cyan", "not-run": "dim"}


def report_text(report: Report, folder: Path) -> str:
    text = io.StringIO()
    print_report(report, folder, text)
    return text.getvalue()


def print_report(report: Report, folder: Path, file: io.StringIO | None = None) -> None:
    console = Console(file=file, force_terminal=False if file else None, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        # A log has no width, and a table squeezed into 80 columns loses its ids.
        console.width = 400

    def say(text: str, style: str = "") -> None:
        console.print(Text(one_line(text), style), soft_wrap=True)

    if report.checks:
        console.print(_checks_table(report) if len(report.checks) <= _MOST_ROWS else _families_table(report))
        console.print()
    for _, (headings, *rows) in cost_rows(report):
        table = _table(*headings)
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(table)
        console.print()
    if options := _options_worth_showing(report):
        console.print(_options_table(report, options))
        console.print()
    if len(report.checks) <= _MOST_ROWS:
        for finding in report.checks:
            if finding.verdict == "match" and (finding.provider != "cpu" or not finding.bits_equal):
                say(f"{finding.title}: {finding.summary}")
    failures = [finding for finding in report.checks if finding.verdict in FAILING]
    for finding in failures[:_MOST_DETAILED]:
        say(f"{finding.verdict.upper()}  {finding.title}", "bold red")
        for line in _details(finding):
            say(f"  {line}")
    if len(failures) > _MOST_DETAILED:
        say(f"... and {len(failures) - _MOST_DETAILED:,} more in the report.")
    for fault in report.exit_faults:
        say(f"AT EXIT  {fault.message}", "bold red")
    excusing = {id for finding in report.checks if finding.verdict == "known" for id in finding.known}
    if excusing:
        by_binding = Counter(cause.binding for cause in report.causes if cause.id in excusing)
        tally = ", ".join(f"{count} in {binding}" for binding, count in by_binding.items())
        say(f"{counted(len(excusing), 'known difference')} seen ({tally}); the report explains each.", "yellow")
    if report.not_checked:
        say(" ".join(report.not_checked), "dim")
    for gap in report.gaps:
        say(gap, "red")
    say(f"Report: {folder / 'report.html'}")
    say(report.answer, "bold red" if report.exit_status else "bold green")


def _details(finding: Finding) -> list[str]:
    lines = [finding.summary]
    lines += [f"{each.name} in {', '.join(each.deviating)} {each.text}" for each in finding.differences[1:4]]
    return lines + ([f"Known cause: {finding.explanation}"] if finding.explanation else [])


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(Text(one_line(heading)), overflow="fold")
    return table


def _checks_table(report: Report) -> Table:
    table = _table("check", *report.bindings, "verdict")
    for finding in report.checks:
        outcomes = (_outcome(binding, finding) for binding in report.bindings)
        table.add_row(Text(one_line(finding.title)), *outcomes, _verdicts([finding], with_counts=False))
    return table


def _outcome(binding: str, finding: Finding) -> Text:
    outcome = finding.bindings[binding].outcome if binding in finding.bindings else "not-run"
    if binding not in finding.departing:
        return Text(outcome)
    return Text("departs" if outcome == "ok" else outcome, "red" if finding.verdict in FAILING else "")


def _families_table(report: Report) -> Table:
    table = _table("family", *report.bindings, "verdicts")
    families: dict[str, list[Finding]] = {}
    for finding in report.checks:
        families.setdefault(finding.family, []).append(finding)
    for family, findings in families.items():
        table.add_row(
            Text(one_line(family)), *(_standing(name, findings) for name in report.bindings), _verdicts(findings)
        )
    return table


def _options_worth_showing(report: Report) -> list[OptionRow]:
    """All of a few, or else those that some binding treats in its own way."""

    def stands_out(row: OptionRow) -> bool:
        states = row.bindings.values()
        read_back = {state.read_back for binding, state in row.bindings.items() if binding != "java"} - {None}
        varied = any(
            len({getattr(state, aspect) for state in states} - {None}) > 1 for aspect in ("accepted", "in_effect")
        )
        return varied or bool(read_back - {canonical(row.asked)})

    return (
        report.options
        if len(report.options) <= _MOST_ROWS
        else list(filter(stands_out, report.options))[:_MOST_DETAILED]
    )


def _options_table(report: Report, rows: Sequence[OptionRow]) -> Table:
    def cell(state: OptionState | None) -> Text:
        state = state or OptionState()
        accepted = {True: "yes", False: "no", None: "-"}[state.accepted]
        return Text(one_line(f"{accepted} / {(state.read_back or '-').partition(': ')[0]} / {state.in_effect or '-'}"))

    table = _table("option asked (accepted / read back / in effect)", *report.bindings)
    for row in rows:
        table.add_row(
            Text(one_line(f"{row.provider} {row.key}={row.asked}")),
            *(cell(row.bindings.get(name)) for name in report.bindings),
        )
    return table


def _standing(binding: str, findings: Sequence[Finding]) -> Text:
    """Of the checks that the binding ran, how many it got right."""
    ran = [each for each in findings if binding in each.bindings and each.bindings[binding].outcome != "not-run"]
    ran = [each for each in ran if each.verdict != "not-run"]
    right = sum(binding not in each.departing for each in ran)
    failed = any(binding in each.departing and each.verdict in FAILING for each in ran)
    return Text(f"{right}/{len(ran)}" if ran else "-", "red" if failed else "")


def _verdicts(findings: Sequence[Finding], *, with_counts: bool = True) -> Text:
    tally = sorted(
        Counter(finding.verdict for finding in findings).items(), key=lambda item: (item[0] != "match", item)
    )
    cells = (
        Text(f"{count} {verdict}" if with_counts else verdict, _STYLES.get(verdict, "bold red"))
        for verdict, count in tally
    )
    return Text(", ").join(cells)

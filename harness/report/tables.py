"""The tables that the terminal shows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from ort_parity.core.option_text import canonical
from ort_parity.judge.findings import FAILING, Finding, Verdict
from ort_parity.judge.report import NO_READ_BACK, OptionRow, OptionState, Report
from ort_parity.report.costs import cost_rows
from ort_parity.report.text import one_line

# Up to this many checks or options each get a row.
MOST_ROWS = 12
_MOST_OPTIONS = 20
_STYLES = {"match": "green", "known": "yellow", "recorded": "cyan", "not-run": "dim"}


def tables(report: Report) -> Iterator[Table]:
    """The checks or their families, then any costs, then any provider options."""
    if len(report.checks) > MOST_ROWS:
        yield _families_table(report)
    elif report.checks:
        yield _checks_table(report)
    for _, (headings, *rows) in cost_rows(report):
        yield _table(headings, rows)
    options = report.options
    if len(options) > MOST_ROWS:
        options = [row for row in options if _stands_out(row)][:_MOST_OPTIONS]
    if options:
        yield _options_table(report, options)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(Text(one_line(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) if isinstance(cell, str) else cell for cell in row))
    return table


def _checks_table(report: Report) -> Table:
    rows: list[list[str | Text]] = []
    for finding in report.checks:
        outcomes = [_outcome(binding, finding) for binding in report.bindings]
        rows.append([finding.title, *outcomes, _styled(finding.verdict, finding.verdict)])
    return _table(["check", *report.bindings, "verdict"], rows)


def _outcome(binding: str, finding: Finding) -> Text:
    outcome = _outcome_of(binding, finding)
    if binding not in finding.departing:
        return Text(outcome)
    return Text("differs" if outcome == "ok" else outcome, "red" if finding.verdict in FAILING else "")


def _outcome_of(binding: str, finding: Finding) -> str:
    return finding.bindings[binding].outcome if binding in finding.bindings else "not-run"


def _families_table(report: Report) -> Table:
    rows: list[list[str | Text]] = []
    for family, findings in report.families.items():
        rows.append([family, *(_score(binding, findings) for binding in report.bindings), _tally(findings)])
    return _table(["family", *report.bindings, "verdicts"], rows)


def _score(binding: str, findings: Sequence[Finding]) -> Text:
    """Of the checks that the binding ran, how many it got right."""
    ran = [each for each in findings if "not-run" not in (each.verdict, _outcome_of(binding, each))]
    if not ran:
        return Text("-")
    differing = [finding for finding in ran if binding in finding.departing]
    failed = any(finding.verdict in FAILING for finding in differing)
    return Text(f"{len(ran) - len(differing)}/{len(ran)}", "red" if failed else "")


def _tally(findings: Sequence[Finding]) -> Text:
    counts = Counter(finding.verdict for finding in findings)
    match_first = sorted(counts, key=lambda verdict: (verdict != "match", verdict))
    return Text(", ").join(_styled(f"{counts[verdict]} {verdict}", verdict) for verdict in match_first)


def _styled(text: str, verdict: Verdict) -> Text:
    return Text(text, _STYLES.get(verdict, "bold red"))


def _stands_out(row: OptionRow) -> bool:
    """Whether some binding treats the option in its own way."""
    states = row.bindings.values()
    accepted = {state.accepted for state in states} - {None}
    in_effect = {state.in_effect for state in states} - {None}
    read_back = {state.read_back for state in states} - {None, NO_READ_BACK, canonical(row.asked)}
    return len(accepted) > 1 or len(in_effect) > 1 or bool(read_back)


def _options_table(report: Report, options: Sequence[OptionRow]) -> Table:
    rows = []
    for option in options:
        cells = [_option_cell(option.bindings.get(binding, OptionState())) for binding in report.bindings]
        rows.append([f"{option.provider} {option.key}={option.asked}", *cells])
    return _table(["option asked (accepted / read back / in effect)", *report.bindings], rows)


def _option_cell(state: OptionState) -> str:
    accepted = {True: "yes", False: "no", None: "-"}[state.accepted]
    read_back = "none" if state.read_back == NO_READ_BACK else state.read_back
    return f"{accepted} / {read_back or '-'} / {state.in_effect or '-'}"

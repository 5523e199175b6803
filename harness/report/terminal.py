"""The report at a glance: tables, what went wrong, and the answer last."""

import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from ort_parity.core.known import ALL_BINDINGS
from ort_parity.core.wording import counted
from ort_parity.judge.findings import Finding
from ort_parity.judge.report import Report
from ort_parity.providers.registry import DEFAULT_PROVIDER
from ort_parity.report.tables import MOST_ROWS, tables
from ort_parity.report.text import one_line

_MOST_DETAILED = 20
# A log has no width, and a table squeezed into 80 columns loses its ids.
_LOG_WIDTH = 400
_ANSWER_STYLES = {"good": "bold green", "neutral": "bold yellow", "bad": "bold red"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit with 1, which here means a difference.
        raise BrokenPipeError


def report_text(report: Report, folder: Path) -> str:
    """What `print_report` prints, with no colours."""
    text = io.StringIO()
    _print(report, folder, _Console(file=text, force_terminal=False))
    return text.getvalue()


def print_report(report: Report, folder: Path) -> None:
    """Prints the report of the run in `folder`."""
    _print(report, folder, _Console())


def _print(report: Report, folder: Path, console: Console) -> None:
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    for table in tables(report):
        console.print(table)
        console.print()
    for text, style in _lines(report, folder):
        console.print(Text(one_line(text), style), soft_wrap=True)


def _lines(report: Report, folder: Path) -> Iterator[tuple[str, str]]:
    """Each line under the tables, with its style."""
    if len(report.checks) <= MOST_ROWS:
        for finding in filter(_is_match_worth_a_line, report.checks):
            yield f"{finding.title}: {finding.summary}", ""
    inputs_used = report.inputs_used
    yield from ((line, "") for line in inputs_used[:_MOST_DETAILED])
    if inputs_used[_MOST_DETAILED:]:
        yield f"... and the inputs of {counted(len(inputs_used[_MOST_DETAILED:]), 'more check')} in the report.", ""
    failures = report.failures
    for finding in failures[:_MOST_DETAILED]:
        yield f"{finding.verdict.upper()}  {finding.title}", "bold red"
        yield from ((f"  {line}", "") for line in _details(finding))
    for move in report.moves[:_MOST_DETAILED]:
        yield f"MOVED  {move.description}", "yellow"
    left_out = len(failures[_MOST_DETAILED:]) + len(report.moves[_MOST_DETAILED:])
    if left_out:
        yield f"... and {left_out:,} more in the report.", ""
    for fault in report.exit_faults:
        yield f"AT EXIT  {fault.message}", "bold red"
    excuses = report.excuses
    if excuses:
        by_binding = Counter(
            "ONNX Runtime itself" if each.binding == ALL_BINDINGS else each.binding for each in excuses
        )
        tally = ", ".join(f"{count} in {binding}" for binding, count in by_binding.most_common())
        yield f"{counted(len(excuses), 'known difference')} seen ({tally}); the report explains each.", "yellow"
    if report.not_checked:
        yield " ".join(report.not_checked), "dim"
    for gap in report.gaps:
        yield gap, "red"
    yield f"Report: {folder / 'report.html'}", ""
    yield report.answer, _ANSWER_STYLES[report.mood]


def _is_match_worth_a_line(finding: Finding) -> bool:
    """A plain match on the CPU needs no more words than the table's."""
    return finding.verdict == "match" and (finding.provider != DEFAULT_PROVIDER or not finding.bits_equal)


def _details(finding: Finding) -> Iterator[str]:
    yield finding.summary
    for difference in finding.differences[1:4]:
        yield f"{difference.name} in {', '.join(difference.deviating)} {difference.text}"
    if finding.explanation:
        yield f"Known cause: {finding.explanation}"

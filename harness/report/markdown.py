"""report.md: short enough for a pull-request comment or a job summary."""

import re
from collections import Counter
from collections.abc import Iterator

from ort_parity.judge.findings import Finding
from ort_parity.judge.report import Report
from ort_parity.report.costs import cost_rows
from ort_parity.report.text import one_line, printable

# GitHub takes 65,536 in a comment.
_MOST_BYTES = 50_000
_MOST_ITEMS = 25
_MOST_FAMILIES = 100
_LONGEST_TEXT = 600


def code(text: str) -> str:
    """The text in a code span, where nothing is markup, a link or a mention."""
    text = one_line(text)
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "..."
    if "`" in text:
        fence = _fence(text, 1)
        return f"{fence} {text} {fence}"
    return f"`{text or ' '}`"


def code_block(text: str) -> str:
    """The text in a fenced block that nothing in it can end."""
    fence = _fence(text, 3)
    return f"{fence}text\n{printable(text)}\n{fence}"


def render_markdown(report: Report) -> str:
    """The most important parts first, cut off where it would grow too long."""
    text = ""
    for block in _blocks(report):
        if len((text + block).encode()) > _MOST_BYTES:
            return text + "The rest is in report.html.\n"
        text += block + "\n\n"
    return text.rstrip() + "\n"


def _fence(text: str, shortest: int) -> str:
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_inside + 1)


def _blocks(report: Report) -> Iterator[str]:
    lead, _, rest = report.answer.partition(": ")
    yield f"## ort-parity: {lead}\n\n{code(rest)}"
    yield from _list("Missing", report.gaps)
    yield from _list("Failed at exit", [fault.message for fault in report.exit_faults])
    yield from _list("Moved between releases", [move.description for move in report.moves])
    yield from _list("Not checked", report.not_checked)
    if report.checks:
        yield _families(report)
    for title, rows in cost_rows(report):
        yield code(title) + "\n\n" + _table(rows)
    failures = report.failures
    if failures:
        yield "### Failures"
    yield from map(_failure, failures[:_MOST_ITEMS])
    if len(failures) > _MOST_ITEMS:
        yield f"And {len(failures) - _MOST_ITEMS:,} more, in report.html."
    yield from _list("Inputs", report.inputs_used)
    excuses = report.excuses
    if excuses:
        lines = "\n".join(f"- {cause.binding}: {code(cause.reason)}" for cause in excuses)
        yield f"<details><summary>Known differences seen: {len(excuses)}</summary>\n\n{lines}\n\n</details>"


def _list(title: str, items: list[str]) -> Iterator[str]:
    lines = [f"- {code(item)}" for item in items[:_MOST_ITEMS]]
    if len(items) > _MOST_ITEMS:
        lines.append(f"- and {len(items) - _MOST_ITEMS:,} more")
    if lines:
        yield "\n".join([f"**{title}**", "", *lines])


def _table(rows: list[list[str]]) -> str:
    headings, *body = rows
    lines = []
    for row in (headings, ["---" for _ in headings], *body):
        cells = " | ".join(cell.replace("|", "\\|") for cell in row)
        lines.append(f"| {cells} |")
    return "\n".join(lines)


def _families(report: Report) -> str:
    rows = [["family", *report.counts]]
    for family, findings in list(report.families.items())[:_MOST_FAMILIES]:
        tally = Counter(finding.verdict for finding in findings)
        rows.append([code(family), *(str(tally[verdict] or "") for verdict in report.counts)])
    return _table(rows)


def _failure(finding: Finding) -> str:
    lines = [f"- **{finding.verdict}** {code(finding.title)}", f"  - {code(finding.summary)}"]
    if finding.explanation:
        lines.append(f"  - Known cause: {code(finding.explanation)}")
    if finding.command:
        lines.append(f"  - Again: {code(finding.command)}")
    return "\n".join(lines)

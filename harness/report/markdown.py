"""report.md: short enough for a pull-request comment or a job summary."""

import re
from collections import Counter
from collections.abc import Iterator

from ort_parity.judge.findings import FAILING, Finding
from ort_parity.judge.report import Report
from ort_parity.report.costs import cost_rows
from ort_parity.report.text import one_line, printable

# GitHub takes 65,536 in a comment.
_MOST_CHARACTERS = 50_000
_MOST_ITEMS = 25
_LONGEST_TEXT = 600


def code(text: str) -> str:
    """Inside a code span, nothing is markup, a link or a mention."""
    text = one_line(text)
    text = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text or ' '}`"


def code_block(text: str) -> str:
    return f"{_fence(text, 3)}text\n{printable(text)}\n{_fence(text, 3)}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def render_markdown(report: Report) -> str:
    text = ""
    for block in _blocks(report):
        if len((text + block).encode()) > _MOST_CHARACTERS:
            return text + "The rest is in report.html.\n"
        text += block + "\n\n"
    return text.rstrip() + "\n"


def _blocks(report: Report) -> Iterator[str]:
    lead, _, rest = report.answer.partition(": ")
    yield f"## ort-parity: {lead}\n\n{code(rest)}"
    yield from _list("Missing", report.gaps)
    yield from _list("Failed at exit", [fault.message for fault in report.exit_faults])
    yield from _list("Not checked", report.not_checked)
    yield _families(report)
    for title, rows in cost_rows(report):
        yield code(title) + "\n\n" + _table(rows)
    failures = [finding for finding in report.checks if finding.verdict in FAILING]
    if failures:
        yield "### Failures"
    yield from map(_failure, failures[:_MOST_ITEMS])
    if len(failures) > _MOST_ITEMS:
        yield f"And {len(failures) - _MOST_ITEMS:,} more, in report.html."
    excusing = {id for finding in report.checks if finding.verdict == "known" for id in finding.known}
    if excusing:
        lines = (f"- {cause.binding}: {code(cause.reason)}" for cause in report.causes if cause.id in excusing)
        yield (
            f"<details><summary>Known differences seen: {len(excusing)}</summary>\n\n"
            + "\n".join(lines)
            + "\n\n</details>"
        )


def _list(title: str, items: list[str]) -> Iterator[str]:
    if items:
        more = [f"- and {len(items) - _MOST_ITEMS:,} more"] * (len(items) > _MOST_ITEMS)
        yield "\n".join([f"**{title}**", "", *(f"- {code(item)}" for item in items[:_MOST_ITEMS]), *more])


def _table(rows: list[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    return "\n".join(f"| {line} |" for line in (lines[0], " | ".join(["---"] * len(rows[0])), *lines[1:]))


def _families(report: Report) -> str:
    tally = Counter((finding.family, finding.verdict) for finding in report.checks)
    families = list(dict.fromkeys(family for family, _ in tally))
    rows = [[code(family), *(str(tally[family, verdict] or "") for verdict in report.counts)] for family in families]
    return _table([["family", *report.counts], *rows[:100]])


def _failure(finding: Finding) -> str:
    lines = [f"- **{finding.verdict}** {code(finding.title)}", f"  - {code(finding.summary)}"]
    lines += [f"  - Known cause: {code(finding.explanation)}"] * bool(finding.explanation)
    return "\n".join(lines + [f"  - Again: {code(finding.command)}"] * bool(finding.command))

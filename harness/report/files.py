"""Writes the report into a run folder, in every format."""

from pathlib import Path

import msgspec

from ort_parity.core.report_files import HTML_REPORT, JSON_REPORT, JUNIT_REPORT, MARKDOWN_REPORT
from ort_parity.host.files import atomic_write
from ort_parity.judge.report import Report
from ort_parity.report.html import render_html
from ort_parity.report.junit import render_junit
from ort_parity.report.markdown import render_markdown


def write_reports(report: Report, folder: Path) -> None:
    """Writes report.json, report.html, report.md and junit.xml, in place of any earlier ones."""
    compact = msgspec.json.encode(report)
    contents = {
        JSON_REPORT: msgspec.json.format(compact, indent=1) + b"\n",
        HTML_REPORT: render_html(report, compact),
        MARKDOWN_REPORT: render_markdown(report).encode(),
        JUNIT_REPORT: render_junit(report),
    }
    for name, content in contents.items():
        with atomic_write(folder / name) as file:
            file.write(content)

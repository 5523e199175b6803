"""Writes the report into a run folder, in every format."""

from pathlib import Path

import msgspec

from ort_parity.judge.report import Report
from ort_parity.report.html import render_html
from ort_parity.report.junit import render_junit
from ort_parity.report.markdown import render_markdown
from ort_parity.store.folder import write_atomically


def write_reports(report: Report, folder: Path) -> None:
    compact = msgspec.json.encode(report)
    write_atomically(folder / "report.json", msgspec.json.format(compact, indent=1) + b"\n")
    write_atomically(folder / "report.html", render_html(report, compact))
    write_atomically(folder / "report.md", render_markdown(report).encode())
    write_atomically(folder / "junit.xml", render_junit(report))

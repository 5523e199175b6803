"""Writes the report into a run folder, in every format."""

from pathlib import Path

import msgspec

from ort_parity.report.model import Report
from ort_parity.store.folder import write_atomically


def write_reports(report: Report, folder: Path) -> None:
    write_atomically(folder / "report.json", msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n")

"""report.html: one file that carries report.json, and a script that lays it out."""

import base64
import hashlib
from html import escape
from pathlib import Path
from string import Template

from ort_parity.judge.report import Report
from ort_parity.report.text import one_line

_PAGE = Path(__file__).with_name("page")


def render_html(report: Report, report_json: bytes) -> bytes:
    script = "\n".join(path.read_text("utf-8") for path in sorted(_PAGE.glob("*.js")))
    # What matters most is in the page itself, and shows with scripts off.
    caveats = [("gap", text) for text in (*report.gaps, *(fault.message for fault in report.exit_faults))]
    caveats += [("note", text) for text in report.not_checked]
    before, _, after = (
        Template((_PAGE / "page.html").read_text("utf-8"))
        .substitute(
            answer=escape(one_line(report.answer)),
            mood="bad" if report.exit_status else "good" if report.parity else "neutral",
            caveats="".join(f'<li class="{kind}">{escape(one_line(text))}</li>' for kind, text in caveats)
            or "<li>Nothing that was asked for is missing.</li>",
            style=(_PAGE / "page.css").read_text("utf-8"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        .rpartition("<!-- report.json -->")
    )
    # With no `<` left in it, nothing in the data can end its element.
    return before.encode() + report_json.replace(b"<", b"\\u003c") + after.encode()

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
    """The page. The answer and its caveats are in the HTML itself, and show with scripts off."""
    script = "\n".join(path.read_text("utf-8") for path in sorted(_PAGE.glob("*.js")))
    page = Template((_PAGE / "page.html").read_text("utf-8")).substitute(
        answer=escape(one_line(report.answer)),
        mood=report.mood,
        caveats=_caveats(report),
        inputs=_inputs(report),
        style=(_PAGE / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    before, _, after = page.rpartition("<!-- report.json -->")
    # With no `<` left in it, nothing in the data can end its element.
    return before.encode() + report_json.replace(b"<", b"\\u003c") + after.encode()


def _caveats(report: Report) -> str:
    items = [_item("gap", text) for text in report.gaps]
    items += [_item("gap", fault.message) for fault in report.exit_faults]
    items += [_item("note", text) for text in report.not_checked]
    return "".join(items) or "<li>Nothing that was asked for is missing.</li>"


def _inputs(report: Report) -> str:
    items = "".join(_item("note", text) for text in report.inputs_used)
    return f'<h2>Inputs</h2><ul id="inputs">{items}</ul>' if items else ""


def _item(kind: str, text: str) -> str:
    return f'<li class="{kind}">{escape(one_line(text))}</li>'

"""Writes the pages that come from the source. Run it after changing that source; a test holds them in step."""

import json
from pathlib import Path

import msgspec

from ort_parity.catalogue.known import bundled_differences
from ort_parity.judge.report import Report

HERE = Path(__file__).parent
TITLES = {"java": "Java", "dotnet": ".NET", "python": "Python", "all": "All three, against the ONNX standard"}
INTRODUCTION = """\
# How the bindings differ

What one binding does that the others do not, and how to stay clear of it. A bundled check finds each of these,
and fails if it stops happening. This page is generated from `harness/catalogue/known_differences.toml` by
`python docs/generate.py`.

One difference has no entry, because nothing can run beside it: the .NET package of 1.24.1
[cannot load on Linux](https://github.com/microsoft/onnxruntime/issues/27263). Use 1.24.4 or later.
"""


def binding_differences():
    lines = [INTRODUCTION]
    for binding, title in TITLES.items():
        lines += [
            f"## {title}",
            "",
            "| What happens | How to avoid it | Entry, and a check that shows it |",
            "|---|---|---|",
        ]
        for each in (each for each in bundled_differences() if each.binding == binding):
            limits = "".join(f" ({limit})" for limit in (", ".join(each.providers), each.versions) if limit)
            link = f" [Upstream]({each.upstream})" if each.upstream else ""
            where = f"`{each.id}`{limits}<br>`{each.expect[0].checks[0]}`"
            lines.append(f"| {each.reason}{link} | {each.avoid} | {where} |")
        lines.append("")
    return "\n".join(lines)


def report_schema():
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)}
    return json.dumps(schema, indent=1) + "\n"


def pages():
    return {HERE / "binding-differences.md": binding_differences(), HERE / "report.schema.json": report_schema()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")

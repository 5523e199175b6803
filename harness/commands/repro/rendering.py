"""Writes the three programs. Users' text reaches them only as escaped string literals."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

import ort_parity
from ort_parity.bindings import declaration
from ort_parity.commands.repro.script import Script
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.core.versions import DEFAULT_VERSION, full_version
from ort_parity.judge.compare.spelling import spell
from ort_parity.judge.findings import Finding
from ort_parity.report.markdown import code_block
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


class _Template(NamedTuple):
    source: str
    target: str
    # JSON's literals are also Java's and C#'s.
    quote: Callable[[Any], str] = json.dumps
    setters: Mapping[str, str] | None = None


_TEMPLATES = (
    _Template("commands/repro/README.md.jinja", "README.md"),
    _Template("python/repro.py.jinja", "python/repro.py", ascii),
    _Template("java/repro-pom.xml.jinja", "java/pom.xml"),
    _Template("java/Repro.java.jinja", "java/src/main/java/Repro.java", setters=declaration("java").setters),
    _Template("dotnet/Repro.csproj.jinja", "dotnet/Repro.csproj"),
    _Template("dotnet/Program.cs.jinja", "dotnet/Program.cs", setters=declaration("dotnet").setters),
)


def write_programs(run: StoredRun, check: StoredCheck, finding: Finding, note: str, folder: Path) -> None:
    steps = Script(run, check, folder).steps
    loaded = {each.binding: each.identity.ort_version for each in run.header.runtimes if each.identity}
    context = {
        "steps": steps,
        "settings": SETTINGS,
        "gpu": check.terms.platform != "cpu",
        "versions": {
            name: loaded.get(name) or next(iter(loaded.values()), DEFAULT_VERSION) for name in run.header.packages
        },
        "finding": f"{finding.id}: {finding.verdict}\n{finding.summary}\n{finding.explanation}".strip(),
        "note": note,
        "poisoned": any(step["step"] == "PoisonMemory" for step in steps),
        "expected": _expected(run, check),
    }
    for template in _TEMPLATES:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(ort_parity.__file__).parent),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters.update(quote=template.quote, word=_word, version=full_version, block=code_block)
        text = environment.get_template(template.source).render(context, setters=template.setters)
        (folder / template.target).parent.mkdir(parents=True, exist_ok=True)
        (folder / template.target).write_text(text, "utf-8")


def _word(choice: str) -> str:
    return re.sub(r"\W", "", choice).upper()


def _expected(run: StoredRun, check: StoredCheck) -> str:
    lines = []
    for name, value in check.expect.values.items() if check.expect else ():
        digest = (
            f" sha256 {hashlib.sha256(run.tensors.array(value).data).hexdigest()}" if isinstance(value, Tensor) else ""
        )
        lines.append(f"{name}: {spell(value, run.tensors).partition(' #')[0]}{digest}")
    return "\n".join(lines)

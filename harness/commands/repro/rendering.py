"""Writes each binding's program, and a README. Text from a record reaches a program only as a string literal."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

import ort_parity
from ort_parity.bindings import BINDINGS, declaration
from ort_parity.commands.repro.check_to_show import CheckToShow
from ort_parity.commands.repro.script import write_script
from ort_parity.core.files import UserFile
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.core.versions import DEFAULT_VERSION, full_version
from ort_parity.judge.compare.spelling import spell
from ort_parity.report.markdown import code_block
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck

_README_TEMPLATE = "commands/repro/README.md.jinja"
# In each binding's package. It sets `run`, and perhaps `install`: the shell commands that the README gives.
_COMMANDS_TEMPLATE = "repro-commands.jinja"
# The README's, by verdict. Any other verdict shows no fault, and gets the plain one.
_TITLES = {
    "differ": "A difference between ONNX Runtime's bindings",
    "known": "A known difference in ONNX Runtime",
    "wrong": "ONNX Runtime does not give the expected result",
    "unstable": "A result of ONNX Runtime's that changes from run to run",
}
_PLAIN_TITLE = "One check, in each of ONNX Runtime's bindings"


def write_programs(judged: CheckToShow, user_files: Mapping[str, UserFile], note: str, folder: Path) -> None:
    """Fills the folder with the check's files and inputs, a program for each binding, and a README with the note."""
    run, check, finding = judged
    environment = _template_environment()
    script = write_script(run, check, user_files, folder)
    commands = []
    for binding in BINDINGS:
        declared = declaration(binding)
        context = {
            "steps": script,
            "settings": SETTINGS,
            "setters": declared.setters,
            "gpu": check.terms.platform != "cpu",
            "version": _version_for(binding, run),
        }
        for template, target in declared.templates.items():
            _render(environment.get_template(f"{binding}/{template}"), context, folder / binding / target)
        commands.append(environment.get_template(f"{binding}/{_COMMANDS_TEMPLATE}").make_module(context))
    readme = {
        "title": _TITLES.get(finding.verdict, _PLAIN_TITLE),
        "versions": sorted({_version_for(binding, run) for binding in BINDINGS}),
        "finding": f"{finding.id}: {finding.verdict}\n{finding.summary}\n{finding.explanation}".strip(),
        "note": note,
        "commands": commands,
        "poisoned": any(step["step"] == "PoisonMemory" for step in script),
        "expected": _expected_outputs(run, check),
    }
    _render(environment.get_template(_README_TEMPLATE), readme, folder / "README.md")


@cache
def _template_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(ort_parity.__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # A template uses whichever of the first two writes its language's literals.
    environment.filters.update(json=json.dumps, ascii=ascii, block=code_block)
    return environment


def _render(template: jinja2.Template, context: Mapping[str, Any], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(template.render(context), "utf-8")


def _version_for(binding: str, run: StoredRun) -> str:
    """The release that the binding loaded, or else another binding's. It is safe in a command and in XML."""
    loaded = {runtime.binding: runtime.identity.ort_version for runtime in run.header.runtimes if runtime.identity}
    any_loaded = next(iter(loaded.values()), DEFAULT_VERSION)
    return full_version(loaded.get(binding, any_loaded))


def _expected_outputs(run: StoredRun, check: StoredCheck) -> str:
    """A line for each, with the digest that the programs print."""
    if not check.expect:
        return ""
    lines = []
    for name, value in check.expect.values.items():
        # A long value is spelt by ort-parity's own digest, which would mean nothing to the reader.
        spelling = spell(value, run.tensors).partition(" #")[0]
        if isinstance(value, Tensor):
            spelling += f" sha256 {hashlib.sha256(run.tensors.array(value).data).hexdigest()}"
        lines.append(f"{name}: {spelling}")
    return "\n".join(lines)

"""Writes each binding's program, and a README."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ort_parity.bindings import BINDINGS, declaration
from ort_parity.commands.repro.attachments import Attachments
from ort_parity.commands.repro.check_to_show import CheckToShow
from ort_parity.commands.repro.locale_commands import locale_settings, locales_needed
from ort_parity.commands.repro.outputs import KnownOutputs, expected_outputs
from ort_parity.commands.repro.plain_steps import plain_steps
from ort_parity.commands.repro.script import Statement, write_script
from ort_parity.commands.repro.source_code import macros_in, source_code, templates
from ort_parity.core import steps
from ort_parity.core.files import UserFile
from ort_parity.core.versions import DEFAULT_VERSION, full_version
from ort_parity.store.reader import StoredRun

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


class _Program(NamedTuple):
    """What the README says about one binding's program."""

    version: str
    install: str
    run: str
    # A library that must be in the process before the program starts, quoted for the shell. Or "".
    # Its path is relative, since LD_PRELOAD cannot hold the spaces that the report's own path may have.
    preload: str


def write_programs(judged: CheckToShow, user_files: Mapping[str, UserFile], note: str, folder: Path) -> None:
    """Fills the folder with the check's files and inputs, a program for each binding, and a README with the note."""
    run, check, finding = judged
    attachments = Attachments(run, check, user_files, folder)
    outputs = KnownOutputs(run, check)
    taking_part = [binding for binding in BINDINGS if not check.terms.only or binding in check.terms.only]
    # A program would stop at inputs that every binding rejects, and never come to the fault.
    left_out = finding.inputs.set_aside.keys() if finding.inputs else ()
    programs = []
    for binding in taking_part:
        context = {
            "setters": declaration(binding).setters,
            "types": outputs.types(),
            "gpu": check.terms.platform != "cpu",
            "version": _version_for(binding, run),
        }
        script = write_script(check, binding, attachments, outputs, left_out)
        programs.append(_write_program(binding, script, context, folder))
    readme = {
        "title": _TITLES.get(finding.verdict, _PLAIN_TITLE),
        "finding": f"{finding.id}: {finding.verdict}\n{finding.summary}\n{finding.explanation}".strip(),
        "note": note,
        "programs": programs,
        "sitting_out": [declaration(binding).title for binding in BINDINGS if binding not in taking_part],
        "locale_settings": locale_settings(run, check),
        "locales": locales_needed(run, check),
        "poisoned": steps.PoisonMemory() in plain_steps(check),
        "shows_inputs": bool(outputs.overwritten),
        "over_stubs": check.terms.platform == "stubs",
        "expected": expected_outputs(run, check),
    }
    _render(_README_TEMPLATE, readme, folder / "README.md")


def _write_program(binding: str, script: Sequence[Statement], context: dict[str, Any], folder: Path) -> _Program:
    code = source_code(binding, script, context)
    for template, target in declaration(binding).templates.items():
        _render(f"{binding}/{template}", context | {"code": code}, folder / binding / target)
    commands = vars(macros_in(f"{binding}/{_COMMANDS_TEMPLATE}", context))
    return _Program(context["version"], commands.get("install", ""), commands["run"], _library_to_preload(script))


def _library_to_preload(script: Sequence[Statement]) -> str:
    """Registering by a function's name finds only a function that is already loaded, and visible to all."""
    for statement in script:
        for name, arguments, _ in (statement, *statement.body):
            if name == "register_library" and arguments["route"] == "function":
                return shlex.quote(arguments["path"])
    return ""


def _render(template: str, context: Mapping[str, Any], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(templates().get_template(template).render(context), "utf-8")


def _version_for(binding: str, run: StoredRun) -> str:
    """The release that the binding loaded, or else another binding's. It is safe in a command and in XML."""
    loaded = {runtime.binding: runtime.identity.ort_version for runtime in run.header.runtimes if runtime.identity}
    any_loaded = next(iter(loaded.values()), DEFAULT_VERSION)
    return full_version(loaded.get(binding, any_loaded))

"""Spells a script in one binding's language, and picks the helper functions that the result calls.

Each binding's package has two files of macros. `repro-steps.jinja` has one for each statement. `repro-helpers.jinja`
has one for each helper function, under that function's name. Text from a record reaches a program only as a string
literal.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import jinja2
from jinja2.environment import TemplateModule
from jinja2.runtime import Macro

import ort_parity
from ort_parity.commands.repro.script import Statement
from ort_parity.core.session_options import severity_of
from ort_parity.report.markdown import code_block

_STRING_LITERAL = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_WORD = re.compile(r"\w+")
# A call of a function, and not of a method. It may have a type argument.
_CALL = re.compile(r"(?<![\w.])(\w+)(?:<\w+>)?\(")


class SourceCode(NamedTuple):
    """The parts of a program that depend on the check."""

    steps: str
    helpers: list[str]
    # Every name in those, outside string literals, by which a template chooses its imports.
    words: set[str]


class _NoSuchApiError(Exception):
    """The binding has no public way to do what a statement says."""


@cache
def templates() -> jinja2.Environment:
    """The templates of every binding, by their paths in the package."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(ort_parity.__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    # A template uses whichever of the first two writes its language's string literals.
    environment.filters.update(json=json.dumps, escaped=_escaped, block=code_block, severity=severity_of)
    environment.globals.update(no_such_api=_no_such_api)
    return environment


def macros_in(template: str, context: Mapping[str, Any]) -> TemplateModule:
    """What a template defines, as attributes."""
    return templates().get_template(template).make_module(dict(context))


def source_code(binding: str, script: Sequence[Statement], context: Mapping[str, Any]) -> SourceCode:
    """The code of the script. It ends at the first statement that the binding has no API for, by saying so."""
    statements = macros_in(f"{binding}/repro-steps.jinja", context)
    steps = ""
    for statement in script:
        try:
            steps += _spell(statement, statements)
        except _NoSuchApiError as error:
            steps += _spell(Statement("give_up", {"reason": str(error)}), statements)
            break
    helpers = _helpers_called(steps, macros_in(f"{binding}/repro-helpers.jinja", context))
    words = _WORD.findall(_without_text("\n".join([steps, *helpers])))
    return SourceCode(steps.strip("\n"), helpers, set(words))


def _spell(statement: Statement, macros: TemplateModule) -> str:
    arguments = dict(statement.arguments)
    if statement.body:
        arguments["body"] = "".join(_spell(inner, macros) for inner in statement.body).strip("\n")
    return str(getattr(macros, statement.name)(**arguments))


def _helpers_called(code: str, macros: TemplateModule) -> list[str]:
    """The code of each helper that this code calls, and of each that those call, in the order of their first calls."""
    helpers: dict[str, str] = {}
    unread = [code]
    while unread:
        for name in _CALL.findall(_without_text(unread.pop(0))):
            macro = getattr(macros, name, None)
            if isinstance(macro, Macro) and name not in helpers:
                helpers[name] = macro().strip("\n")
                unread.append(helpers[name])
    return list(helpers.values())


def _without_text(code: str) -> str:
    return _STRING_LITERAL.sub('""', code)


def _escaped(text: str) -> str:
    """A string literal in ASCII. Unlike JSON's, it has one escape for a character beyond U+FFFF."""
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'


def _no_such_api(reason: str) -> NoReturn:
    raise _NoSuchApiError(reason)

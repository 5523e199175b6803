"""Turns a user's session options into steps."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from ort_parity.bindings import BINDINGS
from ort_parity.core.session_options import SETTINGS, Setting, severity_of
from ort_parity.core.steps import SetOption
from ort_parity.errors import InputError, choices_remedy, listing
from ort_parity.suites.option_kinds import binding_and_key

# Other names that the bindings and their documentation use.
_KEY_ALIASES = {"graph_optimization_level": "optimization_level", "optimisation_level": "optimization_level"}
# By setting: other words for its choices, and ONNX Runtime's numbers for them.
_CHOICE_ALIASES = {
    "optimization_level": {
        "disable_all": "disable",
        "no_opt": "disable",
        "none": "disable",
        "0": "disable",
        "1": "basic",
        "2": "extended",
        "99": "all",
    },
    "execution_mode": {"0": "sequential", "1": "parallel"},
    "log_severity_level": {str(severity_of(level)): level for level in SETTINGS["log_severity_level"].choices},
}
# How ONNX Runtime's own config keys start.
_AREAS = ("session.", "optimization.", "mlas.", "ep.")
_BOOLEANS = {"1": True, "true": True, "0": False, "false": False}
_MOST_THREADS = 4096


def option_steps(options: Mapping[str, str | int | bool]) -> list[SetOption]:
    """A step for each option. One for a binding takes the place, in that binding, of the same one for all.

    Raises InputError at a key or a value that ONNX Runtime does not have.
    """
    by_binding_and_key = {}
    for spelling, value in options.items():
        binding, key = binding_and_key(spelling)
        step = _step(_KEY_ALIASES.get(key, key), str(int(value)) if isinstance(value, bool) else str(value))
        by_binding_and_key[binding, step.key] = step
    steps = []
    for (binding, key), step in by_binding_and_key.items():
        if binding:
            steps.append(replace(step, only=(binding,)))
            continue
        others = tuple(other for other in BINDINGS if (other, key) not in by_binding_and_key)
        if others == BINDINGS:
            steps.append(step)
        elif others:
            steps.append(replace(step, only=others))
    return steps


def _step(key: str, text: str) -> SetOption:
    if key in SETTINGS:
        return SetOption(key, _value_of(key, SETTINGS[key], text))
    # ONNX Runtime accepts any config key, so each of these mistakes would silently do nothing.
    if "." not in key:
        raise InputError(
            f"{key!r} is no session option, nor a config key, which has a dot", choices_remedy(key, SETTINGS)
        )
    area, _, rest = key.partition(".")
    if _KEY_ALIASES.get(rest, rest) in SETTINGS or rest.startswith(_AREAS):
        if area.lower() in BINDINGS:
            raise InputError(f"{key!r} is no session option", f"Did you mean '{area.lower()}:{rest}'?")
        raise InputError(
            f"{key!r} is no session option, and {area!r} is no binding",
            f"Write {rest!r} alone, or for one of {listing(BINDINGS)}.",
        )
    return SetOption(key, text)


def _value_of(key: str, setting: Setting, text: str) -> str | int | bool:
    word = text.strip().lower()
    problem = f"{text!r} is not a value of the session option {key}"
    if setting.choices:
        word = word.removeprefix("ort_").removeprefix("enable_").removeprefix("logging_level_")
        word = _CHOICE_ALIASES.get(key, {}).get(word, word)
        if word not in setting.choices:
            raise InputError(problem, choices_remedy(word, setting.choices))
        return word
    if setting.type is bool:
        if word not in _BOOLEANS:
            raise InputError(problem, "Give true or false.")
        return _BOOLEANS[word]
    if setting.type is int:
        if not re.fullmatch("[0-9]{1,9}", word) or int(word) > _MOST_THREADS:
            raise InputError(problem, f"Give a whole number up to {_MOST_THREADS}.")
        return int(word)
    return text

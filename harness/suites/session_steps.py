"""Turns a user's session options into steps."""

import re
from collections.abc import Mapping

from ort_parity.core.session_options import SETTINGS, Setting
from ort_parity.core.steps import SetOption
from ort_parity.errors import InputError, choices_remedy

# Other names that the bindings and their documentation use.
_KEY_ALIASES = {"graph_optimization_level": "optimization_level", "optimisation_level": "optimization_level"}
_CHOICE_ALIASES = {
    "disable_all": "disable",
    "no_opt": "disable",
    "none": "disable",
    "0": "disable",
    "1": "basic",
    "2": "extended",
    "99": "all",
}
_BOOLEANS = {"1": True, "true": True, "0": False, "false": False}
_MOST_THREADS = 4096


def option_steps(options: Mapping[str, str | int | bool]) -> list[SetOption]:
    """A step for each option. Raises InputError at a key or a value that ONNX Runtime does not have."""
    steps = []
    for spelling, value in options.items():
        key = _KEY_ALIASES.get(spelling, spelling)
        text = str(int(value)) if isinstance(value, bool) else str(value)
        if key in SETTINGS:
            steps.append(SetOption(key, _value_of(key, SETTINGS[key], text)))
        elif "." in key:
            steps.append(SetOption(key, text))
        else:
            # ONNX Runtime accepts any config key, so a misspelt setting would silently do nothing.
            raise InputError(
                f"{key!r} is no session option, nor a config key, which has a dot", choices_remedy(key, SETTINGS)
            )
    return steps


def _value_of(key: str, setting: Setting, text: str) -> str | int | bool:
    word = text.strip().lower()
    problem = f"{text!r} is not a value of the session option {key}"
    if setting.choices:
        word = word.removeprefix("ort_").removeprefix("enable_")
        word = _CHOICE_ALIASES.get(word, word)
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

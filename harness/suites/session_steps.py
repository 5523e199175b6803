"""Turns a user's session options into steps."""

from collections.abc import Mapping

from ort_parity.core.session_options import SETTINGS
from ort_parity.core.steps import SetOption
from ort_parity.errors import InputError, choices_remedy

# Other names that the bindings and their documentation use.
_ALIASES = {"graph_optimization_level": "optimization_level", "optimisation_level": "optimization_level"}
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
    return [
        _step(_ALIASES.get(key, key), str(int(value)) if isinstance(value, bool) else str(value))
        for key, value in options.items()
    ]


def _step(key: str, text: str) -> SetOption:
    if key not in SETTINGS:
        # ONNX Runtime accepts any config key, so a misspelt setting would silently do nothing.
        if "." not in key:
            raise InputError(
                f"{key!r} is no session option, nor a config key, which has a dot", choices_remedy(key, SETTINGS)
            )
        return SetOption(key, text)
    setting, word = SETTINGS[key], text.strip().lower()
    problem = f"{text!r} is not a value of the session option {key}"
    if setting.choices:
        word = word.removeprefix("ort_").removeprefix("enable_")
        if (word := _CHOICE_ALIASES.get(word, word)) not in setting.choices:
            raise InputError(problem, choices_remedy(word, setting.choices))
        return SetOption(key, word)
    if setting.type is bool:
        if word not in _BOOLEANS:
            raise InputError(problem, "Give true or false.")
        return SetOption(key, _BOOLEANS[word])
    if setting.type is int:
        if not word.isdecimal() or int(word) > _MOST_THREADS:
            raise InputError(problem, f"Give a whole number up to {_MOST_THREADS}.")
        return SetOption(key, int(word))
    return SetOption(key, text)

"""What a bug report's README says about locales: which to run in, and how to make those that a machine lacks."""

import re
from typing import NamedTuple

from ort_parity.errors import InputError
from ort_parity.host.locales import charmap_of
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck

# Names come from a record, and go into commands.
_NAME = re.compile(r"\w[\w.@-]*", re.ASCII)
_SETTING = re.compile(rf"(LANG|LC_[A-Z]+)=({_NAME.pattern})", re.ASCII)


class Locale(NamedTuple):
    """A locale that not every machine has, and what `localedef` makes it from."""

    name: str
    source: str
    charset: str


def locale_settings(run: StoredRun, check: StoredCheck) -> dict[str, str]:
    """The variables that put a program in the check's locale. Each is safe in a command. Empty if it is not known."""
    recorded = check.terms.locale or run.header.locale
    if not recorded:
        return {}
    if _NAME.fullmatch(recorded):
        return {"LC_ALL": recorded}
    # LC_ALL would override the categories, unless it is empty.
    settings = {"LC_ALL": ""}
    for text in recorded.split(";"):
        setting = _SETTING.fullmatch(text)
        if not setting:
            raise InputError(
                f"repro cannot name the locale {recorded!r} in a command",
                "Run the check again with a usual one, such as --locale de_DE.UTF-8.",
            )
        settings[setting[1]] = setting[2]
    return settings


def locales_needed(run: StoredRun, check: StoredCheck) -> list[Locale]:
    """Those that the programs run in or the model names, less the ones that C's library always has."""
    names = [*locale_settings(run, check).values(), *check.terms.named_locales]
    return [_locale(name) for name in dict.fromkeys(names) if "_" in name and _NAME.fullmatch(name)]


def _locale(name: str) -> Locale:
    rest, at_sign, modifier = name.partition("@")
    return Locale(name, rest.partition(".")[0] + at_sign + modifier, charmap_of(name))

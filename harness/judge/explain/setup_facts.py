"""Puts into words what each binding was given: its libraries and its session options."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import TypeAlias

from ort_parity.core.wording import names
from ort_parity.judge.setup import Setup
from ort_parity.store.records import StoredCheck
from ort_parity.suites.library_choices import PACKAGE_SUFFIXES

UNSET = "(unset)"
SHORT_DIGEST = 8
# By the name of something that bindings are given, such as `the op library`: its value in each of them.
Facts: TypeAlias = dict[str, dict[str, str]]


def library_facts(check: StoredCheck, setups: Mapping[str, Setup]) -> Facts:
    """The op libraries of each of these bindings. Empty if none has any."""
    spelt = {binding: [spell_file(check, key) for key in setup.libraries] for binding, setup in setups.items()}
    if not any(spelt.values()):
        return {}
    return {"the op library": {binding: ", ".join(files) or UNSET for binding, files in spelt.items()}}


def option_facts(setups: Mapping[str, Setup]) -> Facts:
    """Each session option that any of these bindings has."""
    facts: Facts = {}
    for binding, setup in setups.items():
        for key, value in setup.session_options.items():
            facts.setdefault(f"the session option {key}", dict.fromkeys(setups, UNSET))[binding] = str(value)
    return facts


def spell_by_binding(values: Mapping[str, str]) -> str:
    """Each binding's value, as in `1 in java, but 2 in python and dotnet`."""
    holders: dict[str, list[str]] = {}
    for binding, value in values.items():
        holders.setdefault(value, []).append(binding)
    phrases = [f"{value} in {names(bindings)}" for value, bindings in holders.items()]
    return ", but ".join(phrases) if len(phrases) == 2 else names(phrases)


def spell_file(check: StoredCheck, key: str) -> str:
    """The file's name and the start of its digest. Its folder is left out, since a file that only moved is the same.

    A library that was unpacked goes by the name of its package, which is a folder on its path.
    """
    path = PurePath(check.files.get(key, ""))
    packages = [folder.name for folder in path.parents if folder.suffix.lower() in PACKAGE_SUFFIXES]
    name = packages[0] if packages else path.name.replace(key, "model")
    return f"{name} ({key[:SHORT_DIGEST]})"

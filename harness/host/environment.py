"""The environment variables that the user gave, and the locale that they choose."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

# Python sets the first in a C locale (PEP 538), and the command line sets the second for its own NumPy.
_ADDED_HERE = {"LC_CTYPE": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"}


class EnvironmentsLocale(NamedTuple):
    """What a program gets if it takes its whole locale from the environment."""

    # One name, or where the categories differ, such as `LANG=en_US.UTF-8;LC_NUMERIC=de_DE.UTF-8`.
    name: str
    # The locales that the variables name and the machine lacks. Any one of them leaves the program in C.
    absent: list[str]


def users_variables() -> dict[str, str]:
    """The variables that a program would get from the user, if it were started in place of this one."""
    at_start = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    variables = dict(os.environ)
    for name, value in _ADDED_HERE.items():
        if variables.get(name) != value:
            continue
        del variables[name]
        for entry in at_start:
            if entry.startswith(f"{name}="):
                variables[name] = entry.partition("=")[2]
    return variables


def set_variables(variables: Mapping[str, str | None]) -> None:
    """Changes this process's variables. None removes one."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def locale_of(variables: Mapping[str, str]) -> EnvironmentsLocale:
    """The locale that these variables choose on this machine."""
    # Late, because workers import this module and never ask.
    from ort_parity.host.locales import LOCALE_VARIABLES, machine_has

    usual = variables.get("LANG") or "C"
    categories = [name for name in LOCALE_VARIABLES if name.startswith("LC_") and name != "LC_ALL"]
    names = {category: variables.get("LC_ALL") or variables.get(category) or usual for category in categories}
    distinct = sorted(set(names.values()))
    absent = [name.encode(errors="replace").decode() for name in distinct if not machine_has(name)]
    if absent:
        return EnvironmentsLocale("C", absent)
    if len(distinct) == 1:
        return EnvironmentsLocale(distinct[0], [])
    exceptions = [f"{category}={name}" for category, name in names.items() if name != usual]
    return EnvironmentsLocale(";".join([f"LANG={usual}", *exceptions]), [])

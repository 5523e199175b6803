"""Which op libraries a user gives to which bindings. Imports nothing heavy."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ort_parity.bindings import BINDINGS

# Of the files that hold an op library, and are none themselves.
PACKAGE_SUFFIXES = (".whl", ".jar", ".nupkg", ".zip")


@dataclass(frozen=True)
class BindingsLibrary:
    """An op library, or a package that holds one, for one binding alone."""

    binding: str
    path: Path


# A bare path is for every binding.
LibraryChoice: TypeAlias = Path | BindingsLibrary


def bindings_by_library(choices: Iterable[LibraryChoice]) -> dict[Path, tuple[str, ...]]:
    """Each file once, in the order given, with the bindings that register it."""
    takers: dict[Path, set[str]] = {}
    for choice in choices:
        if isinstance(choice, BindingsLibrary):
            takers.setdefault(choice.path, set()).add(choice.binding)
        else:
            takers[choice] = set(BINDINGS)
    return {path: tuple(binding for binding in BINDINGS if binding in named) for path, named in takers.items()}

"""Finds the module that sets up a binding's package and runtime."""

import importlib
from pathlib import Path
from typing import Protocol, cast

from ort_parity.execute.protocol import Launch
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest


class Recipe(Protocol):
    """What each binding's `recipe` module provides."""

    def check_packages(self, files: tuple[Path, ...]) -> None:
        """Raises InputError unless these are all that the binding needs."""

    def provision(self, wanted: PackageRequest, cache: Cache) -> Launch:
        """Fetches and builds whatever the cache lacks, and says how to start a worker."""


def recipe(binding: str) -> Recipe:
    """The binding's recipe, imported on first use."""
    return cast("Recipe", importlib.import_module(f"ort_parity.{binding}.recipe"))

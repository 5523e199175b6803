"""Finds the module that sets up a binding's package and runtime."""

import importlib
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from ort_parity.bindings import WHEEL_BINDING
from ort_parity.execute.protocol import Launch
from ort_parity.provision.bundling import BundledRuntime
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest


class StartFaults(NamedTuple):
    """How a binding's worker fails to start. Each binding's recipe has one, as START_FAULTS."""

    # A pattern for what is said when the runtime works and ONNX Runtime's package does not load.
    package_wording: str
    # A pattern for the names of the variables by which a user can stop the runtime.
    variables: str
    # For a runtime that fails with none of them set.
    remedy: str


class Recipe(Protocol):
    """What each binding's `recipe` module provides."""

    START_FAULTS: StartFaults

    def check_packages(self, files: tuple[Path, ...]) -> None:
        """Raises InputError unless these are all that the binding needs."""

    def provision(self, wanted: PackageRequest, cache: Cache) -> Launch:
        """Fetches and builds whatever the cache lacks, and says how to start a worker."""

    def bundled_runtime(self, launch: Launch, cache: Cache) -> BundledRuntime:
        """The runtime that this launch needs beside its package, for a bundle to carry."""


class WheelRecipe(Recipe, Protocol):
    """The recipe of the binding whose package is a wheel, with a native build of its own inside."""

    def installed_version(self) -> str | None:
        """The release that this environment has installed, if any. It need not be the one that runs."""


def recipe(binding: str) -> Recipe:
    """The binding's recipe, imported on first use."""
    return cast("Recipe", importlib.import_module(f"ort_parity.{binding}.recipe"))


def wheel_recipe() -> WheelRecipe:
    """The recipe that provides the native build for `--native wheel`."""
    return cast("WheelRecipe", recipe(WHEEL_BINDING))

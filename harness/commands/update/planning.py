"""What is done differently before a run that updates a suite's outputs. Imports nothing heavy."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from ort_parity.commands.supplies import resolved
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.errors import InputError
from ort_parity.suites.spec import ModelOnProviders, RunSpec
from ort_parity.suites.tensor_files.sources import Source, StoredValues, Supply

if TYPE_CHECKING:
    from ort_parity.core.check import Check


def require_updatable(spec: RunSpec, *, is_gathered: bool) -> None:
    """Refuses a run in which the bindings could not agree."""
    if is_gathered:
        raise InputError(
            "--update-outputs would write before the other bindings' runs are gathered",
            "Leave out --gather, and run the bindings in one command.",
        )
    if len(spec.bindings) < 2:
        raise InputError(
            "--update-outputs writes only what the bindings agree on, and only one is to run",
            "Choose two or more, with -b.",
        )


def checks_for_update(model: ModelOnProviders, make: "Callable[[ModelOnProviders], list[Check]]") -> "list[Check]":
    """The model's checks, with no expected outputs. Generated inputs are renewed unless they still suit it."""
    # Replacing a pointer would put new outputs in place of ones that were never looked at.
    for supply in model.spec.load_outputs:
        if isinstance(supply, Source):
            refuse_lfs_pointer(supply.path)
    # Read first, so that a damaged file is refused and not replaced.
    inputs = [resolved(supply, "input", model) for supply in model.spec.load_inputs if not is_missing(supply)]
    not_generated = [supply for supply in inputs if not was_generated(supply)]

    def checks_on(supplies: list[Supply]) -> "list[Check]":
        return make(replace(model, spec=replace(model.spec, load_inputs=supplies, load_outputs=())))

    if _are_for_another_model(inputs, model):
        return checks_on(not_generated)
    try:
        return checks_on(inputs)
    except InputError:
        if len(not_generated) == len(inputs):
            raise
    return checks_on(not_generated)


def _are_for_another_model(inputs: list[Supply], model: ModelOnProviders) -> bool:
    """A model that was trained again has other thresholds and categories, which the old inputs may never reach."""
    from ort_parity.suites.model_file import read_model

    generated = [supply for supply in inputs if isinstance(supply, StoredValues) and supply.is_renewable]
    digests = {supply.model_digest for supply in generated if supply.model_digest}
    return bool(digests) and digests != {read_model(model.spec.path).file.digest}


def was_generated(supply: Supply) -> bool:
    """Whether these are inputs that an earlier update kept, and that were all generated."""
    return isinstance(supply, StoredValues) and supply.is_renewable


def is_missing(supply: Supply) -> bool:
    """Whether the suite names a file that the update has yet to write."""
    return isinstance(supply, Source) and not os.path.exists(supply.path)  # noqa: PTH110 (Path may raise)

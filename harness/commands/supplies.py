"""Reads the supplies that ort-parity itself wrote: run folders, and the files of `--update-outputs`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from ort_parity.commands.loaded_runs import is_run
from ort_parity.errors import InputError
from ort_parity.suites.spec import MODEL_OPTIONS, ModelOnProviders, ModelSpec
from ort_parity.suites.tensor_files.file_values import Side
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, Source, StoredValues, Supply

_GENERATING_KEYS = ("input_shapes", "dims", "val_range", "iterations", "seed")


def with_stored_values(model: ModelOnProviders) -> ModelSpec:
    """The model's spec, with the values in place of each such path."""
    spec = model.spec
    inputs = [resolved(supply, "input", model) for supply in spec.load_inputs]
    outputs = [resolved(supply, "output", model) for supply in spec.load_outputs]
    generated = [supply for supply in inputs if isinstance(supply, StoredValues) and supply.generated_with is not None]
    for supply in generated:
        if generating_options(spec) not in ({}, supply.generated_with):
            first = "Run" if supply.is_renewable else "Load your own inputs in its place, and run"
            raise InputError(
                f"The inputs in {supply.source.path} were generated with other shapes, ranges, iterations or seed",
                f"{first} `ort-parity run SUITE --update-outputs`, or leave those options out.",
            )
    if generated:
        # These have done their work, and would be refused beside loaded inputs. The seed is also that of random ops.
        spec = replace(spec, **{key: MODEL_OPTIONS[key].default for key in _GENERATING_KEYS if key != "seed"})
    return replace(spec, load_inputs=inputs, load_outputs=outputs)


def resolved(supply: Supply, side: Side, model: ModelOnProviders) -> Supply:
    """The values of a run folder or of a kept file. Any other supply is left for `suites/` to read."""
    if not isinstance(supply, Source):
        return supply
    # The imports are late, since they load NumPy and the judge.
    if is_run(supply):
        from ort_parity.commands.run_values import values_from_run

        return values_from_run(supply, side, model.spec.name or model.spec.path.stem, model.providers)
    if supply.path.suffix == KEPT_SUFFIX and not supply.raw_layout:
        from ort_parity.suites.tensor_files.kept_files import read_kept

        kept = read_kept(supply.path)
        return StoredValues(
            supply, supply.path.name, kept.iterations, kept.generated_with, kept.is_renewable, kept.model_digest
        )
    return supply


def generating_options(spec: ModelSpec) -> Mapping[str, Any]:
    """The options that shape generated inputs, less any at its default, as they read back from JSON."""
    given = {key: getattr(spec, key) for key in _GENERATING_KEYS if getattr(spec, key) != MODEL_OPTIONS[key].default}
    return msgspec.json.decode(msgspec.json.encode(given), type=dict[str, Any])

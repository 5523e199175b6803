"""Reads the supplies that `suites/` cannot, since they lie in a run folder."""

from collections.abc import Sequence
from dataclasses import replace

from ort_parity.commands.loaded_runs import is_run
from ort_parity.suites.spec import ModelOnProviders, ModelSpec
from ort_parity.suites.tensor_files.file_values import Side
from ort_parity.suites.tensor_files.sources import Source, Supply


def with_stored_values(model: ModelOnProviders) -> ModelSpec:
    """The model's spec, with the values of each run folder in place of its path."""
    spec = model.spec
    return replace(
        spec,
        load_inputs=_resolved(spec.load_inputs, "input", model),
        load_outputs=_resolved(spec.load_outputs, "output", model),
    )


def _resolved(supplies: Sequence[Supply], side: Side, model: ModelOnProviders) -> list[Supply]:
    resolved: list[Supply] = []
    for supply in supplies:
        if isinstance(supply, Source) and is_run(supply):
            # Late, since it loads the judge.
            from ort_parity.commands.run_values import values_from_run

            name = model.spec.name or model.spec.path.stem
            resolved.append(values_from_run(supply, side, name, model.providers))
        else:
            resolved.append(supply)
    return resolved

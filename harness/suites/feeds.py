"""A model's inputs and expected outputs: the user's own, or generated."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.value_types import OpaqueType, TensorType, ValueType, is_optional
from ort_parity.core.wording import counted
from ort_parity.errors import InputError, listing
from ort_parity.suites.generation.sets import generate_sets
from ort_parity.suites.generation.shapes import require_fit
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.spec import ModelSpec


class Feeds(NamedTuple):
    """The inputs of each iteration, by name, and where they came from."""

    iterations: list[dict[str, Data]]
    # By name, for those that were loaded.
    origins: dict[str, str]
    # For each iteration, if any of its inputs were generated.
    purposes: tuple[str, ...] = ()


def feeds_for(model: ModelFile, spec: ModelSpec) -> Feeds:
    """The inputs that were loaded, with any that those lack generated."""
    loaded = _loaded_feeds(model, spec) if spec.load_inputs else Feeds([], {})
    lacking = _required_inputs_lacking(model, spec, loaded)
    if spec.load_inputs:
        _require_flags_apply(spec, loaded, lacking)
        if not lacking:
            return loaded
    sets = generate_sets(model, spec, loaded.iterations)
    purposes = tuple(each.purpose for each in sets) if model.inputs else ()
    return Feeds([each.values for each in sets], loaded.origins, purposes)


def _loaded_feeds(model: ModelFile, spec: ModelSpec) -> Feeds:
    from ort_parity.suites.tensor_files.loading import load

    declared = model.inputs | model.overridable
    loaded = load(spec.load_inputs, declared, list(model.inputs), "input")
    for feed in loaded.iterations:
        for name, data in feed.items():
            type = declared[name]
            if isinstance(data, Array) and isinstance(type, TensorType):
                require_fit(name, type, data.shape)
    return Feeds(loaded.iterations, loaded.origins)


def _required_inputs_lacking(model: ModelFile, spec: ModelSpec, loaded: Feeds) -> list[str]:
    """Raises InputError where it would be wrong to generate them."""
    required = [name for name, type in model.inputs.items() if not is_optional(type)]
    lacking = [name for name in required if name not in loaded.origins]
    for index, feed in enumerate(loaded.iterations):
        # One that other iterations have was most likely forgotten.
        missing = [repr(name) for name in required if name not in feed and name not in lacking]
        if missing:
            raise InputError(
                f"The loaded inputs have no {listing(missing)} in iteration {index}",
                "Give an input in every iteration, or in none to have it generated.",
            )
    if spec.load_inputs and lacking and not loaded.origins:
        raise InputError(f"The loaded inputs have no {listing(map(repr, lacking))}", "Give a file that holds some.")
    if spec.load_inputs and lacking and spec.load_outputs:
        raise InputError(
            f"The loaded inputs have no {listing(map(repr, lacking))}, which the expected outputs depend on",
            "Give every input, as NAME:PATH or in one file.",
        )
    return lacking


def _require_flags_apply(spec: ModelSpec, loaded: Feeds, lacking: list[str]) -> None:
    """A flag that did nothing would leave the user sure of something that was never checked."""
    shapes_values = spec.input_shapes or spec.dims or spec.val_range
    if not lacking and (shapes_values or spec.iterations not in (None, len(loaded.iterations))):
        raise InputError(
            "--input-shapes, --dim, --val-range and --iterations shape generated inputs, and these are loaded",
            "Leave them out.",
        )
    for flag, names in (("--input-shapes", spec.input_shapes), ("--val-range", spec.val_range)):
        for name in names:
            if name in loaded.origins:
                raise InputError(f"{flag} shapes a generated input, and {name!r} is loaded", "Leave one of them out.")
    if len(loaded.iterations) > 1 and spec.iterations not in (None, len(loaded.iterations)):
        raise InputError(
            f"--iterations is {spec.iterations}, and the loaded inputs have {len(loaded.iterations)}", "Leave it out."
        )


def expected_outputs(
    model: ModelFile, spec: ModelSpec, exposed: Collection[str], feeds: Sequence[dict[str, Data]]
) -> list[dict[str, Data]]:
    """The expected outputs of each iteration, by name, or an empty list. `exposed` are inner tensors' names."""
    if not spec.load_outputs:
        return []
    from ort_parity.suites.tensor_files.class_labels import class_labels
    from ort_parity.suites.tensor_files.loading import load
    from ort_parity.suites.tensor_files.rows import batch_sizes_of

    declared: dict[str, ValueType | None] = dict.fromkeys(exposed)
    for name, type in model.outputs.items():
        declared[name] = None if isinstance(type, OpaqueType) else type
    labels = class_labels(model.proto)
    # The rows of a file can follow only inputs that the user knows.
    batch_sizes = batch_sizes_of(feeds) if spec.load_inputs else []
    expected = load(spec.load_outputs, declared, list(model.outputs), "output", labels, batch_sizes).iterations
    iterations = len(feeds)
    if len(expected) != iterations or not all(expected):
        covered = sum(1 for outputs in expected if outputs)
        if model.inputs and not spec.load_inputs:
            raise InputError(
                f"The expected outputs no longer fit the generated inputs: there are inputs for "
                f"{counted(iterations, 'iteration')}, and expected outputs for {covered}. "
                "Generated inputs change with the model and with ort-parity's release",
                "Give the inputs that they came from, as --load-inputs OLD_RUN or a suite's `inputs`, "
                "or renew both with `ort-parity run SUITE --update-outputs`.",
            )
        raise InputError(
            f"There are inputs for {counted(iterations, 'iteration')}, and expected outputs for {covered}",
            "Give one set of outputs for each set of inputs.",
        )
    return expected

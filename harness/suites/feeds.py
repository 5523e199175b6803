"""A model's inputs and expected outputs: the user's own, or generated."""

from collections.abc import Collection

from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.value_types import ContainerType, OpaqueType, TensorType, ValueType
from ort_parity.core.wording import counted
from ort_parity.errors import InputError, listing
from ort_parity.suites.generation.sets import generate_sets
from ort_parity.suites.generation.shapes import require_fit
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.spec import ModelSpec


def feeds_for(model: ModelFile, spec: ModelSpec) -> list[dict[str, Data]]:
    """The inputs of each iteration, by name."""
    if not spec.load_inputs:
        return [each.values for each in generate_sets(model, spec)]
    from ort_parity.suites.tensor_files.loading import load

    if spec.input_shapes or spec.val_range or spec.iterations not in (None, 1):
        raise InputError(
            "--input-shapes, --val-range and --iterations shape generated inputs, and these are loaded",
            "Leave them out.",
        )
    declared = model.inputs | model.overridable
    feeds = load(spec.load_inputs, declared, list(model.inputs), "input").iterations
    required = [name for name, type in model.inputs.items() if not _is_optional(type)]
    for index, feed in enumerate(feeds):
        missing = [repr(name) for name in required if name not in feed]
        if missing:
            where = f" in iteration {index}" if len(feeds) > 1 else ""
            raise InputError(
                f"The loaded inputs have no {listing(missing)}{where}", "Give every input, as NAME:PATH or in one file."
            )
        for name, data in feed.items():
            type = declared[name]
            if isinstance(data, Array) and isinstance(type, TensorType):
                require_fit(name, type, data.shape)
    return feeds


def expected_outputs(
    model: ModelFile, spec: ModelSpec, exposed: Collection[str], iterations: int
) -> list[dict[str, Data]]:
    """The expected outputs of each iteration, by name, or an empty list. `exposed` are inner tensors' names."""
    if not spec.load_outputs:
        return []
    from ort_parity.suites.tensor_files.class_labels import class_labels
    from ort_parity.suites.tensor_files.loading import load

    declared: dict[str, ValueType | None] = dict.fromkeys(exposed)
    for name, type in model.outputs.items():
        declared[name] = None if isinstance(type, OpaqueType) else type
    labels = class_labels(model.proto)
    expected = load(spec.load_outputs, declared, list(model.outputs), "output", labels, iterations).iterations
    if len(expected) != iterations or not all(expected):
        covered = sum(1 for outputs in expected if outputs)
        raise InputError(
            f"There are inputs for {counted(iterations, 'iteration')}, and expected outputs for {covered}",
            "Give one set of outputs for each set of inputs.",
        )
    return expected


def _is_optional(type: ValueType) -> bool:
    return isinstance(type, ContainerType) and type.kind == "optional"

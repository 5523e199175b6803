"""Makes up the sets of inputs for a model. The same seed gives the same bytes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ort_parity.core.values.data import Array, Data, Shape, arrays_in
from ort_parity.core.values.digests import digest_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType, is_optional
from ort_parity.errors import InputError, choices_remedy
from ort_parity.suites.generation.plans import Plan
from ort_parity.suites.generation.reading.survey import read_clues
from ort_parity.suites.generation.recipes import Recipe
from ort_parity.suites.generation.roles import choose_roles
from ort_parity.suites.generation.shapes import Layout, ShapeChooser, require_fit, stated_shapes, tensor_inside
from ort_parity.suites.generation.values.inputs import CONTAINER_ITEMS, make_values
from ort_parity.suites.limits import LARGE_INPUTS, LARGE_WEIGHTS, MOST_DEFAULT_BYTES, require_room
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.spec import ModelSpec

# What one string costs on its way through Python.
_STRING_BYTES = 200
# After this many sets in a row that repeat earlier ones, the inputs are taken to have no other values.
_MOST_REPEATS = 32


@dataclass(frozen=True)
class InputSet:
    """The inputs for one run of a model."""

    # What a report calls it, such as `wide magnitudes`.
    purpose: str
    values: dict[str, Data]


def generate_sets(model: ModelFile, spec: ModelSpec, loaded: Sequence[Mapping[str, Data]] = ()) -> list[InputSet]:
    """The inputs of each iteration, the typical ones first. An input of a type that no binding can make is left out.

    With `loaded`, each set holds one of those, and only the required inputs that it lacks are generated.
    """
    generator = _Generator(model, spec)
    if len(loaded) > 1:
        return [generator.completed(values, index) for index, values in enumerate(loaded)]
    values = loaded[0] if loaded else None
    if spec.iterations is None:
        return generator.default_sets(values)
    return generator.exactly(spec.iterations, values)


class _Generator:
    """Makes one model's sets. Where a method takes `loaded`, None means that nothing was loaded."""

    def __init__(self, model: ModelFile, spec: ModelSpec) -> None:
        unknown = sorted(spec.val_range.keys() - {"", *model.inputs})
        if unknown:
            raise InputError(
                f"The model has no input {unknown[0]!r} to give a range to", choices_remedy(unknown[0], model.inputs)
            )
        self._types = model.inputs
        self._spec = spec
        self._tensors = {name: tensor for name, type in model.inputs.items() if (tensor := tensor_inside(type))}
        self._stated = stated_shapes(self._tensors, spec.input_shapes, spec.dims)
        self._require_flags_suit_types()
        self._weight_bytes = model.file.size
        clues = read_clues(model.proto, model.inputs, self._stated, spec.dims)
        self._chooser = ShapeChooser(clues, choose_roles(self._tensors, clues), spec.dims, self._weight_bytes)

    def default_sets(self, loaded: Mapping[str, Data] | None) -> list[InputSet]:
        """As many sets as the model calls for and the limits allow, with no two alike."""
        given = self._given_shapes(loaded)
        recipes = self._plan(loaded, given).recipes()
        typical_bytes = self._bytes_of(self._chooser.layout(recipes[0], given))
        if typical_bytes > LARGE_INPUTS or self._weight_bytes > LARGE_WEIGHTS:
            return self.exactly(1, loaded)
        sets: dict[str, InputSet] = {}
        room = MOST_DEFAULT_BYTES
        for recipe in recipes:
            layout = self._chooser.layout(recipe, given)
            if self._bytes_of(layout) <= room:
                room -= self._bytes_of(layout)
                made = self._make(recipe, layout, loaded)
                sets.setdefault(_digest(made, loaded), made)
        return list(sets.values())

    def exactly(self, count: int, loaded: Mapping[str, Data] | None) -> list[InputSet]:
        """This many sets. Two are alike only if the inputs have too few values to go round."""
        given = self._given_shapes(loaded)
        plan = self._plan(loaded, given)
        sizes = [self._bytes_of(self._chooser.layout(recipe, given)) for recipe in plan.recipes()]
        needed = sum(itertools.islice(itertools.cycle(sizes), count))
        require_room(needed, "The inputs", "Give smaller --input-shapes or --dim, or fewer --iterations.")
        sets: dict[str, InputSet] = {}
        repeats = 0
        for recipe in plan.endless():
            made = self._make(recipe, self._chooser.layout(recipe, given), loaded)
            repeats = 0 if sets.setdefault(_digest(made, loaded), made) is made else repeats + 1
            if len(sets) == count or repeats > _MOST_REPEATS:
                break
        return list(itertools.islice(itertools.cycle(sets.values()), count))

    def completed(self, loaded: Mapping[str, Data], index: int) -> InputSet:
        """One of several loaded sets, with typical values for what it lacks."""
        given = self._given_shapes(loaded)
        if not self._wanted(loaded):
            return InputSet("typical values", dict(loaded))
        recipe = replace(self._plan(loaded, given).typical(), repeat=index)
        layout = self._chooser.layout(recipe, given)
        require_room(self._bytes_of(layout) * (index + 1), "The inputs", "Give smaller --input-shapes or --dim.")
        return self._make(recipe, layout, loaded)

    def _require_flags_suit_types(self) -> None:
        for name, tensor in self._tensors.items():
            if name in self._spec.val_range and tensor.element == "string":
                raise InputError(f"The input {name!r} is text, which has no range", "Give it with --load-inputs.")
            type = self._types[name]
            if name in self._stated and isinstance(type, ContainerType) and type.kind == "map":
                raise InputError(f"The input {name!r} is a map, which has no shape", "Give it with --load-inputs.")

    def _plan(self, loaded: Mapping[str, Data] | None, given: Mapping[str, Shape]) -> Plan:
        return Plan(self._wanted(loaded), self._chooser, given, self._spec.val_range)

    def _make(self, recipe: Recipe, layout: Layout, loaded: Mapping[str, Data] | None) -> InputSet:
        if loaded is not None:
            # Nothing says that any of the user's own tokens are padding.
            recipe = replace(recipe, is_padded=False)
        types = {name: self._types[name] for name in self._wanted(loaded)}
        made = make_values(types, self._chooser, recipe, layout, self._spec, has_loaded=loaded is not None)
        values = made | dict(loaded or {})
        return InputSet(recipe.purpose, {name: values[name] for name in self._types if name in values} | values)

    def _wanted(self, loaded: Mapping[str, Data] | None) -> dict[str, TensorType]:
        """The inputs to generate."""
        if loaded is None:
            return self._tensors
        return {
            name: tensor
            for name, tensor in self._tensors.items()
            if name not in loaded and not is_optional(self._types[name])
        }

    def _given_shapes(self, loaded: Mapping[str, Data] | None) -> dict[str, Shape]:
        shapes = dict(self._stated)
        for name, data in (loaded or {}).items():
            if name in self._tensors and isinstance(data, Array):
                require_fit(name, self._tensors[name], data.shape, dict(self._spec.dims) or None)
                if shapes.setdefault(name, data.shape) != data.shape:
                    raise InputError(
                        f"The input {name!r} is loaded with the shape {list(data.shape)}, not {list(shapes[name])}",
                        "Leave it out of --input-shapes.",
                    )
        return shapes

    def _bytes_of(self, layout: Layout) -> int:
        return sum(_bytes_needed(self._types[name], shape) for name, shape in layout.shapes.items())


def _bytes_needed(type: ValueType, shape: Shape) -> int:
    tensor = tensor_inside(type)
    assert tensor
    element_bytes = _STRING_BYTES if tensor.element == "string" else max(1, TYPES[tensor.element].bits // 8)
    # An empty tensor's other sizes must still be ones that can be indexed.
    elements = math.prod(size or 1 for size in shape)
    tensors = CONTAINER_ITEMS if isinstance(type, ContainerType) else 1
    return tensors * elements * element_bytes


def _digest(made: InputSet, loaded: Mapping[str, Data] | None) -> str:
    """The same for two sets exactly if their generated values are."""
    chunks = []
    for name, data in made.values.items():
        if name not in (loaded or {}):
            for array in arrays_in(data):
                chunks += [memoryview(repr(array.shape).encode()), array.data]
    return digest_of(chunks)

"""Makes the values of one set: tensors, and the sequences, maps and sparse tensors that hold them."""

import copy
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ort_parity.core.values.arrays import NDArray, from_numpy, strings, to_numpy
from ort_parity.core.values.data import Data, map_of, sequence_of, sparse_of
from ort_parity.core.values.digests import digest_of_text
from ort_parity.core.values.value_types import ContainerType, TensorType, ValueType
from ort_parity.errors import InputError
from ort_parity.suites.generation.clues import InputClues, Role
from ort_parity.suites.generation.recipes import Recipe, Values
from ort_parity.suites.generation.shapes import Layout, ShapeChooser, tensor_inside
from ort_parity.suites.generation.values.request import Request
from ort_parity.suites.generation.values.tensors import draw_tensor
from ort_parity.suites.generation.values.texts import TEXTS, UNKNOWN_WORD
from ort_parity.suites.generation.values.tree_rows import draw_tree_rows
from ort_parity.suites.spec import ModelSpec

CONTAINER_ITEMS = 3
_FOR_TREES = (Values.LEAVES, Values.THRESHOLDS, Values.MISSING, Values.UNKNOWN)


@np.errstate(all="ignore")
def make_values(
    types: Mapping[str, ValueType],
    chooser: ShapeChooser,
    recipe: Recipe,
    layout: Layout,
    spec: ModelSpec,
    *,
    has_loaded: bool,
) -> dict[str, Data]:
    """A value for each of these inputs, which must all hold tensors."""
    requests = {}
    for name, type in types.items():
        tensor = tensor_inside(type)
        assert tensor
        role, clues, shape = chooser.roles[name], chooser.clues.inputs[name], layout.shapes[name]
        if name in spec.val_range and _is_overruled(role, spec.val_range[name]):
            role = Role.NUMBERS
        if clues.indexes:
            clues = _with_open_table(clues, layout)
        if clues.keys:
            shape = (len(clues.keys),)
        random = _random_for(spec.seed, recipe, name)
        requests[name] = Request(
            name, tensor.element, shape, role, clues, chooser.clues, recipe, layout, random, has_loaded
        )
    tree_rows: dict[str, NDArray] = {}
    if chooser.clues.splits and recipe.values in _FOR_TREES:
        fed = [request for request in requests.values() if request.clues.feeds_trees]
        tree_rows = draw_tree_rows(chooser.clues.splits, fed, recipe, _random_for(spec.seed, recipe, ""))
    values = {}
    for name, request in requests.items():
        bounds = spec.val_range.get(name, spec.val_range.get(""))
        values[name] = _value(types[name], request, bounds, tree_rows.get(name))
    return values


def _with_open_table(clues: InputClues, layout: Layout) -> InputClues:
    """The clues to an input that indexes another, now that the size of that one is known."""
    assert clues.indexes
    table, axis = clues.indexes
    shape = layout.shapes[table]
    last = shape[axis] - 1 if axis < len(shape) else 0
    bounded = copy.copy(clues)
    bounded.index_ranges = {}
    for column in range(clues.width):
        low, high = clues.index_ranges.get(column, (0, last))
        bounded.index_ranges[column] = low, max(low, min(high, last))
    return bounded


def _is_overruled(role: Role, bounds: tuple[float, float]) -> bool:
    """Whether the input's own range says more than its role, which would use only a small part of that."""
    if role in (Role.MASK, Role.PADDING_MASK):
        return bounds != (0, 1)
    return role in (Role.TOKEN_TYPES, Role.POSITIONS, Role.LENGTHS, Role.IMAGE_SIZE, Role.RESIZE_SCALES)


def _random_for(seed: int, recipe: Recipe, name: str) -> np.random.Generator:
    # By name and purpose, so that neither another input nor another set changes these values.
    return np.random.default_rng([seed, recipe.repeat, int(digest_of_text(recipe.purpose, repr(name))[:15], 16)])


def _value(type: ValueType, request: Request, bounds: tuple[float, float] | None, tree_rows: NDArray | None) -> Data:
    match type:
        case ContainerType(kind="optional"):
            return _value(type.item, request, bounds, tree_rows)
        case ContainerType(kind="sequence"):
            return sequence_of(_value(type.item, request, bounds, tree_rows) for _ in range(CONTAINER_ITEMS))
        case ContainerType(kind="map", item=TensorType()):
            return _map(type.key, request, bounds, tree_rows)
        case TensorType(sparse=True):
            every_other = np.arange(0, request.count, 2)
            values = draw_tensor(_plain(request, len(every_other)), bounds, None)
            return sparse_of("sparse-coo", request.shape, values, indices=from_numpy(every_other))
        case TensorType():
            return draw_tensor(request, bounds, tree_rows)
        case _:
            raise InputError(
                f"No binding can make the input {request.name!r}, which is {type}",
                "Wrap the model in one that takes tensors.",
            )


def _map(key_type: str, request: Request, bounds: tuple[float, float] | None, tree_rows: NDArray | None) -> Data:
    known = request.clues.keys
    if not known:
        keys = TEXTS[:CONTAINER_ITEMS] if key_type == "string" else np.arange(CONTAINER_ITEMS, dtype=key_type)
        return map_of(from_numpy(keys), draw_tensor(_plain(request, CONTAINER_ITEMS), bounds, None))
    keys = np.array(known, object if key_type == "string" else key_type)
    values = to_numpy(draw_tensor(request, bounds, tree_rows))
    if request.recipe.values is Values.UNKNOWN:
        # Every other key is left out, and one that the model lacks is put in.
        unknown = strings(UNKNOWN_WORD) if key_type == "string" else keys.max(keepdims=True) + 1
        keys, values = np.concatenate([keys[::2], unknown]), np.concatenate([values[::2], values[:1]])
    return map_of(from_numpy(keys), from_numpy(values))


def _plain(request: Request, count: int) -> Request:
    """A request for a vector, of which the graph says nothing."""
    role = request.role if request.role in (Role.TEXT, Role.FLAG) else Role.NUMBERS
    return replace(request, shape=(count,), role=role, clues=InputClues((count,)))

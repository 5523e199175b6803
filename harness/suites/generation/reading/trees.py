"""Reads the branches of tree ensembles, as ranges of the inputs' columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ort_parity.core.values.arrays import NDArray
from ort_parity.suites.generation.clues import Splits
from ort_parity.suites.generation.reading.graph import Node
from ort_parity.suites.generation.reading.traces import Trace

TREE_OPS = ("TreeEnsembleClassifier", "TreeEnsembleRegressor", "TreeEnsemble")
# A few hundred rows cannot be aimed at more. Of a larger ensemble, evenly spaced blocks are read.
MOST_TREE_NODES = 40_000
_BLOCKS = 8
# TreeEnsemble numbers them in this order.
_MODES = (b"BRANCH_LEQ", b"BRANCH_LT", b"BRANCH_GTE", b"BRANCH_GT", b"BRANCH_EQ", b"BRANCH_NEQ", b"BRANCH_MEMBER")
_LEQ, _LT, _GTE, _GT, _EQ, _NEQ, _MEMBER = range(len(_MODES))
# A few float32 steps, for the rounding of a scaler.
_SLACK = 1 / (1 << 21)


class _Tests(NamedTuple):
    """The nodes that are no leaves."""

    features: NDArray
    modes: NDArray
    thresholds: NDArray
    # The places in these arrays of the children for true, and then of those for false. A leaf is -1.
    children: NDArray
    # For each test of membership, every member after the first: the test's place, and the member.
    further_members: tuple[NDArray, NDArray] = (np.zeros(0, np.int64), np.zeros(0))


def read_splits(node: Node, trace: Trace, element_types: NDArray) -> Splits:
    """The branches of one ensemble. `element_types` has that of each column of the inputs."""
    tests = _tests_by_place(node) if node.op == "TreeEnsemble" else _tests_by_id(node)
    tests, originals = _with_a_test_for_each_member(tests)
    count = len(tests.features)
    is_traced = (tests.features >= 0) & (tests.features < len(trace))
    features = trace.at(np.tile(np.where(is_traced, tests.features, 0), 2))
    columns = np.where(np.tile(is_traced, 2), features.columns, -1)
    types = element_types[columns]
    lows, highs = _in_input_units(*_ranges(tests, types[:count] == "float64"), features)
    is_whole = ~np.isin(types, ("float16", "float32", "float64", "bfloat16"))
    lows, highs = np.where(is_whole, np.ceil(lows), lows), np.where(is_whole, np.floor(highs), highs)
    is_open = (columns < 0) | np.isnan(lows) | np.isnan(highs)
    leads_here = np.full(count, -1)
    leads_here[tests.children[tests.children >= 0]] = np.flatnonzero(tests.children >= 0)
    return Splits(
        parents=np.tile(leads_here[originals], 2),
        columns=columns,
        lows=np.where(is_open, -np.inf, lows),
        highs=np.where(is_open, np.inf, highs),
        ends_in_leaf=tests.children < 0,
    )


def _with_a_test_for_each_member(tests: _Tests) -> tuple[_Tests, NDArray]:
    """Further members become tests beside that of the first, with only leaves. Also gives each test's original."""
    places, members = tests.further_members
    originals = np.concatenate([np.arange(len(tests.features)), places])
    children = np.pad(tests.children.reshape(2, -1), ((0, 0), (0, len(places))), constant_values=-1)
    thresholds = np.concatenate([tests.thresholds, members])
    return _Tests(tests.features[originals], tests.modes[originals], thresholds, children.reshape(-1)), originals


def joined_splits(ensembles: Sequence[Splits]) -> Splits:
    """The branches of several ensembles as those of one."""
    firsts = np.cumsum([0, *(len(each.parents) for each in ensembles)])
    parents = [np.where(each.parents < 0, -1, each.parents + firsts[index]) for index, each in enumerate(ensembles)]
    return Splits(
        np.concatenate(parents),
        np.concatenate([each.columns for each in ensembles]),
        np.concatenate([each.lows for each in ensembles]),
        np.concatenate([each.highs for each in ensembles]),
        np.concatenate([each.ends_in_leaf for each in ensembles]),
    )


def _tests_by_id(node: Node) -> _Tests:
    """The older ops list leaves too, and name each node by its tree's id and its own."""
    blocks = _blocks(len(node.attribute("nodes_nodeids").ints))

    def integers(name: str) -> NDArray:
        return _sampled(node.attribute(f"nodes_{name}").ints, blocks)

    names = _sampled(node.attribute("nodes_modes").strings, blocks)
    modes = np.select([names == mode for mode in _MODES], range(len(_MODES)), -1)
    thresholds = _sampled(node.attribute("nodes_values").floats or node.numbers("nodes_values_as_tensor"), blocks)
    is_test = modes >= 0
    trees = integers("treeids")[is_test] << 32
    ids = trees + integers("nodeids")[is_test]
    child_ids = np.concatenate([trees + integers(side)[is_test] for side in ("truenodeids", "falsenodeids")])
    return _Tests(integers("featureids")[is_test], modes[is_test], thresholds[is_test], _places_of(child_ids, ids))


def _tests_by_place(node: Node) -> _Tests:
    all_modes, all_thresholds = node.numbers("nodes_modes"), node.numbers("nodes_splits").astype(np.float64)
    blocks = _blocks(len(all_modes))

    def integers(name: str) -> NDArray:
        return _sampled(node.attribute(f"nodes_{name}").ints, blocks)

    # The sets of members follow one another, and each ends with NaN.
    members = node.numbers("membership_values")
    is_first = np.isnan(np.append(np.nan, members))[:-1]
    owners = np.resize(np.flatnonzero(all_modes == _MEMBER), np.count_nonzero(is_first))[np.cumsum(is_first) - 1]
    all_thresholds[owners[is_first]] = members[is_first]
    ids = _sampled(np.arange(len(all_modes)), blocks)
    places = _places_of(owners, ids)
    further = np.flatnonzero(~is_first & ~np.isnan(members) & (places >= 0))[:MOST_TREE_NODES]
    child_ids = [np.where(integers(f"{side}leafs"), -1, integers(f"{side}nodeids")) for side in ("true", "false")]
    return _Tests(
        integers("featureids"),
        _sampled(all_modes, blocks),
        _sampled(all_thresholds, blocks),
        _places_of(np.concatenate(child_ids), ids),
        (places[further], members[further]),
    )


def _blocks(count: int) -> list[slice]:
    if count <= MOST_TREE_NODES:
        return [slice(count)]
    starts = [count * block // _BLOCKS for block in range(_BLOCKS)]
    return [slice(start, start + MOST_TREE_NODES // _BLOCKS) for start in starts]


def _sampled(values: Sequence[float] | Sequence[bytes] | NDArray, blocks: Sequence[slice]) -> NDArray:
    return np.concatenate([np.array(values[block]) for block in blocks])


def _places_of(wanted: NDArray, ids: NDArray) -> NDArray:
    """Where each is among the ids, or -1."""
    order = np.argsort(ids, kind="stable")
    places = order[np.searchsorted(ids, wanted, sorter=order) % max(len(ids), 1)]
    return np.where(ids[places] == wanted, places, -1)


def _ranges(tests: _Tests, is_double: NDArray) -> tuple[NDArray, NDArray]:
    """The lowest and the highest value that take each branch: first those for true, and then those for false."""
    modes, at = tests.modes, tests.thresholds
    is_inclusive = np.isin(modes, (_LEQ, _GT))
    last_below = np.where(is_inclusive, at, _next(at, -np.inf, is_double))
    first_above = np.where(is_inclusive, _next(at, np.inf, is_double), at)
    is_less, is_greater = np.isin(modes, (_LEQ, _LT)), np.isin(modes, (_GTE, _GT))
    goes_below, goes_above = np.concatenate([is_less, is_greater]), np.concatenate([is_greater, is_less])
    is_equal = np.concatenate([np.isin(modes, (_EQ, _MEMBER)), modes == _NEQ])
    lows = np.select([goes_above, is_equal], [np.tile(first_above, 2), np.tile(at, 2)], -np.inf)
    highs = np.select([goes_below, is_equal], [np.tile(last_below, 2), np.tile(at, 2)], np.inf)
    return lows, highs


def _next(values: NDArray, toward: float, is_double: NDArray) -> NDArray:
    single = np.nextafter(values.astype(np.float32), np.float32(toward))
    neighbours = np.where(is_double, np.nextafter(values, toward), single)
    # The neighbour of zero is subnormal, which some CPUs are set to take for zero.
    return np.where(values == 0, np.copysign(np.finfo(np.float32).tiny, toward), neighbours)


def _in_input_units(lows: NDArray, highs: NDArray, features: Trace) -> tuple[NDArray, NDArray]:
    first, second = features.in_input_units(lows), features.in_input_units(highs)
    lows, highs = np.minimum(first, second), np.maximum(first, second)
    end = np.where(np.isfinite(lows), lows, highs)
    needs_slack = ~features.is_unchanged & (lows < highs) & np.isfinite(end)
    slack = np.where(needs_slack, (np.abs(end) + np.abs(features.offsets / features.scales)) * _SLACK, 0)
    return lows + slack, highs - slack

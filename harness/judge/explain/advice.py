"""Works out the tolerance that would have passed, where that is honest advice."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from itertools import combinations

from ort_parity.core.values.element_types import TYPES
from ort_parity.judge.compare.tolerance import Limit
from ort_parity.judge.compare.values import Comparison, TensorPair
from ort_parity.judge.explain.measuring import measure
from ort_parity.judge.faults import Disagreement, UnexpectedValues
from ort_parity.judge.findings import LAST_BIT_NOISE, Difference
from ort_parity.judge.verdicts import JudgedCheck


def comparisons_to_pass(check: JudgedCheck) -> list[Comparison]:
    """Every comparison of the check's values. Empty if it would fail even with all of them passed."""
    comparer, observations = check.comparer, check.evidence.observations
    pairs = list(combinations(observations, 2))
    only_values_differ = (
        all(isinstance(fault, Disagreement | UnexpectedValues) for fault in check.faults)
        and all(comparer.ends_as_expected(stored.observation) for stored in observations)
        and all(left.observation.placement == right.observation.placement for left, right in pairs)
    )
    # A looser tolerance could make a known difference stale.
    if not only_values_differ or check.known:
        return []
    return [comparer.between(left, right) for left, right in pairs] + list(map(comparer.against_expected, observations))


def advise_atol(differences: Sequence[Difference], comparisons: Sequence[Comparison]) -> None:
    """Notes on the differences the one atol that passes all of the comparisons, if there is one."""
    patterns = {difference.pattern for difference in differences if difference.pattern}
    # Any other pattern is a bug, which a tolerance would only hide.
    if not differences or not comparisons or patterns - {LAST_BIT_NOISE}:
        return
    pairs: set[TensorPair] = set()
    for comparison in comparisons:
        for mismatch in (*comparison.mismatches, *comparison.tolerated):
            if mismatch.tensors is None or TYPES[mismatch.tensors.reference.type].kind != "float":
                return
            pairs.add(mismatch.tensors)
    needed = max(map(_atol_needed, pairs))
    if math.isinf(needed):
        return
    atol = float(Context(2, ROUND_CEILING).create_decimal_from_float(needed))
    for difference in differences:
        difference.passing_atol = atol
    if not patterns:
        differences[0].text += f" (atol {atol:g} would pass)"


def _atol_needed(pair: TensorPair) -> float:
    if pair.limits is None:
        return measure(pair).max_absolute
    # The advice takes the place of the atol in force, and leaves the rtol as it is.
    return replace(pair, limits=frozenset(Limit(0, limit.rtol) for limit in pair.limits)).largest_error

"""Works out the tolerance that would have passed, where that is honest advice."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Context

from ort_parity.core.values.element_types import TYPES
from ort_parity.judge.compare.tolerance import Limit
from ort_parity.judge.compare.values import Comparison, TensorPair
from ort_parity.judge.explain.measuring import measure
from ort_parity.judge.findings import LAST_BIT_NOISE, Difference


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
        differences[0].text += f" (atol {atol:g} would pass every value)"


def _atol_needed(pair: TensorPair) -> float:
    if pair.limits is None:
        return measure(pair).max_absolute
    # The advice takes the place of the atol in force, and leaves the rtol as it is.
    return replace(pair, limits=frozenset(Limit(0, limit.rtol) for limit in pair.limits)).largest_error

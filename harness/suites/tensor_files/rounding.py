"""Rounds floats to a narrower type, and refuses where that would make another number of one."""

from typing import Any

import numpy as np

from ort_parity.core.values.arrays import NDArray, dtype_of
from ort_parity.core.values.element_types import TYPES


def round_floats(array: NDArray, element: str) -> NDArray:
    """The floats in the type `element`. Raises ValueError if one overflows, saturates or vanishes."""
    with np.errstate(all="ignore"):
        exact = array.astype(np.float64, copy=False)
        rounded = exact.astype(dtype_of(element), copy=False)
        if element == "float64":
            return rounded
        lost = _out_of_range(exact, rounded.astype(np.float64), _float_info(element))
    if lost.any():
        raise ValueError(f"{element} cannot hold {exact[lost][0]}")
    return rounded


def _out_of_range(exact: NDArray, rounded: NDArray, info: Any) -> NDArray:
    finite = np.isfinite(exact)
    size = np.where(finite, np.abs(exact), 0)
    precision = float(info.eps)
    # The narrowest types have no infinity or no NaN, and put something else in its place.
    changed_kind = (np.isnan(exact) != np.isnan(rounded)) | (np.isinf(exact) != np.isinf(rounded))
    # Past half a step beyond the largest value, taking that value is no longer rounding.
    saturated = size > float(info.max) * (1 + precision / 4)
    # A softmax in float64 has 1e-60 beside 0.9, and zero is right for it. A tensor that is tiny throughout is not zero.
    negligible = size <= size.max(initial=0) * precision / 2
    vanished = (size <= float(info.smallest_subnormal) / 2) & ~negligible
    return np.asarray(changed_kind | saturated | vanished)


def _float_info(element: str) -> Any:
    if TYPES[element].in_numpy:
        return np.finfo(dtype_of(element))
    # Slow to import, so it waits until one of its types is met.
    import ml_dtypes

    return ml_dtypes.finfo(dtype_of(element))  # type: ignore[no-untyped-call]

"""How near two floats must be."""

from collections.abc import Mapping
from typing import NamedTuple

from ort_parity.core import labels
from ort_parity.core.expectations import Tolerances
from ort_parity.core.values.element_types import TYPES


class Limit(NamedTuple):
    """An element passes if its error is within `atol`, or within `rtol` of the reference."""

    atol: float
    rtol: float
    # Shrink atol in step with a tensor whose values are all below 1, or it would let any such tensor pass.
    scaled: bool = False


# Narrower floats have so few values that they must be equal.
DEFAULT_LIMITS = {
    "float64": Limit(1e-10, 1e-9, scaled=True),
    "float32": Limit(1e-5, 1e-4, scaled=True),
    "float16": Limit(1e-3, 2e-3, scaled=True),
    "bfloat16": Limit(8e-3, 1.6e-2, scaled=True),
}


class Strictness(NamedTuple):
    """The terms of one comparison."""

    # Bit-exact, unless one of `stated` says otherwise.
    exact: bool
    # The first to name an output, or to have a general value, wins.
    stated: tuple[Tolerances, ...] = ()

    def limit(self, name: str, type: str) -> Limit | None:
        if TYPES[type].kind != "float":
            return None
        default = None if self.exact else DEFAULT_LIMITS.get(type, Limit(0, 0))
        atol = _first([table.atol for table in self.stated], name)
        rtol = _first([table.rtol for table in self.stated], name)
        if atol is None and rtol is None:
            return default
        base = default or Limit(0, 0)
        return Limit(base.atol if atol is None else atol, base.rtol if rtol is None else rtol, atol is None)


def _first(tables: list[Mapping[str, float]], name: str) -> float | None:
    keys = (labels.parse(name).output, "")
    return next((table[key] for table in tables for key in keys if key in table), None)

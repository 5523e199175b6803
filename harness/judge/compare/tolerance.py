"""How near two floats must be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ort_parity.core import labels
from ort_parity.core.expectations import ANY_OUTPUT, Tolerances
from ort_parity.core.values.element_types import TYPES


class Limit(NamedTuple):
    """An element passes if its error is within `atol`, or within `rtol` of its size."""

    atol: float
    rtol: float
    # Shrink atol in step with a tensor whose values are all below 1, or it would let any such tensor pass.
    scaled: bool = False


_DEFAULT_LIMITS = {
    "float64": Limit(1e-10, 1e-9, scaled=True),
    "float32": Limit(1e-5, 1e-4, scaled=True),
    "float16": Limit(1e-3, 2e-3, scaled=True),
    "bfloat16": Limit(8e-3, 1.6e-2, scaled=True),
}
# Narrower floats have so few values that they must be equal.
_NO_SLACK = Limit(0, 0)


@dataclass(frozen=True)
class Strictness:
    """How strictly one comparison is made."""

    # Floats must have the same bits, unless a tolerance below applies to them.
    exact: bool
    # Neither side is the right answer, so `rtol` is taken of the smaller one, and the order of the two cannot matter.
    symmetric: bool = True
    # From the command that judges. It takes the place of the two below.
    override: Tolerances = field(default_factory=Tolerances)
    # One for each run that is involved. Every one must be met, so that no run loosens another.
    of_runs: tuple[Tolerances, ...] = (Tolerances(),)
    # What came with the expected outputs. It holds where the user stated nothing.
    of_expected: Tolerances = field(default_factory=Tolerances)

    def limits(self, name: str, type: str) -> frozenset[Limit] | None:
        """The limits that each element of this value must meet, or None if it must have the same bits."""
        if TYPES[type].kind != "float":
            return None
        output = labels.parse(name).output
        default = _NO_SLACK if self.exact else _DEFAULT_LIMITS.get(type, _NO_SLACK)
        limits = set()
        for of_run in self.of_runs:
            sources = (self.override, of_run, self.of_expected)
            atol = _first_stated([source.atol for source in sources], output)
            rtol = _first_stated([source.rtol for source in sources], output)
            if self.exact and atol is None and rtol is None:
                return None
            limit = default
            if atol is not None:
                limit = Limit(atol, limit.rtol)
            if rtol is not None:
                limit = limit._replace(rtol=rtol)
            limits.add(limit)
        return frozenset(limits)


def _first_stated(tables: list[Mapping[str, float]], output: str) -> float | None:
    for table in tables:
        for key in (output, ANY_OUTPUT):
            if key in table:
                return table[key]
    return None

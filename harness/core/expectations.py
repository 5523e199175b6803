"""What a check should give, and how near is near enough."""

import math
from collections.abc import Collection, Mapping
from typing import Generic, TypeVar

from msgspec import Struct

from ort_parity.core.steps import Stage
from ort_parity.errors import InputError, choices_remedy

V = TypeVar("V")

# For an error whose status code changes from release to release. The bindings must still all give the same one.
ANY_CODE = "some status"
# In a table of tolerances, for all the outputs that it does not name.
ANY_OUTPUT = ""


class Failure(Struct, frozen=True, omit_defaults=True):
    """The check ends in an error. `code` is ONNX Runtime's status name, or None where the binding raises its own."""

    stage: Stage
    code: str | None
    fragment: str = ""


class Tolerances(Struct, frozen=True, omit_defaults=True):
    """By output name, with ANY_OUTPUT for all the others. An element passes if it is within either."""

    atol: Mapping[str, float] = {}
    rtol: Mapping[str, float] = {}


class Expected(Struct, Generic[V], frozen=True, omit_defaults=True):
    """The right answer, from somewhere other than ONNX Runtime: NumPy, the ONNX standard, or a user's file."""

    values: Mapping[str, V] = {}
    failure: Failure | None = None
    # For answers that involve no rounding: a tolerance would let a flushed subnormal or a lost sign through.
    exact: bool = True
    # In place of the tolerance per type, where the answer comes with its own.
    tolerances: Tolerances = Tolerances()
    # Outputs that `values` does not name may be anything.
    partial: bool = False

    def covers(self, name: str) -> bool:
        """Whether this says what the value should be, or that it should not be there."""
        return not self.partial or name in self.values


def require_usable(tolerances: Tolerances, outputs: Collection[str]) -> Tolerances:
    """Returns the tolerances. Raises InputError if one is no usable number, or names none of `outputs`."""
    for flag, table in {"atol": tolerances.atol, "rtol": tolerances.rtol}.items():
        for name, value in table.items():
            if name and name not in outputs:
                raise InputError(
                    f"There is no output {name!r} to give an {flag} to", choices_remedy(name, sorted(outputs))
                )
            if not 0 <= value < math.inf:
                raise InputError(f"{value} is no {flag}", "Give a finite number, 0 or more.")
    return tolerances


def spell_tolerances(tolerances: Tolerances) -> list[str]:
    """Each tolerance as the command line takes it, such as `atol logits:0.001`."""
    spelt = []
    for flag, table in (("atol", tolerances.atol), ("rtol", tolerances.rtol)):
        for name, value in sorted(table.items()):
            spelt.append(f"{flag} {value:g}" if name == ANY_OUTPUT else f"{flag} {name}:{value:g}")
    return spelt

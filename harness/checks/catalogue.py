"""All the bundled checks."""

from ort_parity.checks import ops, register, types
from ort_parity.checks.check import Check


def bundled_checks() -> list[Check]:
    return [check for family in (register, ops, types) for check in family.checks()]

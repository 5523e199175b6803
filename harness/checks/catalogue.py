"""All the bundled checks."""

from ort_parity.checks import errors, lifetime, ops, register, session, types
from ort_parity.checks.check import Check


def bundled_checks() -> list[Check]:
    return [check for family in (register, ops, types, session, errors, lifetime) for check in family.checks()]

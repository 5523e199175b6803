"""All the bundled checks."""

from collections.abc import Sequence

from ort_parity.catalogue import cuda, errors, lifetime, memory, ops, options, register, session, tensorrt, types
from ort_parity.core.check import Check
from ort_parity.providers.registry import chain


def bundled_checks(providers: Sequence[str] = ("cpu",)) -> list[Check]:
    """A chain stands for each provider in it."""
    on_gpu = {name for provider in providers for name in chain(provider)}
    families = [register, ops, types, session, errors, lifetime] if "cpu" in providers else []
    families += [cuda, memory] if "cuda" in on_gpu else []
    families += [tensorrt] if "tensorrt" in on_gpu else []
    checks = [check for family in families for check in family.checks()]
    return checks + [check for provider in sorted(on_gpu) for check in options.checks(provider)]

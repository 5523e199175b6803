"""All the bundled checks."""

from collections.abc import Callable, Iterable, Sequence

from ort_parity.catalogue import (
    cuda,
    environment,
    errors,
    lifetime,
    memory,
    ops,
    options,
    register,
    session,
    tensorrt,
    types,
)
from ort_parity.catalogue.releases import with_first_release
from ort_parity.core.check import Check
from ort_parity.providers.provider import CheckFamily
from ort_parity.providers.registry import DEFAULT_PROVIDER, providers_in

# In the order that they run in.
FAMILIES: dict[CheckFamily, Callable[[], Iterable[Check]]] = {
    "register": register.checks,
    "ops": ops.checks,
    "types": types.checks,
    "session": session.checks,
    "errors": errors.checks,
    "lifetime": lifetime.checks,
    "environment": environment.checks,
    "cuda-kernels": cuda.checks,
    "cuda-memory": memory.checks,
    "tensorrt-engines": tensorrt.checks,
    "cuda-options": options.cuda_checks,
    "tensorrt-options": options.tensorrt_checks,
}


def bundled_checks(providers: Sequence[str] = (DEFAULT_PROVIDER,)) -> list[Check]:
    """The checks of each family that these providers declare. A chain stands for each provider in it."""
    wanted: set[CheckFamily] = set()
    for choice in providers:
        for provider in providers_in(choice):
            wanted.update(provider.check_families)
    checks: list[Check] = []
    for family, make_checks in FAMILIES.items():
        if family in wanted:
            checks.extend(map(with_first_release, make_checks()))
    return checks

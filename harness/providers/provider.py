"""What an execution provider says about itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ort_parity.core.platforms import Platform

# The groups of bundled checks. catalogue/families.py says which checks each one holds.
CheckFamily: TypeAlias = Literal[
    "register",
    "ops",
    "types",
    "session",
    "errors",
    "lifetime",
    "environment",
    "cuda-kernels",
    "cuda-memory",
    "tensorrt-engines",
    "cuda-options",
    "tensorrt-options",
]


@dataclass(frozen=True)
class Provider:
    """One provider's declaration. Code elsewhere asks this, and never tests a provider's name."""

    name: str
    # What a worker needs to run a session on it.
    platform: Platform
    # What a worker needs to check its options alone, with no device. None if it has no options.
    options_platform: Platform | None
    # Whether it takes an option that the user gave with no provider's name.
    takes_option: Callable[[str], bool]
    # Returns the name of its device, or "" if it needs none. Raises MachineError if the machine cannot run it.
    find_device: Callable[[], str]
    # Whether the op library must be built with its CUDA kernels.
    needs_cuda_kernels: bool = False
    # The bundled checks that `run` has for it.
    check_families: tuple[CheckFamily, ...] = ()
    # For `doctor`: yields a phrase for each thing that it needs and finds. Raises MachineError at the first lack.
    examine_machine: Callable[[], Iterable[str]] = tuple

    @property
    def platform_without_device(self) -> Platform:
        """What its packages are set up on where its device is absent or unwanted."""
        return self.options_platform or self.platform

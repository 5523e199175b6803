"""What an execution provider says about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from ort_parity.core.platforms import Platform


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

"""What this machine is."""

import platform
import sys

from ort_parity.errors import MachineError


def require_supported_platform() -> None:
    """Raises MachineError unless the bindings can run here."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise MachineError(
            f"ort-parity runs bindings only on Linux x86-64, and this is {sys.platform} {platform.machine()}",
            "Use a Linux x86-64 machine or container.",
        )

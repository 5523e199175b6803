"""Finds out, before anything is downloaded, which checks this machine can run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ort_parity.core.check import Check, Terms
from ort_parity.errors import MachineError
from ort_parity.providers.registry import providers_in


@dataclass
class MachineSupport:
    """What the machine has for a run's providers."""

    # The user asked that no device be used.
    no_device: bool
    # The name of the device that was found, if any provider needs one.
    device: str = ""
    # By provider: what the machine lacks for it.
    lacks: dict[str, str] = field(default_factory=dict)

    def can_run(self, terms: Terms) -> bool:
        """Whether a check can run here. Only one that needs a device may be unable to."""
        if terms.platform != "gpu":
            return True
        return not self.no_device and terms.provider not in self.lacks


def find_machine_support(checks: Sequence[Check], *, no_device: bool) -> MachineSupport:
    """Asks each provider for its device. Raises MachineError if the machine can run none of them."""
    support = MachineSupport(no_device)
    if no_device:
        return support
    choices = sorted({check.terms.provider for check in checks})
    errors = []
    for choice in choices:
        try:
            for provider in providers_in(choice):
                support.device = provider.find_device() or support.device
        except MachineError as error:
            errors.append(error)
            support.lacks[choice] = str(error)
    if errors and len(errors) == len(choices):
        raise errors[0]
    return support

"""Finds out, before anything is downloaded, which checks this machine can run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ort_parity.core.check import Check, Terms
from ort_parity.errors import MachineError
from ort_parity.providers.registry import chain


@dataclass
class MachineSupport:
    no_device: bool
    gpu: str = ""
    # By provider: what the machine lacks for it.
    lacks: dict[str, str] = field(default_factory=dict)

    def can_run(self, terms: Terms) -> bool:
        return terms.platform != "gpu" or not (self.no_device or terms.provider in self.lacks)


def find_machine_support(checks: Sequence[Check], *, no_device: bool) -> MachineSupport:
    """Raises if the machine has what none of the providers needs."""
    support = MachineSupport(no_device)
    providers = {check.terms.provider for check in checks}
    if no_device or providers == {"cpu"}:
        return support
    from ort_parity.host.nvidia import find_gpu, require_tensorrt

    errors = []
    for provider in sorted(providers - {"cpu"}):
        try:
            support.gpu = support.gpu or find_gpu().name
            if "tensorrt" in chain(provider):
                require_tensorrt()
        except MachineError as error:
            errors.append(error)
            support.lacks[provider] = str(error)
    if len(errors) == len(providers):
        raise errors[0]
    return support

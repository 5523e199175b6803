"""What a run is asked to do, apart from its checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.bindings import BINDINGS
from ort_parity.commands.packages import require_supported, wanted_packages
from ort_parity.providers.registry import DEFAULT_PROVIDER
from ort_parity.provision.packages import PackageRequest
from ort_parity.suites.spec import RunSpec

if TYPE_CHECKING:
    from ort_parity.core.known import KnownDifference
    from ort_parity.provision.op_library import OpLibrary


@dataclass(frozen=True)
class Settings:
    """Where a run goes, which bindings and packages it uses, and which of its checks it runs."""

    out: Path
    bindings: Sequence[str] = BINDINGS
    # For every binding, run here or not.
    packages: Mapping[str, PackageRequest] = field(default_factory=lambda: wanted_packages({}, {}))
    known: "Sequence[Path | KnownDifference]" = ()
    # As -k gives them. With none, the run has every check.
    patterns: Sequence[str] = ()
    # The Ith of N parts, counted from 1.
    shard: tuple[int, int] | None = None
    # Seconds for one check in one binding.
    timeout: float = RunSpec.timeout
    providers: Sequence[str] = (DEFAULT_PROVIDER,)
    no_device: bool = False
    # Empty for the environment's.
    locale: str = ""
    # A special build of the bundled op library, in place of the usual one.
    library: "OpLibrary | None" = None
    # The user's files, which replacing an earlier run must not delete.
    spare: Sequence[Path] = ()
    # The command line that would run the same checks.
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_supported(self.chosen_packages())

    def chosen_packages(self) -> dict[str, PackageRequest]:
        """The packages of the bindings that are to run."""
        return {binding: self.packages[binding] for binding in self.bindings}

"""Toolchains and headers from conda-forge."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ort_parity.host.target import CONDA_SUBDIR
from ort_parity.provision.cache import Cache
from ort_parity.provision.network import network_variables
from ort_parity.provision.tools import Builder

_INSTALLER = Path(__file__).with_name("conda_installer.py")


def install(builder: Builder, what: str, specs: Sequence[str], prefix: Path, *, dependencies: bool = True) -> None:
    """Installs the packages into `prefix`. `what` names them in a message."""
    mode = "solve" if dependencies else "exact"
    # In a process of its own, like every other tool, so that it can be killed and its output kept.
    builder.run(
        [sys.executable, "-P", _INSTALLER, CONDA_SUBDIR, prefix, builder.destination, mode, *specs],
        env=network_variables(builder.scratch),
        failure=f"Cannot fetch {what} from conda-forge",
        remedy="Check your conda mirror, or install it yourself.",
    )


def conda_prefix(
    cache: Cache, name: str, what: str, specs: Sequence[str], vital: Sequence[str], *, dependencies: bool = True
) -> Path:
    """A cache entry that holds these packages."""

    def build(builder: Builder) -> None:
        install(builder, what, specs, builder.out, dependencies=dependencies)

    return cache.entry(name, tuple(specs), f"fetching {what} from conda-forge", build, vital)

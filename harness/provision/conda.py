"""Toolchains and headers from conda-forge."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder


def install(builder: Builder, what: str, specs: Sequence[str], prefix: Path, *, dependencies: bool = True) -> None:
    # In a process of its own, like every other tool, so that it can be killed and its output kept.
    installer: list[str | Path] = [sys.executable, "-P", Path(__file__).with_name("conda_installer.py")]
    builder.run(
        [*installer, prefix, builder.destination, "solve" if dependencies else "exact", *specs],
        failure=f"Cannot fetch {what} from conda-forge",
        remedy="Check your conda mirror, or install it yourself.",
    )


def conda_prefix(
    cache: Cache, name: str, what: str, specs: Sequence[str], vital: Sequence[str], *, dependencies: bool = True
) -> Path:
    def build(builder: Builder) -> None:
        install(builder, what, specs, builder.out, dependencies=dependencies)

    return cache.entry(name, tuple(specs), f"fetching {what} from conda-forge", build, vital)

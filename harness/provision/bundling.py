"""What a binding's recipe adds to a bundle."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class BundledRuntime:
    """The runtime that a binding needs on a machine that has only Python."""

    # By their place in the bundle: the files and folders to carry.
    files: Mapping[str, Path] = field(default_factory=dict)
    # Environment variables for the bundle's launcher to set, each to a place in the bundle.
    locations: Mapping[str, str] = field(default_factory=dict)

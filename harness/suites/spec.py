"""What a user says about one model, on the command line or anywhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ModelSpec:
    path: Path
    libraries: Sequence[Path] = ()
    session_options: Mapping[str, str | int | bool] = field(default_factory=dict)
    # By KEY, or by PROVIDER:KEY.
    provider_options: Mapping[str, str | int | bool] = field(default_factory=dict)
    allow_cpu: Sequence[str] = ()
    input_shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # By input name, with "" for all the others.
    val_range: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    seed: int = 1
    iterations: int = 1

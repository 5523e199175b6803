"""What a user says about one model: on the command line, in a suite or through the API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ort_parity.suites.tensor_files.sources import Supply


@dataclass(frozen=True)
class ModelSpec:
    """In a table by input or output name, "" stands for all the others."""

    path: Path
    libraries: Sequence[Path] = ()
    name: str = ""
    session_options: Mapping[str, str | int | bool] = field(default_factory=dict)
    # By KEY, or by PROVIDER:KEY.
    provider_options: Mapping[str, str | int | bool] = field(default_factory=dict)
    allow_cpu: Sequence[str] = ()
    input_shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    val_range: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    seed: int = 1
    iterations: int = 1
    load_inputs: Sequence["Supply"] = ()
    load_outputs: Sequence["Supply"] = ()
    onnx_outputs: Sequence[str] = ()
    atol: Mapping[str, float] = field(default_factory=dict)
    rtol: Mapping[str, float] = field(default_factory=dict)

    def paths(self) -> list[Path]:
        """The user's files that this names."""
        supplies = (*self.load_inputs, *self.load_outputs)
        return [self.path, *self.libraries, *(each.path for each in supplies if not isinstance(each, Mapping))]

    def check_id(self, provider: str) -> str:
        return f"model/{self.name or self.path.stem}/{provider}"

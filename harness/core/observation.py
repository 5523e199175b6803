"""What a binding is, and what it did with a check. Run folders store both, so fields can be added but not changed."""

from typing import Literal, TypeAlias

from msgspec import Struct

from ort_parity.core.steps import Stage
from ort_parity.core.values.tensor_store import Value

Outcome: TypeAlias = Literal["ok", "error", "unsupported", "crash", "timeout", "not-run"]


class Identity(Struct, frozen=True):
    """Which ONNX Runtime a worker has loaded, and in what."""

    ort_version: str
    runtime: str
    bridge: str
    # The ONNX Runtime binary that the process really mapped.
    native_path: str
    native_digest: str


class PlacedNode(Struct, frozen=True, order=True):
    """A node that ran, by ONNX Runtime's own profile."""

    name: str
    op: str
    # In lower case, less "ExecutionProvider".
    provider: str


class MemorySample(Struct, frozen=True, array_like=True):
    """Bytes held after so many runs and a full collection."""

    runs: int
    malloc: int
    resident: int


class Costs(Struct, frozen=True):
    """What a model costs in one binding. Timed inside its own runtime, so that no bridge is charged to it."""

    # Loading ONNX Runtime, and creating its environment.
    load_seconds: float
    session_seconds: float
    # Seconds for one run, at each percentile from 0 to 100.
    latency: list[float]
    runs_per_second: float
    memory: list[MemorySample]


class Rejection(Struct, frozen=True):
    """How a binding refused to run one of several sets of inputs."""

    code: str | None
    message: str


class Observation(Struct, frozen=True, omit_defaults=True):
    """What one binding did with one check."""

    outcome: Outcome
    # Everything recorded before the check ended, however it ended.
    values: dict[str, Value] = {}
    # Where it ended, unless it ended well.
    stage: Stage | None = None
    # ONNX Runtime's status name, or None where the binding gave none.
    code: str | None = None
    message: str = ""
    placement: tuple[PlacedNode, ...] | None = None
    # By `provider:key`: what the binding gave back of the user's own options.
    read_back: dict[str, str] = {}
    costs: Costs | None = None
    # The names of the inputs whose memory held something else after a run.
    overwritten_inputs: tuple[str, ...] = ()
    # As C's library had it in the worker, by its locale.
    decimal_point: str = "."
    # By the run's label: each set of inputs that was refused, and so has no values.
    rejected: dict[str, Rejection] = {}
    # The numbers of the model's branches that the accepted inputs ran. None if that was not found out.
    branches_run: tuple[int, ...] | None = None

    @property
    def failed_only_by_rejecting(self) -> bool:
        """Whether it tried every set of inputs, and its error is just the first of its rejections."""
        first = next(iter(self.rejected.values()), None)
        return self.outcome == "error" and self.stage == "run" and first == Rejection(self.code, self.message)

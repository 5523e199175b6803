"""What the controller and a worker say to each other: one JSON message a line, on a socket of their own."""

from typing import Generic, TypeAlias, TypeVar

import msgspec
from msgspec import Struct

from ort_parity.core import steps
from ort_parity.core.observation import Identity, Observation
from ort_parity.core.values.tensor_store import Value

S = TypeVar("S")

# A file is a key into Request.files.
StagedStep: TypeAlias = (
    steps.NewOptions
    | steps.RegisterLibrary[str]
    | steps.SetOption
    | steps.OverrideDimension
    | steps.AddInitializer[Value]
    | steps.WithoutEnvironment
    | steps.RequireCpuPackage
    | steps.AddProvider
    | steps.TryProvider[str]
    | steps.ReadOptions
    | steps.PoisonMemory
    | steps.EnableProfiling
    | steps.OpenSession[str]
    | steps.Describe
    | steps.Run[Value]
    | steps.RunInThreads[Value]
    | steps.TimeLoading
    | steps.Benchmark[str, Value]
    | steps.Read
    | steps.Close
    | steps.Abandon
    | steps.Exit
    | steps.Attempt[str, Value]
)

# The worker notes its stage in this much shared memory, which can still be read after a crash.
STAGE_BYTES = 16


class Launch(Struct, frozen=True):
    """How to start one binding's worker. `settings` goes to its adapter."""

    binding: str
    settings: dict[str, str]
    # The folder of the native libraries that it should load.
    native: str
    env: dict[str, str] = {}


class Request(Struct, Generic[S], frozen=True):
    folder: str
    steps: S
    files: dict[str, str]


class Ready(Struct, tag=True):
    # Only if asked for: finding it starts ONNX Runtime's environment.
    identity: Identity | None


class Observed(Struct, tag=True):
    observation: Observation
    exiting: bool = False


class Broken(Struct, tag=True):
    """The worker itself cannot go on. This is never a finding about the binding."""

    message: str


Reply: TypeAlias = Ready | Observed | Broken


def encode(message: Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"

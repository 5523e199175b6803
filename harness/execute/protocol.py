"""What the controller and a worker say to each other: one JSON message a line, on a socket of their own."""

from typing import Generic, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Struct

from ort_parity.core import steps
from ort_parity.core.observation import Identity, Observation
from ort_parity.core.values.tensor_store import Value

S = TypeVar("S")

START_VARIABLE = "ORT_PARITY_WORKER"

# A step as a worker gets it. A file is a key into Request.files, and a value refers to the run folder's tensors.
StagedStep: TypeAlias = (
    steps.NewOptions
    | steps.RegisterLibrary[str]
    | steps.SetOption
    | steps.OverrideDimension
    | steps.AddInitializer[Value]
    | steps.WithoutEnvironment
    | steps.CreateEnvironment
    | steps.UseGlobalThreads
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
    | steps.FindBranchesRun[str, Value]
    | steps.TimeLoading
    | steps.Benchmark[str, Value]
    | steps.Read
    | steps.Close
    | steps.Abandon
    | steps.Exit
    | steps.Attempt[str, Value]
)


class Launch(Struct, frozen=True):
    """How to start one binding's worker. `settings` goes to its adapter."""

    binding: str
    settings: dict[str, str]
    # The folder of the native libraries that it should load.
    native: str
    env: dict[str, str] = {}
    # Where its providers find the libraries that they link to.
    library_folders: tuple[str, ...] = ()


class Start(Struct, frozen=True):
    """What a worker is told as it starts, in START_VARIABLE."""

    launch: Launch
    channel_descriptor: int
    # Of the shared memory in which the worker notes its stage, which can still be read after a crash.
    stage_descriptor: int
    # Whether to find out which ONNX Runtime it has loaded, which starts ONNX Runtime's environment.
    identify: bool
    # The user's own values of the variables that only the worker's start needed. None for one that was not set.
    users_variables: dict[str, bytes | None]


class Request(Struct, Generic[S], frozen=True):
    """One check to run. The controller sends the steps as it stored them, and the worker decodes them."""

    folder: str
    steps: S
    files: dict[str, str]
    binding: str
    # The bundled library is known to leave nothing behind. A user's must be watched.
    has_users_library: bool = False
    # The caller's, which may have changed since the worker started. Empty if it has been deleted.
    working_folder: bytes = b""


class Ready(Struct, tag=True):
    """A worker's first message: its binding has started."""

    identity: Identity | None


class Observed(Struct, tag=True):
    """The answer to a request."""

    observation: Observation
    # The check's last step was to end the process, which the worker is now doing.
    exiting: bool = False
    # The paths of the check's op libraries, and of all that they had loaded.
    libraries: tuple[bytes, ...] = ()
    # The process is no longer as the check found it, so it must run no other.
    is_spent: bool = False
    # The check changed a setting of the process, such as its locale or its floating-point mode.
    changed_process: bool = False


class Failed(Struct, tag=True):
    """A worker's last message: it cannot go on. This is never a finding about the binding."""

    blame: Literal["package", "machine", "harness"]
    cause: str
    remedy: str = ""
    traceback: str = ""


Reply: TypeAlias = Ready | Observed | Failed


def encode(message: Struct) -> bytes:
    """The message as one line."""
    return msgspec.json.encode(message) + b"\n"


def storable(text: str) -> str:
    """The text with any lone surrogate escaped, since JSON cannot hold one."""
    return text.encode(errors="backslashreplace").decode()

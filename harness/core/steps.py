"""The step vocabulary: what a check can ask of a binding, with no binding in sight.

`F` and `V` stand for a file and a value. A planned step holds them in memory; a worker gets references into
the run folder in their place.
"""

from collections.abc import Mapping
from typing import ClassVar, Generic, Literal, TypeAlias, TypeVar

from msgspec import Struct

F = TypeVar("F")
V = TypeVar("V")

Stage: TypeAlias = Literal["register", "open", "describe", "run", "close", "exit"]
RegisterRoute: TypeAlias = Literal["path", "handle", "function"]
ModelSource: TypeAlias = Literal["path", "bytes", "buffer"]
RunRoute: TypeAlias = Literal["usual", "second", "preallocated", "io-binding", "device-chain", "async"]
ProviderRoute: TypeAlias = Literal["default", "device-id", "options"]
LogLevel: TypeAlias = Literal["verbose", "info", "warning", "error", "fatal"]
ObjectKind: TypeAlias = Literal["outputs", "inputs", "session", "options"]
# What a Close can close. `output-values` is each output of a result, one by one, in place of the result itself.
Held: TypeAlias = Literal["output-values", ObjectKind]
# The bindings that take a step, where users deploy them differently. Empty for all.
Only: TypeAlias = tuple[str, ...]


class Step(Struct, frozen=True, omit_defaults=True, tag_field="step", tag=True):
    """One thing that a check asks of a binding."""

    # Errors compare by stage. Bindings validate options at different calls, so all of those count as "open".
    stage: ClassVar[Stage] = "open"


class NewOptions(Step, frozen=True):
    """Starts another session-options object. Earlier ones stay open until the check ends."""


class RegisterLibrary(Step, Generic[F], frozen=True):
    """Registers an op library with the newest options.

    The `handle` route leaves unloading to the caller, and `function` names an entry point that is already loaded.
    """

    stage: ClassVar[Stage] = "register"
    library: F
    route: RegisterRoute = "path"
    spelling: Literal["absolute", "relative", "bare"] = "absolute"
    # Symbols that only a Python process provides. A bridge has them too, but a plain JVM or CLR does not.
    python_symbols: tuple[str, ...] = ()
    only: Only = ()


class SetOption(Step, frozen=True):
    """Sets one of `session_options.SETTINGS`. Any other key is added as a config entry."""

    key: str
    value: str | int | bool
    only: Only = ()


class OverrideDimension(Step, frozen=True):
    """Fixes the size of a free dimension, found by its name or by its denotation."""

    name: str
    size: int
    by_denotation: bool = False


class AddInitializer(Step, Generic[V], frozen=True):
    """Supplies a tensor in place of one of the model's initializers, or of its external data."""

    name: str
    value: V
    external: bool = False


class WithoutEnvironment(Step, frozen=True):
    """As a first step, in a fresh process: do not create ONNX Runtime's environment before the next one."""


class CreateEnvironment(Step, frozen=True):
    """After WithoutEnvironment: creates the environment, with a pool of so many threads for sessions to share."""

    log_level: LogLevel = "warning"
    # 0 for no such pool.
    global_threads: int = 0


class UseGlobalThreads(Step, frozen=True):
    """Has the next session use the environment's pool, and start no threads of its own."""


class RequireCpuPackage(Step, frozen=True):
    """Ends the check as not run if the package has any provider that a session could add."""


class AddProvider(Step, frozen=True):
    """Adds an execution provider to the newest options.

    Each update is keys and values, or else text for the binding's own `k=v;k=v` parser. The value `{scratch}` stands
    for an empty folder of this check's own.
    """

    provider: str
    updates: tuple[Mapping[str, str] | str, ...] = ()
    route: ProviderRoute = "options"


class TryProvider(Step, Generic[F], frozen=True):
    """Over link stubs: adds the provider to new options, opens the model, and records `accepted` or `refused`."""

    name: str
    adding: AddProvider
    model: F


class ReadOptions(Step, frozen=True):
    """Records these keys as the binding gives them back, which in some bindings is only an echo.

    `aside` keeps them apart from the values, and leaves out an echo and any key that is not given back.
    """

    stage: ClassVar[Stage] = "describe"
    provider: str
    keys: tuple[str, ...]
    aside: bool = False


class PoisonMemory(Step, frozen=True):
    """For the rest of the check, malloc fills new memory with a byte that is different in each binding."""


class EnableProfiling(Step, frozen=True):
    """Has the next session log each node that it runs."""


class OpenSession(Step, Generic[F], frozen=True):
    """Opens a model with the newest options. A later Run can pick the session by its `name`."""

    model: F
    source: ModelSource = "path"
    name: str = ""
    only: Only = ()


class Describe(Step, frozen=True):
    """Records something about the newest session. Executed ops and placement come from its profile."""

    stage: ClassVar[Stage] = "describe"
    what: Literal["signature", "metadata", "executed-ops", "placement", "available-providers", "engine-files"]


class RunOptions(Struct, frozen=True, omit_defaults=True):
    """The options of one run."""

    terminate: bool = False
    tag: str = ""
    config: Mapping[str, str] = {}


class Run(Step, Generic[V], frozen=True):
    """Runs the session and records each output under `label` + its name.

    The `second` route is the other way that users pass values: arrays and getValue() in Java, DenseTensor and
    NamedOnnxValue in C#, OrtValue in Python. `device-chain` runs twice under IO binding: the first output stays
    on the GPU, and becomes the first input.
    """

    stage: ClassVar[Stage] = "run"
    inputs: Mapping[str, V]
    outputs: tuple[str, ...] | None = None
    label: str = ""
    session: str = ""
    route: RunRoute = "usual"
    options: RunOptions | None = None
    # The buffers that the caller supplies on the `preallocated` and `async` routes. With none, a usual run of
    # another session first shows what buffers are needed.
    into: Mapping[str, V] = {}
    # False leaves the outputs for a later Read.
    read: bool = True
    only: Only = ()
    # The inputs are one of several guesses, so to reject them is an error only if all the others are rejected too.
    is_guess: bool = False
    # The model has seeded random ops, so each run changes what the next one gives.
    is_random: bool = False


class RunInThreads(Step, Generic[V], frozen=True):
    """Runs one session from a thread per feed, `repeats` times each, and records as `<thread>.<repeat>:<name>`.

    The threads are the runtime's own kind, and are started by the one that opened the session.
    """

    stage: ClassVar[Stage] = "run"
    feeds: tuple[Mapping[str, V], ...]
    repeats: int
    # 0 for the runtime's default.
    stack_bytes: int = 0


class FindBranchesRun(Step, Generic[F, V], frozen=True):
    """Opens a model with marked branches, runs each iteration that was not rejected, and records the marks that ran.

    The model is ort-parity's own variant, so a refusal only leaves that unknown.
    """

    stage: ClassVar[Stage] = "run"
    model: F
    feeds: tuple[Mapping[str, V], ...]


class TimeLoading(Step, frozen=True):
    """After WithoutEnvironment: creates the environment, and keeps the time that took for a later Benchmark."""


class Benchmark(Step, Generic[F, V], frozen=True):
    """Records the costs of opening the model and of running the newest session, soaking for up to `seconds`."""

    stage: ClassVar[Stage] = "run"
    model: F
    inputs: Mapping[str, V]
    seconds: float


class Read(Step, frozen=True):
    """Records the outputs of the newest run, which left them unread."""

    stage: ClassVar[Stage] = "run"
    # They are lent and kept copies, as `labels` names them. Only which of the pairs differ is recorded.
    in_pairs: bool = False


class Close(Step, frozen=True):
    """Closes the newest object of a kind. `keep` holds on to it, so that a later step can misuse it."""

    stage: ClassVar[Stage] = "close"
    what: Held
    keep: bool = False


class Abandon(Step, frozen=True):
    """Drops every reference to the newest object of a kind without closing it, and forces a collection."""

    stage: ClassVar[Stage] = "close"
    what: ObjectKind


class Exit(Step, frozen=True):
    """Ends the process the way that its runtime does, with nothing closed."""

    stage: ClassVar[Stage] = "exit"


class Attempt(Step, Generic[F, V], frozen=True):
    """Records how a step ended, as `ok` or its status code, and carries on."""

    name: str
    action: "Run[V] | RegisterLibrary[F]"


def is_taken_by(step: Step, binding: str) -> bool:
    """Whether the binding takes this step."""
    if isinstance(step, RegisterLibrary | SetOption | OpenSession | Run) and step.only:
        return binding in step.only
    return True

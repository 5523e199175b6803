"""What an adapter provides. It turns each call into its binding's public API, and never works around a fault."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, Protocol, TypeAlias

from ort_parity.core.steps import LogLevel, ModelSource, ProviderRoute, RegisterRoute, RunOptions, RunRoute
from ort_parity.core.values.data import Data
from ort_parity.core.values.value_types import Dimension

# One of the binding's own objects.
Handle: TypeAlias = Any


class UnsupportedError(Exception):
    """The binding has no public way to do this."""


class BindingError(Exception):
    """The binding failed, in a way that left no exception which `Adapter.explain` could know for its own."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class Versions(NamedTuple):
    """Of ONNX Runtime, of the language's runtime, and of the bridge from Python to that."""

    ort: str
    runtime: str
    bridge: str


class Refusal(NamedTuple):
    """An error that the binding raised."""

    # ONNX Runtime's status name, or None where the binding gave none.
    code: str | None
    message: str


class Metadata(NamedTuple):
    """What a session says about its model."""

    producer: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom: dict[str, str]


@dataclass(frozen=True)
class Call:
    """One inference. Values come from `Adapter.new_value`."""

    inputs: Mapping[str, Handle]
    # None asks for all of them.
    outputs: Sequence[str] | None = None
    route: RunRoute = "usual"
    options: RunOptions | None = None
    # The caller's own buffers for outputs.
    into: Mapping[str, Handle] = field(default_factory=dict)


class Adapter(Protocol):
    """One binding, running in this process. Any method may raise UnsupportedError, or what the binding raises."""

    # The start of the file name of the binary that holds ONNX Runtime.
    native_library: str
    # Whether `provider_options` only repeats what the binding was given.
    echoes_options: bool
    # What PoisonMemory fills with. Chosen so that no two bindings' read as floats of like size or sign.
    poison_byte: int

    def lacks_symbol(self, name: str) -> bool:
        """Whether a plain program would lack this symbol of Python's, which is here only because of the bridge."""

    def has_usual_float_mode(self) -> bool:
        """Whether the thread that calls ONNX Runtime still rounds to nearest, and keeps subnormal numbers."""

    def renew_thread(self) -> None:
        """Replaces the thread that calls ONNX Runtime, if that is not the one which calls this."""

    def start_thread(self, work: Callable[[], None], stack_bytes: int) -> Callable[[], None]:
        """Has a new thread of the runtime's own make the calls in `work`. Returns what waits for it to end."""

    def start_environment(self) -> None:
        """Creates ONNX Runtime's environment, unless it exists."""

    def create_environment(self, log_level: LogLevel, global_threads: int) -> None:
        """Creates it with these settings, in place of `start_environment`."""

    def use_global_threads(self, options: Handle) -> None:
        """Has a session use the environment's pool of threads."""

    def versions(self) -> Versions:
        """What is running, as it reports itself."""

    def available_providers(self) -> list[str]:
        """ONNX Runtime's names for the providers that this package has."""

    def explain(self, error: Exception) -> Refusal | None:
        """The error's status and message, if the binding's own code raised it. None if ours or the bridge's did."""

    def new_options(self) -> Handle:
        """Makes session options."""

    def register_library(self, options: Handle, path: str, route: RegisterRoute) -> Handle | None:
        """Registers an op library. Returns a handle if the route leaves the caller one to close."""

    def set_option(self, options: Handle, key: str, value: Any) -> None:
        """Sets one of `session_options.SETTINGS`."""

    def add_config_entry(self, options: Handle, key: str, value: str) -> None:
        """Adds a session config entry."""

    def override_dimension(self, options: Handle, name: str, size: int, by_denotation: bool) -> None:
        """Fixes the size of a free dimension."""

    def add_initializer(self, options: Handle, name: str, value: Handle, external: bool) -> None:
        """Supplies an initializer. The options borrow the value, so it must outlive them."""

    def new_provider_options(self, provider: str) -> Handle:
        """Makes the object that holds one provider's options."""

    def update_provider_options(self, provider_options: Handle, update: Mapping[str, str] | str) -> None:
        """Sets keys and values, or hands text to the binding's own `k=v;k=v` parser."""

    def add_provider(
        self, options: Handle, provider: str, route: ProviderRoute, provider_options: Handle | None
    ) -> None:
        """Appends a provider. There are `provider_options` only on the `options` route."""

    def provider_options(self, provider: str, provider_options: Handle, session: Handle | None) -> dict[str, str]:
        """A provider's options, as the binding gives them back."""

    def enable_profiling(self, options: Handle, prefix: str) -> None:
        """Has a session write its profile to a file whose path starts so."""

    def end_profiling(self, session: Handle) -> str:
        """Finishes the profile, and returns its path."""

    def open_session(self, options: Handle, path: str, source: ModelSource) -> Handle:
        """Opens the model, by its path or from its bytes."""

    def signature(self, session: Handle) -> tuple[list[str], list[str]]:
        """Inputs and outputs in order, each as `name: type` in the notation of `value_types`."""

    def metadata(self, session: Handle) -> Metadata:
        """The model's metadata."""

    def new_value(self, name: str, data: Data, route: RunRoute) -> Handle | None:
        """Makes an input, which may borrow the data. Returns None where the binding's way is to leave it out."""

    def run(self, session: Handle, call: Call) -> Handle:
        """Runs one inference, and returns its result unread."""

    def read(self, result: Handle) -> Iterator[tuple[str, Data]]:
        """Each output. Its data need stay valid only until the next is taken."""

    def output_values(self, result: Handle) -> list[Handle]:
        """The binding's object for each output, so that they can be closed one by one."""

    def time_loading(self) -> float:
        """Seconds to load ONNX Runtime and create its environment. This and the next two time inside the runtime."""

    def time_session(self, options: Handle, path: str) -> float:
        """Seconds to open a session, which is then closed."""

    def time_runs(self, session: Handle, call: Call, count: int) -> list[int]:
        """Nanoseconds for each run, with the release of its outputs."""

    def close(self, handle: Handle) -> None:
        """Releases an object as the binding's users are told to."""

    def collect(self) -> None:
        """Runs the runtime's garbage collector and finalizers."""

    def exit(self) -> NoReturn:
        """Ends the process as a program in this runtime does, skipping the bridge's own teardown."""


def declared_shape(sizes: Iterable[int], names: Iterable[object]) -> tuple[Dimension, ...]:
    """A shape from the two lists that the C API gives, in which a free dimension has a negative size."""
    shape: list[Dimension] = []
    for size, name in zip(sizes, names, strict=True):
        if size >= 0:
            shape.append(int(size))
        else:
            shape.append(str(name) or None)
    return tuple(shape)

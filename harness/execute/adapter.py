"""What an adapter provides. It turns each call into its binding's public API, and never works around a fault."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, Protocol, TypeAlias

from ort_parity.core.steps import ModelSource, ProviderRoute, RegisterRoute, RunOptions, RunRoute
from ort_parity.core.values.data import Data

# One of the binding's own objects.
Handle: TypeAlias = Any


class UnsupportedError(Exception):
    """The binding has no public way to do this."""


class Versions(NamedTuple):
    ort: str
    runtime: str
    bridge: str


class Refusal(NamedTuple):
    code: str | None
    message: str


class Metadata(NamedTuple):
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
    outputs: Sequence[str] | None = None
    route: RunRoute = "usual"
    options: RunOptions | None = None
    into: Mapping[str, Handle] = field(default_factory=dict)


class Adapter(Protocol):
    # True where the runtime lives inside a Python process only because of the bridge.
    hosted: bool
    # The start of the file name of the binary that holds ONNX Runtime.
    native_library: str
    # Whether `provider_options` only repeats what the binding was given.
    echoes_options: bool
    # What PoisonMemory fills with. Chosen so that no two bindings' read as floats of like size or sign.
    poison_byte: int

    def start_environment(self) -> None:
        """Creates ONNX Runtime's environment, unless it exists."""

    def versions(self) -> Versions: ...

    def available_providers(self) -> list[str]: ...

    def explain(self, error: Exception) -> Refusal: ...

    def new_options(self) -> Handle: ...

    def register_library(self, options: Handle, path: str, route: RegisterRoute) -> Handle | None:
        """Returns a handle if the route leaves the caller one to close."""

    def set_option(self, options: Handle, key: str, value: Any) -> None: ...

    def add_config_entry(self, options: Handle, key: str, value: str) -> None: ...

    def override_dimension(self, options: Handle, name: str, size: int, by_denotation: bool) -> None: ...

    def add_initializer(self, options: Handle, name: str, value: Handle, external: bool) -> None: ...

    def new_provider_options(self, provider: str) -> Handle: ...

    def update_provider_options(self, provider_options: Handle, update: Mapping[str, str] | str) -> None: ...

    def add_provider(
        self, options: Handle, provider: str, route: ProviderRoute, provider_options: Handle | None
    ) -> None:
        """There are `provider_options` only on the `options` route."""

    def provider_options(self, provider: str, provider_options: Handle, session: Handle | None) -> dict[str, str]: ...

    def enable_profiling(self, options: Handle, prefix: str) -> None: ...

    def end_profiling(self, session: Handle) -> str:
        """Returns the profile's path."""

    def open_session(self, options: Handle, path: str, source: ModelSource) -> Handle: ...

    def signature(self, session: Handle) -> tuple[list[str], list[str]]:
        """Inputs and outputs in order, each as `name: type` in the notation of `value_types`."""

    def metadata(self, session: Handle) -> Metadata: ...

    def new_value(self, name: str, data: Data, route: RunRoute) -> Handle | None:
        """Returns None where the binding's way to pass this is to leave it out."""

    def run(self, session: Handle, call: Call) -> Handle: ...

    def read(self, result: Handle) -> Iterator[tuple[str, Data]]:
        """Each output. Its data need stay valid only until the next is taken."""

    def time_loading(self) -> float:
        """Seconds to load ONNX Runtime and create its environment. This and the next two time inside the runtime."""

    def time_session(self, options: Handle, path: str) -> float: ...

    def time_runs(self, session: Handle, call: Call, count: int) -> list[int]:
        """Nanoseconds for each run, with the release of its outputs."""

    def output_values(self, result: Handle) -> list[Handle]: ...

    def close(self, handle: Handle) -> None: ...

    def collect(self) -> None:
        """Runs the runtime's garbage collector and finalizers."""

    def exit(self) -> NoReturn:
        """Ends the process as a program in this runtime does, skipping the bridge's own teardown."""

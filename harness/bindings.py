"""The one list of bindings. Each is a package of that name, with `declaration`, `recipe` and `adapter` modules."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeAlias

from ort_parity.core.platforms import Platform
from ort_parity.errors import InputError, choices_remedy

BINDINGS = ("python", "java", "dotnet")
# The binding whose package `--native wheel` takes the native libraries from.
WHEEL_BINDING = "python"

# The ways of using ONNX Runtime that not every binding's API has.
Route: TypeAlias = Literal[
    # Registering a library so that the caller gets its handle, and must unload it.
    "library-by-handle",
    # Registering by the name of an entry point that is already loaded.
    "library-by-function",
    # Opening a model from native memory, with no copy into a byte array.
    "model-from-buffer",
    "dimension-by-denotation",
    "deterministic-compute",
    "external-initializers",
    "io-binding",
    "async-run",
    # Passing strings, sequences and maps by the binding's second way of passing values.
    "second-route-for-all-types",
    # Closing an object while the program still holds it.
    "explicit-close",
    # An object for a provider's options, which can be updated and can parse `k=v;k=v`.
    "provider-options-object",
    # Asking such an object what the provider's own parser made of the options.
    "read-back-from-options",
    # Asking a live session for its provider's options.
    "read-back-from-session",
    # Adding TensorRT with neither options nor a device id.
    "tensorrt-with-defaults",
]


@dataclass(frozen=True)
class Binding:
    """One binding's declaration. Code elsewhere asks this, and never tests a binding's name."""

    # As a sentence names it.
    title: str
    # Where it can read a provider's options back from the provider. An echo of what it was given does not count.
    reads_options_back_on: tuple[Platform, ...]
    oldest_release: tuple[int, ...] = (1, 20)
    # Options that take effect, though it leaves them out when it reads the others back.
    options_not_read_back: tuple[str, ...] = ()
    # True if its package has ONNX Runtime inside it, so that no other native build can be put under it.
    embeds_native: bool = False
    # For `repro`: each template in its package, and where that is written.
    templates: Mapping[str, str] = field(default_factory=dict)
    # For `repro`: how its API sets each session setting that takes a plain value.
    setters: Mapping[str, str] = field(default_factory=dict)
    # The ways of running, as steps spell them, in which the caller must supply a buffer for each output.
    routes_with_buffers: tuple[str, ...] = ("preallocated",)
    # It sits out a check of any other route.
    routes: tuple[Route, ...] = ()


@cache
def declaration(binding: str) -> Binding:
    """What the binding says about itself. Loads neither its runtime nor its toolchain."""
    declared: Binding = importlib.import_module(f"ort_parity.{binding}.declaration").BINDING
    return declared


def bindings_with(route: Route) -> tuple[str, ...]:
    """The bindings that have this route, in the usual order."""
    return tuple(binding for binding in BINDINGS if route in declaration(binding).routes)


def known_bindings(names: Iterable[str]) -> tuple[str, ...]:
    """The bindings that a user named, in the usual order. Raises InputError for any other name."""
    chosen = set(names)
    for name in sorted(chosen):
        if name not in BINDINGS:
            raise InputError(f"There is no binding {name!r}", choices_remedy(name, BINDINGS))
    return tuple(binding for binding in BINDINGS if binding in chosen)

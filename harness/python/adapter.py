"""Drives the onnxruntime module."""

import platform
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, assert_never

from ort_parity.core.session_options import severity_of
from ort_parity.core.status_codes import status_named
from ort_parity.core.steps import LogLevel, ModelSource, ProviderRoute, RegisterRoute, RunRoute
from ort_parity.core.values.data import Data
from ort_parity.execute.adapter import (
    BindingError,
    Call,
    Handle,
    Metadata,
    Refusal,
    UnsupportedError,
    Versions,
)
from ort_parity.host.process_state import has_usual_float_mode
from ort_parity.python.values import Input, Values, compiled_calls, describe, needs_ort_value

_OPTIMIZATION_LEVELS = {
    "disable": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
_EXECUTION_MODES = {"sequential": "ORT_SEQUENTIAL", "parallel": "ORT_PARALLEL"}
_COMPILED_MODULE = "onnxruntime_pybind11_state"
# ONNX Runtime's name for the memory of an NVIDIA GPU.
_DEVICE = "cuda"
_PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}


@dataclass
class _ProviderOptions:
    """Python has no such object: it takes a plain dict when the session opens."""

    values: dict[str, str] = field(default_factory=dict)


@dataclass
class _Result:
    names: list[str]
    values: list[Any]
    # As the session spells them: a dict of Python numbers has lost its types.
    declared: dict[str, str]


class PythonAdapter:
    """The Python binding. `Adapter` says what each method does."""

    echoes_options = False
    poison_byte = 0x4B
    native_library = _COMPILED_MODULE

    def __init__(self, ort: Any, import_seconds: float) -> None:
        self._ort = ort
        self._import_seconds = import_seconds
        self._values = Values(ort)
        # Python takes providers with the session and not with its options, so a subclass carries them there.
        self._options_class = type("SessionOptions", (ort.SessionOptions,), {"providers": ()})

    def lacks_symbol(self, name: str) -> bool:
        return False

    def has_usual_float_mode(self) -> bool:
        return has_usual_float_mode()

    def renew_thread(self) -> None:
        """It is the caller's."""

    def start_thread(self, work: Callable[[], None], stack_bytes: int) -> Callable[[], None]:
        thread = threading.Thread(target=work)
        usual = threading.stack_size(stack_bytes)
        thread.start()
        threading.stack_size(usual)
        return thread.join

    def start_environment(self) -> None:
        """Importing the module has done that."""

    def create_environment(self, log_level: LogLevel, global_threads: int) -> None:
        with compiled_calls():
            if global_threads:
                self._ort.set_global_thread_pool_sizes(global_threads, 0)
            self._ort.set_default_logger_severity(severity_of(log_level))

    def use_global_threads(self, options: Handle) -> None:
        self.set_option(options, "use_per_session_threads", False)

    def available_providers(self) -> list[str]:
        return list(self._ort.get_available_providers())

    def versions(self) -> Versions:
        return Versions(self._ort.__version__, f"Python {platform.python_version()}", "none")

    def explain(self, error: Exception) -> Refusal | None:
        kind = type(error)
        if kind.__module__.endswith(_COMPILED_MODULE):
            return Refusal(status_named(kind.__name__), str(error))
        # These come of passing the wrong kind of object, even when it is the package's code that trips over it.
        if isinstance(error, TypeError | AttributeError) and not _lacks_its_own_attribute(error):
            return None
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
        if any(module.partition(".")[0] == "onnxruntime" for module in modules):
            return Refusal(None, f"{kind.__name__}: {error}")
        return None

    def new_options(self) -> Handle:
        return self._options_class()

    def register_library(self, options: Handle, path: str, route: RegisterRoute) -> None:
        match route:
            case "path":
                with compiled_calls():
                    options.register_custom_ops_library(path)
            case "handle" | "function":
                raise UnsupportedError(f"Python cannot register a library by {route}")
            case _:
                assert_never(route)

    def set_option(self, options: Handle, key: str, value: Any) -> None:
        if key == "optimization_level":
            key = "graph_optimization_level"
            value = getattr(self._ort.GraphOptimizationLevel, _OPTIMIZATION_LEVELS[value])
        elif key == "execution_mode":
            value = getattr(self._ort.ExecutionMode, _EXECUTION_MODES[value])
        elif key == "log_id":
            key = "logid"
        elif key == "log_severity_level":
            value = severity_of(value)
        # Our subclass would take any name as a new attribute.
        if not hasattr(options, key):
            raise UnsupportedError(f"Python has no setting for {key}")
        with compiled_calls():
            setattr(options, key, value)

    def add_config_entry(self, options: Handle, key: str, value: str) -> None:
        with compiled_calls():
            options.add_session_config_entry(key, value)

    def override_dimension(self, options: Handle, name: str, size: int, by_denotation: bool) -> None:
        with compiled_calls():
            if by_denotation:
                options.add_free_dimension_override_by_denotation(name, size)
            else:
                options.add_free_dimension_override_by_name(name, size)

    def add_initializer(self, options: Handle, name: str, value: Input, external: bool) -> None:
        ort_value = value.as_ort_value()
        with compiled_calls():
            if external:
                options.add_external_initializers([name], [ort_value])
            else:
                options.add_initializer(name, ort_value)

    def new_provider_options(self, provider: str) -> Handle:
        return _ProviderOptions()

    def update_provider_options(self, provider_options: Handle, update: Mapping[str, str] | str) -> None:
        if isinstance(update, str):
            raise UnsupportedError("Python has no parser for a string of options")
        provider_options.values.update(update)

    def add_provider(
        self, options: Handle, provider: str, route: ProviderRoute, provider_options: Handle | None
    ) -> None:
        name = _PROVIDERS[provider]
        entry: str | tuple[str, Mapping[str, object]]
        match route:
            case "default":
                entry = name
            case "device-id":
                entry = (name, {"device_id": 0})
            case "options":
                assert provider_options
                entry = (name, provider_options.values)
            case _:
                assert_never(route)
        options.providers = (*options.providers, entry)

    def provider_options(self, provider: str, provider_options: Handle, session: Handle | None) -> dict[str, str]:
        if session is None:
            return {}
        return dict(session.get_provider_options().get(_PROVIDERS[provider], {}))

    def enable_profiling(self, options: Handle, prefix: str) -> None:
        options.enable_profiling = True
        options.profile_file_prefix = prefix

    def end_profiling(self, session: Handle) -> str:
        return str(session.end_profiling())

    def open_session(self, options: Handle, path: str, source: ModelSource) -> Handle:
        model: str | bytes
        match source:
            case "path":
                model = path
            case "bytes":
                model = Path(path).read_bytes()
            case "buffer":
                raise UnsupportedError("Python cannot open a model from a buffer")
            case _:
                assert_never(source)
        # Left on, the fallback would retry on the CPU and hide the error that the other bindings raise.
        session = self._ort.InferenceSession(model, options, list(options.providers) or None, enable_fallback=0)
        session.disable_fallback()
        return session

    def signature(self, session: Handle) -> tuple[list[str], list[str]]:
        return list(map(describe, session.get_inputs())), list(map(describe, session.get_outputs()))

    def metadata(self, session: Handle) -> Metadata:
        meta = session.get_modelmeta()
        with compiled_calls():
            return Metadata(
                meta.producer_name,
                meta.graph_name,
                meta.domain,
                meta.description,
                meta.graph_description,
                meta.version,
                meta.custom_metadata_map,
            )

    def new_value(self, name: str, data: Data, route: RunRoute) -> Handle:
        return self._values.new(data)

    def run(self, session: Handle, call: Call) -> Handle:
        with compiled_calls():
            declared = [(output.name, output.type) for output in session.get_outputs()]
        types = dict(declared)
        asked = None if call.outputs is None else list(call.outputs)
        # Python takes an empty list, too, to mean all of them.
        names = asked or [name for name, _ in declared]
        options = self._run_options(call)
        match call.route:
            case "usual" if not any(needs_ort_value(types.get(name, "")) for name in names):
                values = session.run(asked, _plain_feed(call), options)
            case "usual" | "second":
                values = session.run_with_ort_values(asked, _ort_value_feed(call), options)
            case "preallocated" | "io-binding":
                values = self._run_bound(session, call, names, options)
            case "device-chain":
                values = self._run_chained(session, call, names, options)
            case "async":
                values = self._run_async(session, call, asked, options)
            case _:
                assert_never(call.route)
        return _Result(names, values, types)

    def read(self, result: _Result) -> Iterator[tuple[str, Data]]:
        # With CUDA graphs, a run can return fewer values than it was asked for.
        for name, value in zip(result.names, result.values, strict=False):
            yield name, self._values.read(value, result.declared[name])

    def time_loading(self) -> float:
        return self._import_seconds

    def time_session(self, options: Handle, path: str) -> float:
        started = time.perf_counter()
        session = self.open_session(options, path, "path")
        seconds = time.perf_counter() - started
        # Closed only now, so that closing is not timed.
        del session
        return seconds

    def time_runs(self, session: Handle, call: Call, count: int) -> list[int]:
        if any(needs_ort_value(output.type) for output in session.get_outputs()):
            run, feed = session.run_with_ort_values, _ort_value_feed(call)
        else:
            run, feed = session.run, _plain_feed(call)
        times = []
        for _ in range(count):
            started = time.perf_counter_ns()
            run(None, feed)
            times.append(time.perf_counter_ns() - started)
        return times

    def output_values(self, result: _Result) -> list[Handle]:
        return result.values

    def close(self, handle: Handle) -> None:
        """Python has no close: an object goes when its last reference does."""

    def collect(self) -> None:
        """The interpreter has already run Python's own collector."""

    def exit(self) -> NoReturn:
        sys.exit(0)

    def _run_options(self, call: Call) -> Handle | None:
        if not call.options:
            return None
        options = self._ort.RunOptions()
        with compiled_calls():
            options.terminate = call.options.terminate
            options.logid = call.options.tag
            for key, value in call.options.config.items():
                options.add_run_config_entry(key, value)
        return options

    def _run_bound(self, session: Handle, call: Call, names: list[str], options: Handle | None) -> list[Any]:
        binding = session.io_binding()
        for name, value in call.inputs.items():
            binding.bind_ortvalue_input(name, value.as_ort_value())
        for name in names:
            if name in call.into:
                binding.bind_ortvalue_output(name, call.into[name].as_ort_value())
            else:
                binding.bind_output(name)
        session.run_with_iobinding(binding, options)
        # The caller's own buffer is what must hold the answer.
        bound = zip(names, binding.get_outputs(), strict=True)
        return [call.into[name].usual if name in call.into else value for name, value in bound]

    def _run_chained(self, session: Handle, call: Call, names: list[str], options: Handle | None) -> list[Any]:
        ((name, value),) = call.inputs.items()
        binding = session.io_binding()
        binding.bind_ortvalue_input(name, self._ort.OrtValue.ortvalue_from_numpy(value.usual, _DEVICE))
        binding.bind_output(names[0], _DEVICE)
        session.run_with_iobinding(binding, options)
        on_device = binding.get_outputs()[0]
        if on_device.device_name() != _DEVICE:
            raise BindingError("the output that was bound to the GPU is not there")
        return self._run_bound(session, Call({name: Input(self._ort, on_device)}), names, options)

    def _run_async(self, session: Handle, call: Call, asked: list[str] | None, options: Handle | None) -> list[Any]:
        answers: queue.SimpleQueue[tuple[list[Any], str]] = queue.SimpleQueue()
        feed = _plain_feed(call)
        session.run_async(asked, feed, lambda values, _, error: answers.put((values, error)), None, options)
        values, error = answers.get()
        if error:
            raise BindingError(error)
        return values


def _plain_feed(call: Call) -> dict[str, Any]:
    return {name: value.usual for name, value in call.inputs.items()}


def _ort_value_feed(call: Call) -> dict[str, Any]:
    return {name: value.as_ort_value() for name, value in call.inputs.items()}


def _lacks_its_own_attribute(error: Exception) -> bool:
    """Whether one of the package's objects lacks an attribute. In the package's code, that is a fault of its build."""
    return isinstance(error, AttributeError) and type(error.obj).__module__.partition(".")[0] == "onnxruntime"

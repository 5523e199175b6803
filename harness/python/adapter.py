"""Drives the onnxruntime module."""

import importlib.machinery
import importlib.util
import platform
import queue
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from ort_parity.core.status_codes import status_named
from ort_parity.core.steps import ModelSource, ProviderRoute, RegisterRoute, RunRoute
from ort_parity.core.values.data import Data
from ort_parity.execute.adapter import (
    Adapter,
    Call,
    Handle,
    Metadata,
    Refusal,
    UnsupportedError,
    Versions,
)
from ort_parity.python.values import Input, Values, describe, needs_ort_value

_OPTIMIZATION_LEVELS = {
    "disable": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
_PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}


def start(settings: Mapping[str, str]) -> Adapter:
    # Only onnxruntime comes from that folder: the rest of the environment stays as it is.
    spec = importlib.machinery.PathFinder.find_spec("onnxruntime", [settings["site"]])
    assert spec and spec.loader
    sys.modules["onnxruntime"] = importlib.util.module_from_spec(spec)
    started = time.perf_counter()
    spec.loader.exec_module(sys.modules["onnxruntime"])
    return PythonBinding(sys.modules["onnxruntime"], time.perf_counter() - started)


@dataclass
class _ProviderOptions:
    values: dict[str, str] = field(default_factory=dict)


@dataclass
class _Result:
    names: list[str]
    values: list[Any]
    # As the session spells them: a dict of Python numbers has lost its types.
    declared: dict[str, str]


class PythonBinding:
    hosted = False
    echoes_options = False
    poison_byte = 0x4B
    native_library = "onnxruntime_pybind11_state"

    def __init__(self, ort: Any, import_seconds: float) -> None:
        self._ort = ort
        self._import_seconds = import_seconds
        self._values = Values(ort)
        # Python takes providers with the session and not with its options, so a subclass carries them there.
        self._options_class = type("SessionOptions", (ort.SessionOptions,), {"providers": ()})

    def start_environment(self) -> None:
        """Importing the module has done that."""

    def available_providers(self) -> list[str]:
        return list(self._ort.get_available_providers())

    def versions(self) -> Versions:
        return Versions(self._ort.__version__, f"Python {platform.python_version()}", "none")

    def explain(self, error: Exception) -> Refusal:
        kind = type(error)
        if kind.__module__.endswith("onnxruntime_pybind11_state"):
            return Refusal(status_named(kind.__name__), str(error))
        return Refusal(None, f"{kind.__name__}: {error}")

    def new_options(self) -> Handle:
        return self._options_class()

    def register_library(self, options: Handle, path: str, route: RegisterRoute) -> None:
        if route != "path":
            raise UnsupportedError(f"Python cannot register a library by {route}")
        options.register_custom_ops_library(path)

    def set_option(self, options: Handle, key: str, value: Any) -> None:
        if key == "optimization_level":
            options.graph_optimization_level = getattr(self._ort.GraphOptimizationLevel, _OPTIMIZATION_LEVELS[value])
        elif key == "execution_mode":
            options.execution_mode = getattr(self._ort.ExecutionMode, f"ORT_{value.upper()}")
        else:
            setattr(options, "logid" if key == "log_id" else key, value)

    def add_config_entry(self, options: Handle, key: str, value: str) -> None:
        options.add_session_config_entry(key, value)

    def override_dimension(self, options: Handle, name: str, size: int, by_denotation: bool) -> None:
        if by_denotation:
            options.add_free_dimension_override_by_denotation(name, size)
        else:
            options.add_free_dimension_override_by_name(name, size)

    def add_initializer(self, options: Handle, name: str, value: Handle, external: bool) -> None:
        if external:
            options.add_external_initializers([name], [value.as_ort_value()])
        else:
            options.add_initializer(name, value.as_ort_value())

    def new_provider_options(self, provider: str) -> Handle:
        return _ProviderOptions()

    def update_provider_options(self, provider_options: Handle, update: Mapping[str, str] | str) -> None:
        if isinstance(update, str):
            raise UnsupportedError("Python has no parser for a string of options")
        provider_options.values.update(update)

    def add_provider(
        self, options: Handle, provider: str, route: ProviderRoute, provider_options: Handle | None
    ) -> None:
        values = provider_options.values if provider_options else {"device_id": 0}
        options.providers += (_PROVIDERS[provider] if route == "default" else (_PROVIDERS[provider], values),)

    def provider_options(self, provider: str, provider_options: Handle, session: Handle | None) -> dict[str, str]:
        return dict(session.get_provider_options().get(_PROVIDERS[provider], {})) if session else {}

    def enable_profiling(self, options: Handle, prefix: str) -> None:
        options.enable_profiling, options.profile_file_prefix = True, prefix

    def end_profiling(self, session: Handle) -> str:
        return str(session.end_profiling())

    def open_session(self, options: Handle, path: str, source: ModelSource) -> Handle:
        if source == "buffer":
            raise UnsupportedError("Python cannot open a model from a buffer")
        model = path if source == "path" else Path(path).read_bytes()
        # Left on, the fallback would retry on the CPU and hide the error that the other bindings raise.
        session = self._ort.InferenceSession(model, options, list(options.providers) or None, enable_fallback=0)
        session.disable_fallback()
        return session

    def signature(self, session: Handle) -> tuple[list[str], list[str]]:
        return list(map(describe, session.get_inputs())), list(map(describe, session.get_outputs()))

    def metadata(self, session: Handle) -> Metadata:
        meta = session.get_modelmeta()
        texts = (meta.producer_name, meta.graph_name, meta.domain, meta.description, meta.graph_description)
        return Metadata(*texts, meta.version, meta.custom_metadata_map)

    def new_value(self, name: str, data: Data, route: RunRoute) -> Handle:
        return self._values.new(data)

    def run(self, session: Handle, call: Call) -> Handle:
        declared = {output.name: output.type for output in session.get_outputs()}
        asked = None if call.outputs is None else list(call.outputs)
        names = asked or [output.name for output in session.get_outputs()]
        options = self._run_options(call)
        if call.route in ("preallocated", "io-binding"):
            values = self._run_bound(session, call, names, options)
        elif call.route == "device-chain":
            values = self._run_chained(session, call, names, options)
        elif call.route == "async":
            values = self._run_async(session, call, asked, options)
        elif call.route == "second" or any(needs_ort_value(declared.get(name, "")) for name in names):
            feed = {name: value.as_ort_value() for name, value in call.inputs.items()}
            values = session.run_with_ort_values(asked, feed, options)
        else:
            values = session.run(asked, {name: value.usual for name, value in call.inputs.items()}, options)
        return _Result(names, values, declared)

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
        del session
        return seconds

    def time_runs(self, session: Handle, call: Call, count: int) -> list[int]:
        wrapped = any(needs_ort_value(output.type) for output in session.get_outputs())
        run = session.run_with_ort_values if wrapped else session.run
        feed = {name: value.as_ort_value() if wrapped else value.usual for name, value in call.inputs.items()}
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
        options.terminate, options.logid = call.options.terminate, call.options.tag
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
        binding.bind_ortvalue_input(name, self._ort.OrtValue.ortvalue_from_numpy(value.usual, "cuda"))
        binding.bind_output(names[0], "cuda")
        session.run_with_iobinding(binding, options)
        on_device = binding.get_outputs()[0]
        if on_device.device_name() != "cuda":
            raise RuntimeError("the output that was bound to the GPU is not there")
        return self._run_bound(session, Call({name: Input(self._ort, on_device)}), names, options)

    def _run_async(self, session: Handle, call: Call, asked: list[str] | None, options: Handle | None) -> list[Any]:
        answers: queue.SimpleQueue[tuple[list[Any], str]] = queue.SimpleQueue()
        feed = {name: value.usual for name, value in call.inputs.items()}
        session.run_async(asked, feed, lambda values, _, error: answers.put((values, error)), None, options)
        values, error = answers.get()
        if error:
            raise RuntimeError(error)
        return values

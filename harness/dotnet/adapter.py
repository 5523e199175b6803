"""Drives Microsoft.ML.OnnxRuntime in a CLR started by pythonnet."""

import importlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import CDLL
from dataclasses import dataclass
from typing import Any, NoReturn, assert_never

from ort_parity.core.option_text import parse_options
from ort_parity.core.status_codes import status_named
from ort_parity.core.steps import LogLevel, ModelSource, ProviderRoute, RegisterRoute, RunRoute
from ort_parity.core.values.data import Data
from ort_parity.dotnet.declaration import BINDING
from ort_parity.dotnet.values import Namespaces, Values, describe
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

_OPTIMIZATION_LEVELS = {
    "disable": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
_EXECUTION_MODES = {"sequential": "ORT_SEQUENTIAL", "parallel": "ORT_PARALLEL"}
# By provider: the class of its options, and the method of SessionOptions that adds it.
_OPTIONS_CLASSES = {"cuda": "OrtCUDAProviderOptions", "tensorrt": "OrtTensorRTProviderOptions"}
_ADDING_METHODS = {"cuda": "AppendExecutionProvider_CUDA", "tensorrt": "AppendExecutionProvider_Tensorrt"}
NAMESPACE = "Microsoft.ML.OnnxRuntime"
# The binding's exception has no property for its status.
_STATUS_TAG = re.compile(r"\[ErrorCode:(\w+)\]")


def _timing() -> Any:
    return importlib.import_module("OrtParity").Timing


@dataclass
class _Result:
    names: list[str]
    values: Any
    # False where the values are the caller's own, and are disposed with the inputs.
    owned: bool = True

    def Dispose(self) -> None:
        if self.owned:
            self.values.Dispose()


@dataclass
class _LibraryHandle:
    pointer: Any

    def Dispose(self) -> None:
        importlib.import_module("System.Runtime.InteropServices").NativeLibrary.Free(self.pointer)


class DotnetAdapter:
    """The .NET binding. `Adapter` says what each method does."""

    echoes_options = False
    poison_byte = 0x3D
    native_library = "libonnxruntime.so"

    def __init__(self, namespaces: Namespaces, bridge_version: str, libraries: Sequence[CDLL]) -> None:
        """`libraries` are those whose symbols a plain program offers to an op library."""
        self._libraries = libraries
        self._system = namespaces.system
        self._collections = namespaces.collections
        self._ort = namespaces.ort
        self._bridge = namespaces.bridge
        self._bridge_version = bridge_version
        self._env: Any = None
        self._values = Values(namespaces)

    def lacks_symbol(self, name: str) -> bool:
        return not any(hasattr(library, name) for library in self._libraries)

    def has_usual_float_mode(self) -> bool:
        return has_usual_float_mode()

    def renew_thread(self) -> None:
        """It is the caller's."""

    def start_thread(self, work: Callable[[], None], stack_bytes: int) -> Callable[[], None]:
        threading = importlib.import_module("System.Threading")
        thread = threading.Thread(threading.ThreadStart(work), stack_bytes)
        thread.Start()
        return lambda: thread.Join()

    def start_environment(self) -> None:
        try:
            self._env = self._env or self._ort.OrtEnv.Instance()
        except self._system.TypeInitializationException as error:
            # Its own message says only that a type failed. The innermost says which library is missing.
            raise BindingError(_refusal(error).message) from error

    def create_environment(self, log_level: LogLevel, global_threads: int) -> None:
        self._env = self._bridge.CreateEnvironment(self._logging_level(log_level), global_threads)

    def use_global_threads(self, options: Handle) -> None:
        options.DisablePerSessionThreads()

    def available_providers(self) -> list[str]:
        return list(self._env.GetAvailableProviders())

    def versions(self) -> Versions:
        runtime = f".NET {self._system.Environment.Version}"
        return Versions(self._env.GetVersionString(), runtime, f"pythonnet {self._bridge_version}")

    def explain(self, error: Exception) -> Refusal | None:
        if isinstance(error, self._system.Exception) and _passed_through_binding(error):
            return _refusal(error)
        return None

    def new_options(self) -> Handle:
        return self._ort.SessionOptions()

    def register_library(self, options: Handle, path: str, route: RegisterRoute) -> Handle | None:
        match route:
            case "path":
                options.RegisterCustomOpLibrary(path)
                return None
            case "handle":
                return _LibraryHandle(options.RegisterCustomOpLibraryV2(path))
            case "function":
                raise UnsupportedError(".NET cannot register ops by a function's name")
            case _:
                assert_never(route)

    def set_option(self, options: Handle, key: str, value: Any) -> None:
        if key == "optimization_level":
            options.GraphOptimizationLevel = getattr(self._ort.GraphOptimizationLevel, _OPTIMIZATION_LEVELS[value])
        elif key == "execution_mode":
            options.ExecutionMode = getattr(self._ort.ExecutionMode, _EXECUTION_MODES[value])
        elif key == "log_severity_level":
            options.LogSeverityLevel = self._logging_level(value)
        elif key in BINDING.setters:
            setattr(options, BINDING.setters[key], value)
        else:
            raise UnsupportedError(f".NET has no setting for {key}")

    def add_config_entry(self, options: Handle, key: str, value: str) -> None:
        options.AddSessionConfigEntry(key, value)

    def override_dimension(self, options: Handle, name: str, size: int, by_denotation: bool) -> None:
        if by_denotation:
            options.AddFreeDimensionOverride(name, size)
        else:
            options.AddFreeDimensionOverrideByName(name, size)

    def add_initializer(self, options: Handle, name: str, value: Handle, external: bool) -> None:
        if external:
            raise UnsupportedError(".NET cannot supply external initializers")
        options.AddInitializer(name, value)

    def new_provider_options(self, provider: str) -> Handle:
        return getattr(self._ort, _OPTIONS_CLASSES[provider])()

    def update_provider_options(self, provider_options: Handle, update: Mapping[str, str] | str) -> None:
        entries = self._collections.Dictionary[str, str]()
        if isinstance(update, str):
            self._ort.ProviderOptionsValueHelper.StringToDict(update, entries)
        else:
            for key, value in update.items():
                entries[key] = value
        provider_options.UpdateOptions(entries)

    def add_provider(
        self, options: Handle, provider: str, route: ProviderRoute, provider_options: Handle | None
    ) -> None:
        add = getattr(options, _ADDING_METHODS[provider])
        match route:
            case "default":
                add()
            case "device-id":
                add(0)
            case "options":
                add(provider_options)
            case _:
                assert_never(route)

    def provider_options(self, provider: str, provider_options: Handle, session: Handle | None) -> dict[str, str]:
        return parse_options(provider_options.GetOptions())

    def enable_profiling(self, options: Handle, prefix: str) -> None:
        # In this order: a prefix set afterwards is ignored.
        options.ProfileOutputPathPrefix = prefix
        options.EnableProfiling = True

    def end_profiling(self, session: Handle) -> str:
        return str(session.EndProfiling())

    def open_session(self, options: Handle, path: str, source: ModelSource) -> Handle:
        match source:
            case "path":
                model = path
            case "bytes":
                model = importlib.import_module("System.IO").File.ReadAllBytes(path)
            case "buffer":
                raise UnsupportedError(".NET cannot open a model from a buffer")
            case _:
                assert_never(source)
        return self._ort.InferenceSession(model, options)

    def signature(self, session: Handle) -> tuple[list[str], list[str]]:
        return (
            [describe(name, session.InputMetadata[name]) for name in session.InputNames],
            [describe(name, session.OutputMetadata[name]) for name in session.OutputNames],
        )

    def metadata(self, session: Handle) -> Metadata:
        meta = session.ModelMetadata
        return Metadata(
            meta.ProducerName,
            meta.GraphName,
            meta.Domain,
            meta.Description,
            meta.GraphDescription,
            meta.Version,
            {entry.Key: entry.Value for entry in meta.CustomMetadataMap},
        )

    def new_value(self, name: str, data: Data, route: RunRoute) -> Handle | None:
        return self._values.new_named(name, data) if route == "second" else self._values.new(data)

    def run(self, session: Handle, call: Call) -> Handle:
        names = list(session.OutputNames if call.outputs is None else call.outputs)
        options = self._run_options(call)
        try:
            return self._run(session, call, names, options)
        finally:
            options.Dispose()

    def read(self, result: _Result) -> Iterator[tuple[str, Data]]:
        # With CUDA graphs, a run can return fewer values than it was asked for.
        for name, value in zip(result.names, result.values, strict=False):
            if isinstance(value, self._ort.OrtValue):
                yield name, self._values.read(value)
            else:
                yield value.Name, self._values.read_named(value)

    def time_loading(self) -> float:
        return float(_timing().Loading())

    def time_session(self, options: Handle, path: str) -> float:
        return float(_timing().Session(path, options))

    def time_runs(self, session: Handle, call: Call, count: int) -> list[int]:
        return list(_timing().Runs(session, *self._feed(call), count))

    def output_values(self, result: _Result) -> list[Handle]:
        return list(result.values)

    def close(self, handle: Handle) -> None:
        # A NamedOnnxValue input holds only managed memory, and has nothing to dispose.
        if hasattr(handle, "Dispose"):
            handle.Dispose()

    def collect(self) -> None:
        self._system.GC.Collect()
        self._system.GC.WaitForPendingFinalizers()

    def exit(self) -> NoReturn:
        self._bridge.Exit(importlib.import_module("Python.Runtime").PythonEngine)
        raise AssertionError("Environment.Exit returned")

    def _logging_level(self, level: str) -> Handle:
        return getattr(self._ort.OrtLoggingLevel, f"ORT_LOGGING_LEVEL_{level.upper()}")

    def _run(self, session: Handle, call: Call, names: list[str], options: Handle) -> _Result:
        array = self._system.Array
        output_names = array[str](names)
        match call.route:
            case "usual":
                return _Result(names, session.Run(options, *self._feed(call), output_names))
            case "second":
                named_values = array[self._ort.NamedOnnxValue](list(call.inputs.values()))
                return _Result(names, session.Run(named_values, output_names, options))
            case "preallocated" | "async":
                feed = self._feed(call)
                buffers = array[self._ort.OrtValue]([call.into[name] for name in names])
                if call.route == "async":
                    session.RunAsync(options, *feed, output_names, buffers).Wait()
                else:
                    session.Run(options, *feed, output_names, buffers)
                return _Result(names, buffers, owned=False)
            case "io-binding":
                return self._run_bound(session, call, names, options)
            case "device-chain":
                return self._run_chained(session, call, names, options)
            case _:
                assert_never(call.route)

    def _feed(self, call: Call) -> tuple[Handle, Handle]:
        array = self._system.Array
        return array[str](list(call.inputs)), array[self._ort.OrtValue](list(call.inputs.values()))

    def _run_chained(self, session: Handle, call: Call, names: list[str], options: Handle) -> _Result:
        gpu = self._ort.OrtMemoryInfo(
            "Cuda", self._ort.OrtAllocatorType.DeviceAllocator, 0, self._ort.OrtMemType.Default
        )
        first = self._run_bound(session, call, names[:1], options, gpu)
        try:
            on_device = first.values[0]
            if on_device.GetTensorMemoryInfo().Name != "Cuda":
                raise BindingError("the output that was bound to the GPU is not there")
            return self._run_bound(session, Call(dict.fromkeys(call.inputs, on_device)), names, options)
        finally:
            first.Dispose()
            gpu.Dispose()

    def _run_bound(
        self, session: Handle, call: Call, names: list[str], options: Handle, where: Handle = None
    ) -> _Result:
        binding = session.CreateIoBinding()
        try:
            for name, value in call.inputs.items():
                binding.BindInput(name, value)
            for name in names:
                binding.BindOutputToDevice(name, where or self._ort.OrtMemoryInfo.DefaultInstance)
            return _Result(names, session.RunWithBoundResults(options, binding))
        finally:
            binding.Dispose()

    def _run_options(self, call: Call) -> Handle:
        options = self._ort.RunOptions()
        if call.options:
            options.Terminate = call.options.terminate
            options.LogId = call.options.tag
            for key, value in call.options.config.items():
                options.AddRunConfigEntry(key, value)
        return options


def _passed_through_binding(thrown: Any) -> bool:
    """Whether a .NET exception, or one inside it, is of the binding's own class or has its code in its stack trace."""
    while thrown is not None:
        # An async run's exception is handed over and never thrown, so it has no stack trace.
        if thrown.GetType().Namespace == NAMESPACE or f" {NAMESPACE}." in (thrown.StackTrace or ""):
            return True
        thrown = thrown.InnerException
    return False


def _refusal(thrown: Any) -> Refusal:
    innermost = thrown.GetBaseException()
    tag = _STATUS_TAG.match(innermost.Message)
    if tag:
        return Refusal(status_named(tag[1]), innermost.Message)
    return Refusal(None, f"{innermost.GetType().Name}: {innermost.Message}")

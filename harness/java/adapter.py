"""Drives ai.onnxruntime in a JVM started by JPype."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import CDLL
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, assert_never

import jpype

from ort_parity.core.option_text import parse_options
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.status_codes import status_named
from ort_parity.core.steps import LogLevel, ModelSource, ProviderRoute, RegisterRoute, RunRoute
from ort_parity.core.values.data import Data
from ort_parity.execute.adapter import (
    Call,
    Handle,
    Metadata,
    Refusal,
    UnsupportedError,
    Versions,
)
from ort_parity.host.plain_program import load_globally
from ort_parity.java.declaration import BINDING
from ort_parity.java.values import Values, describe, direct_buffer, java

_OPTIMIZATION_LEVELS = {"disable": "NO_OPT", "basic": "BASIC_OPT", "extended": "EXTENDED_OPT", "all": "ALL_OPT"}
# By provider: the class of its options, and the method of SessionOptions that adds it.
_OPTIONS_CLASSES = {"cuda": "OrtCUDAProviderOptions", "tensorrt": "OrtTensorRTProviderOptions"}
_ADDING_METHODS = {"cuda": "addCUDA", "tensorrt": "addTensorrt"}
_METHODS_THAT_NEED_AN_ARGUMENT = ("addTensorrt",)


@dataclass
class _Result:
    result: Any
    # Whether to read it by getValue(), and not by its buffers.
    as_arrays: bool


class JavaAdapter:
    """The Java binding. `Adapter` says what each method does."""

    native_library = "libonnxruntime.so"
    echoes_options = True
    poison_byte = 0xC2

    def __init__(self, libraries: Sequence[CDLL]) -> None:
        """`libraries` are those whose symbols a plain program offers to an op library."""
        self._libraries = libraries
        self._env: Any = None
        # For each of Python's threads, the Java thread that makes its calls.
        self._threads = threading.local()
        self._threads.plain = java("ortparity.PlainThread")("main", 0)

    def lacks_symbol(self, name: str) -> bool:
        return not any(hasattr(library, name) for library in self._libraries)

    def has_usual_float_mode(self) -> bool:
        return bool(self._call(java("ortparity.Bridge"), "hasUsualFloatMode"))

    def renew_thread(self) -> None:
        self._threads.plain.interrupt()
        self._threads.plain = java("ortparity.PlainThread")("main", 0)

    def start_thread(self, work: Callable[[], None], stack_bytes: int) -> Callable[[], None]:
        plain = java("ortparity.PlainThread")("worker", stack_bytes)

        def work_through_plain_thread() -> None:
            self._threads.plain = plain
            work()
            plain.interrupt()

        thread = threading.Thread(target=work_through_plain_thread)
        thread.start()
        return thread.join

    def start_environment(self) -> None:
        if self._env is None:
            self._make_environment()

    def create_environment(self, log_level: LogLevel, global_threads: int) -> None:
        arguments = [_logging_level(log_level), "ort-parity"]
        if global_threads:
            pool = java("ai.onnxruntime.OrtEnvironment$ThreadingOptions")()
            pool.setGlobalIntraOpNumThreads(global_threads)
            arguments.append(pool)
        self._make_environment(*arguments)

    def use_global_threads(self, options: Handle) -> None:
        options.disablePerSessionThreads()

    def available_providers(self) -> list[str]:
        return [str(provider.getName()) for provider in self._env.getAvailableProviders()]

    def versions(self) -> Versions:
        runtime = java("java.lang.System").getProperty("java.version")
        return Versions(str(self._env.getVersion()), f"Java {runtime}", f"JPype {jpype.__version__}")

    def explain(self, error: Exception) -> Refusal | None:
        thrown: Any = error
        if isinstance(error, java("ai.onnxruntime.OrtException")):
            name = str(thrown.getCode().name()).removeprefix("ORT_")
            # JAVA_UNKNOWN marks the checks that the binding makes itself, which have no status.
            code = None if name == "JAVA_UNKNOWN" else status_named(name)
            return Refusal(code, str(thrown.getMessage()))
        if isinstance(error, jpype.JException) and _passed_through_binding(thrown):
            return Refusal(None, str(error))
        return None

    def new_options(self) -> Handle:
        return java("ai.onnxruntime.OrtSession$SessionOptions")()

    def register_library(self, options: Handle, path: str, route: RegisterRoute) -> None:
        match route:
            case "path":
                self._call(options, "registerCustomOpLibrary", path)
            case "function":
                load_globally(path)
                self._call(options, "registerCustomOpsUsingFunction", "RegisterCustomOps")
            case "handle":
                raise UnsupportedError("Java does not hand out a library's handle")
            case _:
                assert_never(route)

    def set_option(self, options: Handle, key: str, value: Any) -> None:
        nested = "ai.onnxruntime.OrtSession$SessionOptions$"
        if key == "optimization_level":
            options.setOptimizationLevel(java(f"{nested}OptLevel").valueOf(_OPTIMIZATION_LEVELS[value]))
        elif key == "execution_mode":
            options.setExecutionMode(java(f"{nested}ExecutionMode").valueOf(value.upper()))
        elif key == "log_severity_level":
            options.setSessionLogLevel(_logging_level(value))
        else:
            self._call(options, BINDING.setters[key], jpype.JInt(value) if SETTINGS[key].type is int else value)

    def add_config_entry(self, options: Handle, key: str, value: str) -> None:
        options.addConfigEntry(key, value)

    def override_dimension(self, options: Handle, name: str, size: int, by_denotation: bool) -> None:
        if by_denotation:
            raise UnsupportedError("Java cannot override a dimension by denotation")
        options.setSymbolicDimensionValue(name, size)

    def add_initializer(self, options: Handle, name: str, value: Handle, external: bool) -> None:
        if external:
            options.addExternalInitializers(_linked_map({name: value}))
        else:
            options.addInitializer(name, value)

    def new_provider_options(self, provider: str) -> Handle:
        return java(f"ai.onnxruntime.providers.{_OPTIONS_CLASSES[provider]}")()

    def update_provider_options(self, provider_options: Handle, update: Mapping[str, str] | str) -> None:
        if isinstance(update, str):
            provider_options.parseOptionsString(update)
        else:
            for key, value in update.items():
                provider_options.add(key, value)

    def add_provider(
        self, options: Handle, provider: str, route: ProviderRoute, provider_options: Handle | None
    ) -> None:
        add = _ADDING_METHODS[provider]
        match route:
            case "default":
                if add in _METHODS_THAT_NEED_AN_ARGUMENT:
                    raise UnsupportedError(f"Java's {add} needs an argument")
                self._call(options, add)
            case "device-id":
                self._call(options, add, jpype.JInt(0))
            case "options":
                self._call(options, add, provider_options)
            case _:
                assert_never(route)

    def provider_options(self, provider: str, provider_options: Handle, session: Handle | None) -> dict[str, str]:
        return parse_options(str(provider_options.getOptionsString()))

    def enable_profiling(self, options: Handle, prefix: str) -> None:
        options.enableProfiling(prefix)

    def end_profiling(self, session: Handle) -> str:
        return str(session.endProfiling())

    def open_session(self, options: Handle, path: str, source: ModelSource) -> Handle:
        match source:
            case "path":
                model = path
            case "bytes":
                model = jpype.JArray(jpype.JByte)(bytearray(Path(path).read_bytes()))
            case "buffer":
                model = direct_buffer(memoryview(bytearray(Path(path).read_bytes())))
            case _:
                assert_never(source)
        return self._call(self._env, "createSession", model, options)

    def signature(self, session: Handle) -> tuple[list[str], list[str]]:
        inputs, outputs = session.getInputInfo().values(), session.getOutputInfo().values()
        return list(map(describe, inputs)), list(map(describe, outputs))

    def metadata(self, session: Handle) -> Metadata:
        meta = session.getMetadata()
        return Metadata(
            str(meta.getProducerName()),
            str(meta.getGraphName()),
            str(meta.getDomain()),
            str(meta.getDescription()),
            str(meta.getGraphDescription()),
            int(meta.getVersion()),
            {str(key): str(value) for key, value in meta.getCustomMetadata().items()},
        )

    def new_value(self, name: str, data: Data, route: RunRoute) -> Handle | None:
        return self._values.new(data, as_arrays=route == "second")

    def run(self, session: Handle, call: Call) -> Handle:
        match call.route:
            case "usual" | "second" | "preallocated":
                pass
            case "io-binding" | "device-chain" | "async":
                raise UnsupportedError(f"Java has no {call.route} route")
            case _:
                assert_never(call.route)
        outputs = _outputs_to_allocate(session, call)
        options = self._run_options(call)
        try:
            # Only where there are any, since older releases have no such parameter.
            buffers = [_linked_map(call.into)] if call.into else []
            run_options = [] if options is None else [options]
            result = self._call(session, "run", _linked_map(call.inputs), outputs, *buffers, *run_options)
            return _Result(result, as_arrays=call.route == "second")
        finally:
            if options is not None:
                options.close()

    def read(self, result: _Result) -> Iterator[tuple[str, Data]]:
        entries = result.result.iterator()
        while entries.hasNext():
            entry = entries.next()
            yield str(entry.getKey()), self._values.read(entry.getValue(), as_arrays=result.as_arrays)

    def time_loading(self) -> float:
        return float(self._call(java("ortparity.Timing"), "loading"))

    def time_session(self, options: Handle, path: str) -> float:
        return float(self._call(java("ortparity.Timing"), "session", path, options))

    def time_runs(self, session: Handle, call: Call, count: int) -> list[int]:
        nanoseconds = self._call(java("ortparity.Timing"), "runs", session, _linked_map(call.inputs), jpype.JInt(count))
        # In one copy, where JPype would cross into the JVM for each element.
        return memoryview(bytes(memoryview(nanoseconds))).cast("q").tolist()

    def output_values(self, result: _Result) -> list[Handle]:
        return [entry.getValue() for entry in result.result]

    def close(self, handle: Handle) -> None:
        self._call(handle.result if isinstance(handle, _Result) else handle, "close")

    def collect(self) -> None:
        java("java.lang.System").gc()
        java("java.lang.System").runFinalization()

    def exit(self) -> NoReturn:
        java("java.lang.System").exit(0)
        raise AssertionError("System.exit returned")

    def _call(self, target: Handle, method: str, *arguments: object) -> Handle:
        """Makes a call on a plain thread. Any call that can run an op's or a provider's code must go this way."""
        try:
            return self._threads.plain.call(target, method, java("java.lang.Object")[:](arguments))
        except java("java.lang.NoSuchMethodException") as missing:
            raise UnsupportedError(f"this release of the Java binding has no {missing.getMessage()}") from None

    def _make_environment(self, *arguments: object) -> None:
        self._env = self._call(java("ai.onnxruntime.OrtEnvironment"), "getEnvironment", *arguments)
        self._values = Values(self._env)

    def _run_options(self, call: Call) -> Handle | None:
        if not call.options:
            return None
        options = java("ai.onnxruntime.OrtSession$RunOptions")()
        options.setTerminate(call.options.terminate)
        options.setRunTag(call.options.tag)
        for key, value in call.options.config.items():
            options.addRunConfigEntry(key, value)
        return options


def _logging_level(level: str) -> Handle:
    return java("ai.onnxruntime.OrtLoggingLevel").valueOf(f"ORT_LOGGING_LEVEL_{level.upper()}")


def _passed_through_binding(thrown: Any) -> bool:
    """Whether the binding's code is in the stack trace of a Java exception, or of one that caused it."""
    while thrown is not None:
        if any(str(frame.getClassName()).startswith("ai.onnxruntime.") for frame in thrown.getStackTrace()):
            return True
        thrown = thrown.getCause()
    return False


def _outputs_to_allocate(session: Handle, call: Call) -> Handle:
    """The set of outputs to ask for. Java takes those that have a buffer of the caller's apart."""
    if call.outputs is None and not call.into:
        return session.getOutputNames()
    asked = session.getOutputNames() if call.outputs is None else call.outputs
    outputs = java("java.util.LinkedHashSet")()
    for name in asked:
        if str(name) not in call.into:
            outputs.add(name)
    return outputs


def _linked_map(items: Mapping[str, Handle]) -> Handle:
    linked = java("java.util.LinkedHashMap")()
    for name, value in items.items():
        linked.put(name, value)
    return linked

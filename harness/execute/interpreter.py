"""Walks one check's steps through a binding."""

import ctypes
import gc
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from pathlib import Path

from msgspec.structs import replace

from ort_parity.core import steps
from ort_parity.core.observation import Costs, Observation, PlacedNode
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.data import Data, Fact
from ort_parity.core.values.tensor_store import TensorStore, Value
from ort_parity.errors import ParityError, writing
from ort_parity.execute.adapter import Adapter, Call, Handle, Refusal, UnsupportedError
from ort_parity.execute.open_objects import OpenObjects
from ort_parity.execute.profiles import take_profile
from ort_parity.execute.protocol import Request, StagedStep
from ort_parity.execute.provider_steps import ProviderSteps

_MESSAGE_LIMIT = 4000
_LIBC = ctypes.CDLL(None)
_M_PERTURB = -6


class _NeedsPythonError(Exception):
    """The library loaded here only because a bridge keeps Python in the process."""


class _DoesNotApplyError(Exception):
    pass


class Interpreter:
    def __init__(
        self, binding: Adapter, request: Request[Sequence[StagedStep]], enter: Callable[[steps.Stage], None]
    ) -> None:
        self._binding = binding
        self._request = request
        self._enter = enter
        self._stage: steps.Stage = "open"
        self._store = TensorStore(Path(request.folder))
        self._values: dict[str, Value] = {}
        self._held = OpenObjects(binding)
        self._providers = ProviderSteps(binding, self._held, self._scratch)
        self._session_index: dict[str, int] = {}
        # Bindings borrow these bytes and do not copy them.
        self._input_memory: list[Data] = []
        self._initializer_memory: list[Data] = []
        self._scratch_folder: Path | None = None
        self._placement: tuple[PlacedNode, ...] | None = None
        self._read_back: dict[str, str] = {}
        self._nodes: tuple[PlacedNode, ...] | None = None
        self._load_seconds = 0.0
        self._costs: Costs | None = None
        self.exiting = False

    def observe(self) -> Observation:
        failed = self._guarded(self._walk)
        if not self.exiting:
            failed_closing = self._guarded(self._close_all)
            failed = failed or failed_closing
        return replace(
            failed or Observation("ok", self._values),
            placement=self._placement,
            read_back=self._read_back,
            costs=self._costs,
        )

    def _guarded(self, action: Callable[[], None]) -> Observation | None:
        try:
            action()
        except ParityError:
            raise
        except _DoesNotApplyError as error:
            return Observation("not-run", message=str(error))
        except UnsupportedError as error:
            return Observation("unsupported", self._values, self._stage, message=_storable(str(error)))
        except Exception as error:
            code, message = self._explain(error)
            return Observation("error", self._values, self._stage, code, _storable(message))
        return None

    def _explain(self, error: Exception) -> Refusal:
        return Refusal("FAIL", str(error)) if isinstance(error, _NeedsPythonError) else self._binding.explain(error)

    def _begin(self, stage: steps.Stage) -> None:
        self._stage = stage
        self._enter(stage)

    def _walk(self) -> None:
        if not isinstance(self._request.steps[0], steps.WithoutEnvironment):
            self._binding.start_environment()
        for step in self._request.steps:
            self._perform(step)

    def _perform(self, step: StagedStep) -> None:
        self._begin(step.stage)
        binding = self._binding
        match step:
            case steps.NewOptions():
                self._held["options"].append(binding.new_options())
            case steps.RegisterLibrary():
                self._register(step)
            case steps.SetOption(key, value) if key in SETTINGS:
                binding.set_option(self._held.options(), key, value)
            case steps.SetOption(key, value):
                binding.add_config_entry(self._held.options(), key, str(value))
            case steps.OverrideDimension(name, size, by_denotation):
                binding.override_dimension(self._held.options(), name, size, by_denotation)
            case steps.AddInitializer(name, value, external):
                self._initializer_memory.append(self._store.get(value))
                self._held["kept"].append(binding.new_value(name, self._initializer_memory[-1], "usual"))
                binding.add_initializer(self._held.options(), name, self._held["kept"][-1], external)
            case steps.RequireCpuPackage() if self._providers.available() != ["cpu"]:
                raise _DoesNotApplyError("it needs a package with no GPU provider")
            case steps.AddProvider():
                self._providers.add(step)
            case steps.TryProvider(name, adding, model):
                self._values[name] = Fact(self._providers.attempt(adding, self._path(model)))
            case steps.ReadOptions(provider, aside=True):
                self._read_back |= {f"{provider}:{key}": text for key, text in self._providers.read(step).items()}
            case steps.ReadOptions():
                self._values |= {key: Fact(text) for key, text in self._providers.read(step).items()}
            case steps.PoisonMemory():
                _fill_new_memory(binding.poison_byte)
            case steps.EnableProfiling():
                binding.enable_profiling(self._held.options(), str(self._scratch() / "profile"))
            case steps.OpenSession(model, source, name):
                self._session_index[name] = len(self._held["session"])
                self._held["session"].append(binding.open_session(self._held.options(), self._path(model), source))
            case steps.Describe(what):
                self._describe(what)
            case steps.Run():
                self._run(step)
            case steps.RunInThreads():
                self._run_in_threads(step)
            case steps.TimeLoading():
                self._load_seconds = binding.time_loading()
                binding.start_environment()
            case steps.Benchmark(model, inputs, seconds):
                from ort_parity.execute.measuring import measure

                session, call = self._held["session"][-1], Call(self._feed(inputs, "usual"))
                self._costs = measure(
                    binding, self._held.options(), self._path(model), session, call, seconds, self._load_seconds
                )
            case steps.Read():
                self._values |= self._read(self._held["outputs"][-1], "")
            case steps.Close("output-values"):
                for value in binding.output_values(self._held["outputs"][-1]):
                    binding.close(value)
            case steps.Close(what, keep):
                self._held.close_newest(what, keep=keep)
            case steps.Abandon(what):
                del self._held[what][-1]
                gc.collect()
                binding.collect()
            case steps.Exit():
                self.exiting = True
            case steps.Attempt():
                self._attempt(step)

    def _describe(self, what: str) -> None:
        facts: dict[str, object] = {}
        if what == "signature":
            facts["inputs"], facts["outputs"] = self._binding.signature(self._held["session"][-1])
        elif what == "metadata":
            facts = self._binding.metadata(self._held["session"][-1])._asdict()
        elif what == "available-providers":
            facts["providers"] = self._providers.available()
        elif what == "engine-files":
            engines = [path.name for path in self._scratch().glob("*.engine")]
            facts = {"engines": len(engines), "fp16 engines": sum("_fp16" in name for name in engines)}
        elif what == "executed-ops":
            facts["executed ops"] = sorted(node.op for node in self._executed_nodes())
        else:
            self._placement = self._executed_nodes()
        self._values |= {name: Fact(value) for name, value in facts.items()}

    def _scratch(self) -> Path:
        if not self._scratch_folder:
            self._scratch_folder = Path(self._request.folder, "files", os.urandom(16).hex())
            with writing(self._scratch_folder):
                self._scratch_folder.mkdir(parents=True)
        return self._scratch_folder

    def _path(self, file: str) -> str:
        return os.path.join(self._request.folder, self._request.files[file])  # noqa: PTH118

    def _executed_nodes(self) -> tuple[PlacedNode, ...]:
        if self._nodes is None:
            self._nodes = take_profile(Path(self._binding.end_profiling(self._held["session"][-1])))
        return self._nodes

    def _register(self, step: steps.RegisterLibrary[str]) -> None:
        if step.python_symbols and self._binding.hosted:
            raise _NeedsPythonError(
                f"undefined symbol: {step.python_symbols[0]}. The library needs symbols that only Python provides, "
                "so it does not load in a plain JVM or CLR"
            )
        path = self._path(step.library)
        if step.spelling == "absolute":
            handle = self._binding.register_library(self._held.options(), path, step.route)
        else:
            with chdir(Path(path).parent):
                spelt = ("./" if step.spelling == "relative" else "") + Path(path).name
                handle = self._binding.register_library(self._held.options(), spelt, step.route)
        if handle is not None:
            self._held["kept"].append(handle)

    def _attempt(self, step: steps.Attempt[str, Value]) -> None:
        try:
            self._perform(step.action)
        except (ParityError, UnsupportedError):
            raise
        except Exception as error:
            self._values[step.name] = Fact(self._explain(error).code or "error")
        else:
            self._values[step.name] = Fact("ok")

    def _feed(self, values: Mapping[str, Value], route: steps.RunRoute) -> dict[str, Handle]:
        handles: dict[str, Handle] = {}
        self._held["inputs"].append(handles)
        for name, value in values.items():
            self._input_memory.append(self._store.get(value))
            if (handle := self._binding.new_value(name, self._input_memory[-1], route)) is not None:
                handles[name] = handle
        return handles

    def _run(self, step: steps.Run[Value]) -> None:
        # Many iterations should need no more memory than one.
        self._held.close_all("outputs", "inputs")
        self._input_memory.clear()
        into = self._feed(step.into, step.route) if step.into else {}
        call = Call(self._feed(step.inputs, step.route), step.outputs, step.route, step.options, into)
        self._held["outputs"].append(self._binding.run(self._session(step.session), call))
        if step.read:
            self._values |= self._read(self._held["outputs"][-1], step.label)

    def _run_in_threads(self, step: steps.RunInThreads[Value]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        calls = [Call(self._feed(feed, "usual")) for feed in step.feeds]

        def repeat(call: Call) -> list[Handle]:
            return [self._binding.run(self._session(""), call) for _ in range(step.repeats)]

        with ThreadPoolExecutor(len(calls)) as pool:
            results = list(pool.map(repeat, calls))
        for thread, runs in enumerate(results):
            self._held["outputs"].extend(runs)
            for index, result in enumerate(runs):
                self._values |= self._read(result, f"{thread}.{index}:")

    def _session(self, name: str) -> Handle:
        return self._held["session"][self._session_index[name]]

    def _read(self, result: Handle, label: str) -> dict[str, Value]:
        return {_storable(label + name, None): self._store.put(data) for name, data in self._binding.read(result)}

    def _close_all(self) -> None:
        self._begin("close")
        _fill_new_memory(None)
        self._held.close_all()
        if self._scratch_folder:
            shutil.rmtree(self._scratch_folder, ignore_errors=True)


def _fill_new_memory(byte: int | None) -> None:
    # glibc fills with the complement of M_PERTURB's value, and 0 turns that off.
    _LIBC.mallopt(_M_PERTURB, 0 if byte is None else byte ^ 0xFF)


def _storable(text: str, limit: int | None = _MESSAGE_LIMIT) -> str:
    return text[:limit].encode(errors="backslashreplace").decode()

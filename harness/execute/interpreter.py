"""Walks one check's steps through a binding, and records what came of them."""

import gc
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, nullcontext
from functools import partial
from pathlib import Path
from typing import assert_never

from msgspec.structs import replace

from ort_parity.bindings import declaration
from ort_parity.core import labels, steps
from ort_parity.core.manifest import new_scratch_folder
from ort_parity.core.observation import Costs, Observation, PlacedNode, Rejection
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.data import Data, Fact
from ort_parity.core.values.tensor_store import TensorStore, Value
from ort_parity.execute.adapter import Adapter, BindingError, Call, Handle, UnsupportedError
from ort_parity.execute.buffers import blank_like, overwritten_copies, was_overwritten
from ort_parity.execute.leftovers import Leftovers
from ort_parity.execute.open_objects import OpenObjects
from ort_parity.execute.profiles import take_branches_run, take_profile
from ort_parity.execute.protocol import Request, StagedStep, storable
from ort_parity.execute.provider_steps import ProviderSteps
from ort_parity.execute.refusals import refusal_or_raise
from ort_parity.host.this_process import decimal_point, fill_new_memory
from ort_parity.providers.registry import DEFAULT_PROVIDER

_LONGEST_MESSAGE = 4000


class _DoesNotApplyError(Exception):
    """The check is not meant for this package."""


class Interpreter:
    """Runs one check, once. `on_stage` is told of each stage before it begins, so that a crash can be placed."""

    def __init__(
        self,
        adapter: Adapter,
        request: Request[Sequence[StagedStep]],
        on_stage: Callable[[steps.Stage], None],
        leftovers: Leftovers | None = None,
    ) -> None:
        self._adapter = adapter
        self._request = request
        self._on_stage = on_stage
        self._registering = leftovers.registering if leftovers else nullcontext
        self._running_ops = leftovers.running_ops if leftovers else nullcontext
        self._stage: steps.Stage = "open"
        self._tensors = TensorStore(Path(request.folder))
        self._scratch_folder: Path | None = None

        self._objects = OpenObjects(adapter)
        self._providers = ProviderSteps(adapter, self._objects, self._scratch)
        # By name: a session's place among the open ones.
        self._session_index: dict[str, int] = {}
        self._openings: dict[str, steps.OpenSession[str]] = {}
        # Bindings borrow these bytes and do not copy them.
        self._input_memory: list[Data] = []
        self._initializer_memory: list[Data] = []

        self._values: dict[str, Value] = {}
        self._rejected: dict[str, Rejection] = {}
        # By iteration: whether its first run went well.
        self._was_accepted: dict[int, bool] = {}
        self._accepted_runs: list[steps.Run[Value]] = []
        self._rejected_more_than_a_guess = False
        self._branches_run: tuple[int, ...] | None = None
        self._read_back: dict[str, str] = {}
        self._has_library = False
        self._overwritten: list[str] = []
        self._profile: tuple[PlacedNode, ...] | None = None
        self._placement: tuple[PlacedNode, ...] | None = None
        self._load_seconds = 0.0
        self._costs: Costs | None = None
        # Whether a step has asked for the process to end with nothing closed.
        self.exiting = False

    def observe(self) -> Observation:
        """What the binding did. An exception that is not the binding's own passes through, and is never recorded."""
        failure = self._failure_of(self._perform_all)
        if not self.exiting:
            failure_to_close = self._failure_of(self._close_all)
            failure = failure or failure_to_close
        observation = failure or Observation("ok", self._values)
        return replace(
            observation,
            placement=self._placement,
            read_back=self._read_back,
            costs=self._costs,
            overwritten_inputs=tuple(dict.fromkeys(self._overwritten)),
            decimal_point=decimal_point(),
            rejected=self._rejected,
            branches_run=self._branches_run,
        )

    def _failure_of(self, action: Callable[[], None]) -> Observation | None:
        try:
            action()
        except _DoesNotApplyError as error:
            return Observation("not-run", message=str(error))
        except UnsupportedError as error:
            return Observation("unsupported", self._values, self._stage, message=storable(str(error)))
        except Exception as error:
            code, message = refusal_or_raise(self._adapter, error)
            return Observation("error", self._values, self._stage, code, storable(message[:_LONGEST_MESSAGE]))
        return None

    def _enter(self, stage: steps.Stage) -> None:
        self._stage = stage
        self._on_stage(stage)

    def _perform_all(self) -> None:
        self._enter("open")
        if not isinstance(self._request.steps[0], steps.WithoutEnvironment):
            self._adapter.start_environment()
        for step in self._request.steps:
            if steps.is_taken_by(step, self._request.binding):
                self._perform(step)
        rejected_all = self._rejected and not any(self._was_accepted.values())
        if rejected_all or self._rejected_more_than_a_guess:
            self._enter("run")
            first = next(iter(self._rejected.values()))
            raise BindingError(first.message, code=first.code)

    def _perform(self, step: StagedStep) -> None:
        self._enter(step.stage)
        adapter, objects = self._adapter, self._objects
        match step:
            case steps.WithoutEnvironment():
                pass
            case steps.CreateEnvironment():
                adapter.create_environment(step.log_level, step.global_threads)
            case steps.UseGlobalThreads():
                adapter.use_global_threads(objects.options())
            case steps.RequireCpuPackage():
                if self._providers.available() != [DEFAULT_PROVIDER]:
                    raise _DoesNotApplyError("it needs a package with no GPU provider")
            case steps.NewOptions():
                objects.add("options", adapter.new_options())
            case steps.RegisterLibrary():
                self._register_library(step)
            case steps.SetOption():
                self._set_option(step)
            case steps.OverrideDimension():
                adapter.override_dimension(objects.options(), step.name, step.size, step.by_denotation)
            case steps.AddInitializer():
                self._add_initializer(step)
            case steps.AddProvider():
                self._providers.add(step)
            case steps.TryProvider():
                self._values[step.name] = Fact(self._providers.try_options(step.adding, self._path(step.model)))
            case steps.ReadOptions():
                self._read_options(step)
            case steps.PoisonMemory():
                fill_new_memory(adapter.poison_byte)
            case steps.EnableProfiling():
                adapter.enable_profiling(objects.options(), str(self._scratch() / "profile"))
            case steps.OpenSession():
                self._open_session(step)
            case steps.Describe():
                self._describe(step)
            case steps.Run() if labels.has_iteration(step.label):
                self._run_iteration(step)
            case steps.Run():
                self._run(step)
            case steps.RunInThreads():
                self._run_in_threads(step)
            case steps.FindBranchesRun():
                self._find_branches_run(step)
            case steps.Read(in_pairs=True):
                # An iteration that was skipped has left no outputs.
                for outputs in objects.all("outputs"):
                    self._overwritten += overwritten_copies(adapter.read(outputs))
            case steps.Read():
                self._record_outputs(objects.newest("outputs"), "")
            case steps.TimeLoading():
                self._load_seconds = adapter.time_loading()
                adapter.start_environment()
            case steps.Benchmark():
                self._benchmark(step)
            case steps.Close():
                self._close(step)
            case steps.Abandon():
                objects.drop_newest(step.what)
                gc.collect()
                adapter.collect()
            case steps.Exit():
                self.exiting = True
            case steps.Attempt():
                self._attempt(step)
            case _:
                assert_never(step)

    def _register_library(self, step: steps.RegisterLibrary[str]) -> None:
        lacking = [symbol for symbol in step.python_symbols if self._adapter.lacks_symbol(symbol)]
        if lacking:
            # It would load here, but only because the bridge keeps Python in the process.
            raise BindingError(
                f"undefined symbol: {lacking[0]}. The library needs symbols that only Python provides, "
                "so it does not load in a plain JVM or CLR",
                code="FAIL",
            )
        self._has_library = True
        path = self._path(step.library)
        folder, name = os.path.split(path)
        match step.spelling:
            case "absolute":
                self._register_path(path, step.route)
            case "relative":
                with chdir(folder):
                    self._register_path(f"./{name}", step.route)
            case "bare":
                with chdir(folder):
                    self._register_path(name, step.route)
            case _:
                assert_never(step.spelling)

    def _register_path(self, path: str, route: steps.RegisterRoute) -> None:
        options = self._objects.options()
        with self._registering():
            handle = self._adapter.register_library(options, path, route)
        if handle is not None:
            self._objects.add("kept", handle)

    def _set_option(self, step: steps.SetOption) -> None:
        if step.key in SETTINGS:
            self._adapter.set_option(self._objects.options(), step.key, step.value)
        else:
            self._adapter.add_config_entry(self._objects.options(), step.key, str(step.value))

    def _add_initializer(self, step: steps.AddInitializer[Value]) -> None:
        data = self._tensors.get(step.value)
        self._initializer_memory.append(data)
        value = self._adapter.new_value(step.name, data, "usual")
        self._objects.add("kept", value)
        self._adapter.add_initializer(self._objects.options(), step.name, value, step.external)

    def _open_session(self, step: steps.OpenSession[str]) -> None:
        self._session_index[step.name] = len(self._objects.all("session"))
        self._openings[step.name] = step
        self._objects.close_all("trial-session")
        self._objects.add("session", self._new_session(step))

    def _new_session(self, step: steps.OpenSession[str]) -> Handle:
        options = self._objects.options()
        with self._running_ops():
            return self._adapter.open_session(options, self._path(step.model), step.source)

    def _read_options(self, step: steps.ReadOptions) -> None:
        for key, text in self._providers.read(step).items():
            if step.aside:
                self._read_back[f"{step.provider}:{key}"] = text
            else:
                self._values[key] = Fact(text)

    def _describe(self, step: steps.Describe) -> None:
        facts: dict[str, object] = {}
        match step.what:
            case "signature":
                facts["inputs"], facts["outputs"] = self._adapter.signature(self._objects.newest("session"))
            case "metadata":
                facts = self._adapter.metadata(self._objects.newest("session"))._asdict()
            case "available-providers":
                facts["providers"] = self._providers.available()
            case "engine-files":
                engines = [path.name for path in self._scratch().glob("*.engine")]
                facts = {"engines": len(engines), "fp16 engines": sum("_fp16" in name for name in engines)}
            case "executed-ops":
                facts["executed ops"] = sorted(node.op for node in self._executed_nodes())
            case "placement":
                self._placement = self._executed_nodes()
            case _:
                assert_never(step.what)
        for name, value in facts.items():
            self._values[name] = Fact(value)

    def _executed_nodes(self) -> tuple[PlacedNode, ...]:
        # A session's profile can be ended only once.
        if self._profile is None:
            self._profile = take_profile(self._end_profiling())
        return self._profile

    def _end_profiling(self) -> Path:
        path = self._adapter.end_profiling(self._objects.newest("session"))
        if not path:
            raise BindingError("the session kept no profile, though it was asked to")
        return Path(path)

    def _run_iteration(self, step: steps.Run[Value]) -> None:
        """If its first run is rejected, its later runs are skipped, and the other iterations still run."""
        iteration = labels.parse(step.label).iteration
        if iteration not in self._was_accepted:
            rejection = self._rejection_of(partial(self._run, replace(step, read=False)))
            self._was_accepted[iteration] = rejection is None
            if rejection:
                self._rejected[step.label] = rejection
                self._rejected_more_than_a_guess |= not step.is_guess
                if step.is_random:
                    self._undo_rejected_run()
            else:
                self._accepted_runs.append(step)
                # Read apart, since outputs that cannot be read are no fault of the inputs.
                self._record_outputs(self._objects.newest("outputs"), step.label)
        elif self._was_accepted[iteration]:
            self._run(step)
        else:
            self._objects.close_all("outputs", "inputs")

    def _undo_rejected_run(self) -> None:
        """It may have drawn random numbers. The later sets must get those that they would without it, once loaded."""
        self._objects.close_all("outputs", "inputs", "session")
        self._open_session(self._openings[""])
        for step in self._accepted_runs:
            self._run(replace(step, read=False))

    def _rejection_of(self, action: Callable[[], None]) -> Rejection | None:
        try:
            action()
        except UnsupportedError:
            raise
        except Exception as error:
            code, message = refusal_or_raise(self._adapter, error)
            return Rejection(code, storable(message[:_LONGEST_MESSAGE]))
        return None

    def _find_branches_run(self, step: steps.FindBranchesRun[str, Value]) -> None:
        def run_marked_model() -> None:
            self._open_session(steps.OpenSession(step.model))
            for iteration, feed in enumerate(step.feeds):
                if self._was_accepted.get(iteration, True):
                    self._run(steps.Run(feed, read=False))
            self._branches_run = take_branches_run(self._end_profiling())

        self._rejection_of(run_marked_model)

    def _run(self, step: steps.Run[Value]) -> None:
        # Many iterations should need no more memory than one.
        self._objects.close_all("outputs", "inputs")
        self._input_memory.clear()
        into = self._new_values(self._output_buffers(step), step.route)
        feed = self._load(step.inputs)
        call = Call(self._new_values(feed, step.route), step.outputs, step.route, step.options, into)
        self._call(self._session(step.session), call)
        # Reading a large input again is not free, and ONNX Runtime's own ops leave theirs alone.
        if self._has_library:
            self._overwritten += [name for name, data in feed.items() if was_overwritten(data, step.inputs[name])]
        if step.read:
            self._record_outputs(self._objects.newest("outputs"), step.label)

    def _call(self, session: Handle, call: Call) -> None:
        with self._running_ops():
            self._objects.add("outputs", self._adapter.run(session, call))

    def _output_buffers(self, step: steps.Run[Value]) -> dict[str, Data]:
        if step.into or step.route not in declaration(self._request.binding).routes_with_buffers:
            return self._load(step.into)
        # In a session of its own, so that the one under test draws the random numbers of a first run.
        if not self._objects.all("trial-session"):
            self._objects.add("trial-session", self._new_session(self._openings[step.session]))
        trial = Call(self._new_values(self._load(step.inputs), "usual"), step.outputs)
        self._call(self._objects.newest("trial-session"), trial)
        buffers = {name: blank_like(data) for name, data in self._adapter.read(self._objects.newest("outputs"))}
        self._objects.close_all("outputs", "inputs")
        return buffers

    def _run_in_threads(self, step: steps.RunInThreads[Value]) -> None:
        from concurrent.futures import Future

        def repeat(call: Call, future: Future[list[Handle]]) -> None:
            try:
                future.set_result([self._adapter.run(self._session(""), call) for _ in range(step.repeats)])
            except Exception as error:
                future.set_exception(error)

        calls = [Call(self._new_values(self._load(feed), "usual")) for feed in step.feeds]
        futures: list[Future[list[Handle]]] = [Future() for _ in calls]
        waits = [
            self._adapter.start_thread(partial(repeat, call, future), step.stack_bytes)
            for call, future in zip(calls, futures, strict=True)
        ]
        for wait in waits:
            wait()
        results_by_thread = [future.result(timeout=0) for future in futures]
        for thread, results in enumerate(results_by_thread):
            for index, result in enumerate(results):
                self._objects.add("outputs", result)
                self._record_outputs(result, f"{thread}.{index}:")

    def _benchmark(self, step: steps.Benchmark[str, Value]) -> None:
        from ort_parity.execute.measuring import measure

        call = Call(self._new_values(self._load(step.inputs), "usual"))
        options, session = self._objects.options(), self._objects.newest("session")
        model = self._path(step.model)
        with self._running_ops():
            self._costs = measure(self._adapter, options, model, session, call, step.seconds, self._load_seconds)

    def _attempt(self, step: steps.Attempt[str, Value]) -> None:
        try:
            self._perform(step.action)
        except Exception as error:
            self._values[step.name] = Fact(refusal_or_raise(self._adapter, error).code or "error")
        else:
            self._values[step.name] = Fact("ok")

    def _close(self, step: steps.Close) -> None:
        if step.what == "output-values":
            for value in self._adapter.output_values(self._objects.newest("outputs")):
                self._adapter.close(value)
        elif self._objects.all(step.what):
            # There are no outputs after a rejected guess.
            self._objects.close_newest(step.what, keep=step.keep)

    def _close_all(self) -> None:
        self._enter("close")
        fill_new_memory(None)
        self._objects.close_all()
        if self._scratch_folder:
            shutil.rmtree(self._scratch_folder, ignore_errors=True)

    def _load(self, values: Mapping[str, Value]) -> dict[str, Data]:
        return {name: self._tensors.get(value) for name, value in values.items()}

    def _new_values(self, values: Mapping[str, Data], route: steps.RunRoute) -> dict[str, Handle]:
        handles: dict[str, Handle] = {}
        # Held from the start, so that those already made are closed if a later one fails.
        self._objects.add("inputs", handles)
        for name, data in values.items():
            self._input_memory.append(data)
            handle = self._adapter.new_value(name, data, route)
            if handle is not None:
                handles[name] = handle
        return handles

    def _record_outputs(self, result: Handle, label: str) -> None:
        """Records all of a result's outputs, or none if one cannot be read."""
        self._values |= {storable(label + name): self._tensors.put(data) for name, data in self._adapter.read(result)}

    def _session(self, name: str) -> Handle:
        return self._objects.all("session")[self._session_index[name]]

    def _path(self, file: str) -> str:
        # Path would tidy the spelling, which some checks are about.
        return os.path.join(self._request.folder, self._request.files[file])  # noqa: PTH118

    def _scratch(self) -> Path:
        """An empty folder of this check's own, made on first use."""
        if not self._scratch_folder:
            self._scratch_folder = new_scratch_folder(self._request.folder)
        return self._scratch_folder

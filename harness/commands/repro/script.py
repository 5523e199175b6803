"""Turns one binding's steps into the statements of a program, in no particular language.

A step leaves much unsaid: which object it acts on, when options are made, and what is closed at the end. A statement
says all that, so that each binding's template only has to spell it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, assert_never

from msgspec.structs import replace

from ort_parity.bindings import declaration
from ort_parity.commands.repro.attachments import FIRST_MODEL_FOLDER, Attachments, Container, TensorFile
from ort_parity.commands.repro.outputs import KnownOutputs, OutputTypes
from ort_parity.commands.repro.plain_steps import damaged_step, plain_steps, without_iterations
from ort_parity.core import steps
from ort_parity.core.files import EXTERNAL_DATA_FOLDER_KEY
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.values.tensor_store import Value
from ort_parity.execute.protocol import StagedStep
from ort_parity.store.records import StoredCheck

_Kind: TypeAlias = Literal["outputs", "inputs", "buffers", "session", "options", "provider", "initializer", "library"]
_OF_A_RUN: tuple[_Kind, ...] = ("outputs", "inputs", "buffers")
# The order in which the bindings' documentation says to close things.
_CLOSING_ORDER: tuple[_Kind, ...] = (*_OF_A_RUN, "session", "options", "provider", "initializer", "library")
# The name of a session that only shows what buffers another one's outputs need.
_TRIAL = "trial"
_SCRATCH = "{scratch}"


class Statement(NamedTuple):
    """A call of the macro of this name in a binding's `repro-steps.jinja`. Only an `attempt` has a body."""

    name: str
    arguments: dict[str, Any]
    body: "Sequence[Statement]" = ()


class Inference(NamedTuple):
    """One run of a session. Its variables are `inputs`, `outputs` and so on, with `suffix` after each."""

    suffix: str
    session: str
    route: steps.RunRoute
    # None asks for all the outputs.
    asked: tuple[str, ...] | None
    options: steps.RunOptions | None
    types: OutputTypes


class AddedProvider(NamedTuple):
    """A provider that session options have. `variable` holds its own options, on the `options` route."""

    name: str
    route: steps.ProviderRoute
    variable: str


@dataclass
class Variable:
    """A variable that holds one of the binding's objects."""

    kind: _Kind
    name: str
    # For a run's inputs, buffers and outputs.
    run: Inference | None = None
    # For session options.
    providers: list[AddedProvider] = field(default_factory=list)


class _NothingOpenError(Exception):
    """A step acts on an object that no earlier step has left open."""


def write_script(
    check: StoredCheck, binding: str, attachments: Attachments, outputs: KnownOutputs, left_out: Collection[int] = ()
) -> list[Statement]:
    """The statements of this binding's program, less some iterations. Copies the files they name into the report."""
    own_steps = [step for step in without_iterations(plain_steps(check), left_out) if steps.is_taken_by(step, binding)]
    writer = _ScriptWriter(own_steps, binding, attachments, outputs)
    writer.enter("open")
    if not own_steps or not isinstance(own_steps[0], steps.WithoutEnvironment):
        writer.start_environment()
    for step in own_steps:
        try:
            writer.write(step)
        except _NothingOpenError:
            raise damaged_step(step, check) from None
    if steps.Exit() in own_steps:
        writer.add("exit")
    else:
        writer.enter("close")
        writer.close_all(*_CLOSING_ORDER)
    return writer.statements


class _ScriptWriter:
    """Follows the steps, and keeps track of the variables that hold open objects."""

    def __init__(
        self, own_steps: Sequence[StagedStep], binding: str, attachments: Attachments, outputs: KnownOutputs
    ) -> None:
        self.statements: list[Statement] = []
        self._scratch = f"scratch-{binding}"
        self._routes_with_buffers = declaration(binding).routes_with_buffers
        self._attachments = attachments
        self._outputs = outputs
        self._labels = [step.label for step in own_steps if isinstance(step, steps.Run)]
        self._stage: steps.Stage | None = None
        self._has_environment = False
        # Oldest first.
        self._open: list[Variable] = []
        self._times_named: Counter[str] = Counter()
        # The variable of each session by its name in the steps, and of each provider's newest options.
        self._sessions: dict[str, str] = {}
        self._provider_options: dict[str, str] = {}
        self._openings: dict[str, steps.OpenSession[str]] = {}
        self._profiled_sessions: set[str] = set()

    def add(self, statement: str, /, **arguments: Any) -> None:
        self.statements.append(Statement(statement, arguments))

    def enter(self, stage: steps.Stage) -> None:
        if stage != self._stage:
            self._stage = stage
            self.add("begin", stage=stage)

    def start_environment(self) -> None:
        if not self._has_environment:
            self._has_environment = True
            self.add("start_environment")

    def close_all(self, *kinds: _Kind) -> None:
        for kind in kinds:
            for variable in reversed(self._all(kind)):
                self._close(variable)

    def write(self, step: StagedStep) -> None:
        self.enter(step.stage)
        match step:
            case steps.WithoutEnvironment() | steps.Exit():
                # `write_script` sees to these.
                pass
            case steps.RequireCpuPackage() | steps.PoisonMemory():
                # The README's commands see to these.
                pass
            case steps.CreateEnvironment():
                self._has_environment = True
                self.add("create_environment", log_level=step.log_level, global_threads=step.global_threads)
            case steps.UseGlobalThreads():
                self.add("use_global_threads", options=self._options().name)
            case steps.NewOptions():
                self._new_options()
            case steps.RegisterLibrary():
                self._register_library(step)
            case steps.SetOption() if step.key in SETTINGS:
                self.add("set_option", options=self._options().name, key=step.key, value=step.value)
            case steps.SetOption() if step.key == EXTERNAL_DATA_FOLDER_KEY and self._attachments.has_external_data:
                self.add("add_config_entry", options=self._options().name, key=step.key, value=FIRST_MODEL_FOLDER)
            case steps.SetOption():
                self.add("add_config_entry", options=self._options().name, key=step.key, value=str(step.value))
            case steps.OverrideDimension():
                self.add("override_dimension", options=self._options().name, step=step)
            case steps.AddInitializer():
                self._add_initializer(step)
            case steps.AddProvider():
                self._add_provider(step, self._new_provider_options(step))
            case steps.TryProvider():
                self._try_provider(step)
            case steps.ReadOptions():
                self._read_options(step)
            case steps.EnableProfiling():
                self.add("enable_profiling", options=self._options().name)
            case steps.OpenSession():
                self._open_session(step)
            case steps.Describe():
                self._describe(step)
            case steps.Run():
                self._run(step)
            case steps.RunInThreads():
                self._run_in_threads(step)
            case steps.Read():
                self.add("show_outputs", run=self._newest("outputs").run, label="")
            case steps.Close():
                self._close_newest(step)
            case steps.Abandon():
                abandoned = self._newest(step.what)
                self._open.remove(abandoned)
                self.add("abandon", variable=abandoned)
            case steps.Attempt():
                self._attempt(step)
            case steps.TimeLoading() | steps.Benchmark() | steps.FindBranchesRun():
                raise AssertionError("plain_steps lets none of these through")
            case _:
                assert_never(step)

    def _suffix(self, name: str) -> str:
        """What sets another variable apart from the earlier ones of this name."""
        self._times_named[name] += 1
        return str(self._times_named[name]) if self._times_named[name] > 1 else ""

    def _declare(self, kind: _Kind, name: str = "") -> str:
        name = name or kind
        self._open.append(Variable(kind, name + self._suffix(name)))
        return self._open[-1].name

    def _all(self, kind: _Kind) -> list[Variable]:
        return [variable for variable in self._open if variable.kind == kind]

    def _newest(self, kind: _Kind) -> Variable:
        if not self._all(kind):
            raise _NothingOpenError
        return self._all(kind)[-1]

    def _close(self, variable: Variable, *, keep: bool = False) -> None:
        if not keep:
            self._open.remove(variable)
        self.add("close", variable=variable, keep=keep)

    def _close_newest(self, step: steps.Close) -> None:
        if step.what == "output-values":
            self.add("close_each_output", variable=self._newest("outputs"))
        elif self._all(step.what):
            # There is none after threads or an attempt, which close their own values.
            self._close(self._newest(step.what), keep=step.keep)

    def _new_options(self) -> None:
        self.add("new_options", options=self._declare("options"))

    def _options(self) -> Variable:
        """The newest session options, made on first use. When that is matters before the environment exists."""
        if not self._all("options"):
            self._new_options()
        return self._newest("options")

    def _session(self, name: str) -> str:
        if self._sessions.get(name) not in [variable.name for variable in self._all("session")]:
            raise _NothingOpenError
        return self._sessions[name]

    def _register_library(self, step: steps.RegisterLibrary[str]) -> None:
        match step.spelling:
            case "absolute":
                path = self._attachments.file(step.library, "library")
            case "relative":
                path = "./" + self._attachments.file(step.library, "library")
            case "bare":
                path = self._attachments.library_in_working_folder(step.library)
            case _:
                assert_never(step.spelling)
        options = self._options().name
        handle = self._declare("library") if step.route == "handle" else ""
        absolute = step.spelling == "absolute"
        self.add("register_library", options=options, path=path, absolute=absolute, route=step.route, handle=handle)

    def _add_initializer(self, step: steps.AddInitializer[Value]) -> None:
        self.start_environment()
        self.add(
            "add_initializer",
            options=self._options().name,
            variable=self._declare("initializer"),
            name=step.name,
            item=self._attachments.value(step.value),
            external=step.external,
        )

    def _new_provider_options(self, step: steps.AddProvider) -> str:
        """The variable that holds them, or "" on a route that has none."""
        if step.route != "options":
            return ""
        variable = self._declare("provider", step.provider)
        self._provider_options[step.provider] = variable
        self.add("new_provider_options", variable=variable, provider=step.provider)
        return variable

    def _add_provider(self, step: steps.AddProvider, variable: str) -> None:
        for update in step.updates if variable else ():
            if isinstance(update, str):
                self.add("parse_provider_options", variable=variable, text=update, suffix=self._suffix("parsed"))
                continue
            if _SCRATCH in update.values():
                self.add("make_folder", path=self._scratch)
            entries = {key: self._scratch if value == _SCRATCH else value for key, value in update.items()}
            self.add("update_provider_options", variable=variable, entries=entries)
        options = self._options()
        options.providers.append(AddedProvider(step.provider, step.route, variable))
        self.add("add_provider", options=options.name, provider=options.providers[-1])

    def _try_provider(self, step: steps.TryProvider[str]) -> None:
        self.close_all("options")
        # Made outside the attempt, so that a later step can read them.
        variable = self._new_provider_options(step.adding)
        with self._attempting(step.name):
            self._add_provider(step.adding, variable)
            self._open_session(steps.OpenSession(step.model))

    def _read_options(self, step: steps.ReadOptions) -> None:
        if step.provider not in self._provider_options:
            raise _NothingOpenError
        session = self._newest("session").name if self._all("session") else ""
        self.add(
            "read_options", provider=step.provider, variable=self._provider_options[step.provider], session=session
        )

    def _open_session(self, step: steps.OpenSession[str]) -> None:
        self.start_environment()
        options = self._options()
        self._sessions[step.name] = self._declare("session")
        self._openings[step.name] = step
        self.add(
            "open_session",
            session=self._sessions[step.name],
            path=self._attachments.file(step.model, "model"),
            source=step.source,
            options=options.name,
            providers=list(options.providers),
        )

    def _describe(self, step: steps.Describe) -> None:
        match step.what:
            case "signature":
                self.add("show_signature", session=self._newest("session").name)
            case "metadata":
                self.add("show_metadata", session=self._newest("session").name)
            case "available-providers":
                self.add("show_providers")
            case "engine-files":
                self.add("show_files", path=self._scratch)
            case "executed-ops" | "placement":
                session = self._newest("session").name
                # A session's profile can be ended only once, and answers both.
                if session not in self._profiled_sessions:
                    self._profiled_sessions.add(session)
                    self.add("show_profile", session=session)
            case _:
                assert_never(step.what)

    def _run(self, step: steps.Run[Value]) -> None:
        self.close_all(*_OF_A_RUN)
        # Refuses a session that is not open.
        self._session(step.session)
        if step.route in self._routes_with_buffers and not step.into:
            # A session of its own, so that the one under test draws the random numbers of a first run.
            self._open_session(replace(self._openings[step.session], name=_TRIAL))
            trial = self._new_inference(replace(step, session=_TRIAL), "usual", None)
            self._infer(trial, step.inputs)
            run = self._new_inference(step, step.route, step.options)
            self.add("blank_buffers", run=run, trial=trial)
            self.close_all(*_OF_A_RUN)
            self._close(self._newest("session"))
            self._hold("buffers", run)
        else:
            run = self._new_inference(step, step.route, step.options)
            if step.into:
                self.add("new_values", variable=self._hold("buffers", run), items=self._values(step.into))
        self._infer(run, step.inputs)
        if step.read:
            self.add("show_outputs", run=run, label=step.label)
        for name, item in self._values(step.inputs).items():
            if name in self._outputs.overwritten and isinstance(item, TensorFile):
                self.add("show_input", run=run, name=name, item=item, title=f"{step.label}{name} after the run")

    def _new_inference(
        self, step: steps.Run[Value], route: steps.RunRoute, options: steps.RunOptions | None
    ) -> Inference:
        types = self._outputs.types_under(step.label, self._labels)
        return Inference(self._suffix("run"), self._session(step.session), route, step.outputs, options, types)

    def _infer(self, run: Inference, inputs: Mapping[str, Value]) -> None:
        self.add("new_values", variable=self._hold("inputs", run), items=self._values(inputs))
        self.add("infer", run=run)
        self._hold("outputs", run)

    def _hold(self, kind: _Kind, run: Inference) -> Variable:
        self._open.append(Variable(kind, kind + run.suffix, run))
        return self._open[-1]

    def _run_in_threads(self, step: steps.RunInThreads[Value]) -> None:
        feeds = []
        for feed in step.feeds:
            run = Inference(self._suffix("run"), self._session(""), "usual", None, None, self._outputs.types())
            feeds.append(self._hold("inputs", run))
            self.add("new_values", variable=feeds[-1], items=self._values(feed))
        self.add(
            "run_threads",
            session=self._session(""),
            feeds=[feed.name for feed in feeds],
            repeats=step.repeats,
            stack_bytes=step.stack_bytes,
        )

    def _values(self, values: Mapping[str, Value]) -> dict[str, TensorFile | Container]:
        return {name: self._attachments.value(value) for name, value in values.items()}

    def _attempt(self, step: steps.Attempt[str, Value]) -> None:
        # What concerns the steps before or after this one is done outside the attempt.
        self.enter(step.action.stage)
        if isinstance(step.action, steps.Run):
            self.close_all(*_OF_A_RUN)
        else:
            self._options()
        with self._attempting(step.name):
            self.write(step.action)

    @contextmanager
    def _attempting(self, name: str) -> Iterator[None]:
        """Puts what is written meanwhile in a block whose error is printed. Its variables end with it."""
        outer_statements, self.statements = self.statements, []
        outer_variables = list(self._open)
        yield
        own_variables = [variable for variable in self._open if variable not in outer_variables]
        for variable in reversed(own_variables):
            # A library stays loaded, since the options that have its ops are still open.
            if variable.kind != "library":
                self._close(variable)
        self._open = outer_variables
        outer_statements.append(Statement("attempt", {"name": name}, self.statements))
        self.statements = outer_statements

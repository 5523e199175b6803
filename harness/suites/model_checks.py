"""Turns a user's model into checks."""

import dataclasses
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ort_parity.core import labels
from ort_parity.core.check import Check, Terms
from ort_parity.core.expectations import Expected, Tolerances, require_usable
from ort_parity.core.files import File
from ort_parity.core.model_facts import ModelFacts
from ort_parity.core.steps import (
    AddProvider,
    Benchmark,
    Close,
    Describe,
    EnableProfiling,
    FindBranchesRun,
    NewOptions,
    PoisonMemory,
    Read,
    Run,
    SetOption,
    Step,
    TimeLoading,
    WithoutEnvironment,
)
from ort_parity.core.values.data import Data
from ort_parity.providers.registry import DEFAULT_PROVIDER, chain, platform_of, with_options
from ort_parity.provision.cache import Cache
from ort_parity.suites.branches import with_marked_branches
from ort_parity.suites.data_flow import inputs_reaching_outputs, unused_custom_ops
from ort_parity.suites.exposing import expose
from ort_parity.suites.feeds import expected_outputs, feeds_for
from ort_parity.suites.lending import with_lent_copies
from ort_parity.suites.library_file import dependencies_of, digests_of
from ort_parity.suites.library_steps import read_libraries, require_library_in_each
from ort_parity.suites.model_file import read_model
from ort_parity.suites.model_nodes import named_locales
from ort_parity.suites.provider_checks import (
    option_cases,
    options_by_provider,
    options_check,
    placement_rule,
    read_back_steps,
)
from ort_parity.suites.route_steps import feeding_steps, opening_steps, require_external_data_found
from ort_parity.suites.routes import ChosenRoutes
from ort_parity.suites.seeding import seed_random_ops
from ort_parity.suites.session_steps import option_steps
from ort_parity.suites.spec import ModelSpec

# With these, every tensor gets memory of its own from malloc. Parallel mode is the one way that all three bindings
# have to stop the planner from handing one tensor's buffer on to the next.
_FRESH_MEMORY = (
    SetOption("enable_cpu_mem_arena", False),
    SetOption("enable_mem_pattern", False),
    SetOption("execution_mode", "parallel"),
)
_UNOPTIMISED = SetOption("optimization_level", "disable")
_USUAL_ROUTES = ChosenRoutes()


def model_checks(
    spec: ModelSpec,
    providers: Sequence[str] = (DEFAULT_PROVIDER,),
    *,
    no_device: bool = False,
    options_for: Sequence[str] = (),
    needing_libraries: Sequence[str] = (),
    cache: Cache | None = None,
) -> list[Check]:
    """One check for each provider. With no device, a provider that has options also gets a check of those alone.

    The spec may hold options for the providers in `options_for`, though they are not checked now. The last two
    arguments are as for `ModelPlan`.
    """
    plan = ModelPlan(spec, [*providers, *options_for], needing_libraries, cache or Cache())
    checks = [plan.check(provider) for provider in providers]
    if no_device:
        checks += [plan.options_check(each) for each in with_options(providers)]
    return checks


class ModelPlan:
    """Reads a model, its libraries and its inputs once, and makes checks of them for any of these providers."""

    def __init__(
        self, spec: ModelSpec, providers: Sequence[str], needing_libraries: Sequence[str], cache: Cache
    ) -> None:
        """`needing_libraries` are the bindings that are to run, and can have a custom op only from a library."""
        self._spec = spec
        self._model = read_model(spec.path)
        libraries = read_libraries(spec.libraries, cache)
        require_library_in_each(needing_libraries, libraries, self._model.proto)
        options = option_steps(spec.session_options)
        require_external_data_found(spec.route, self._model.file, options)
        self._session_setup = [*(library.step for library in libraries), *options]
        self._provider_options = options_by_provider(spec.provider_options, providers)
        seeded_ops = seed_random_ops(self._model.proto, spec.seed)
        if seeded_ops:
            rewritten = self._model.proto.SerializeToString(deterministic=True)
            self._model = dataclasses.replace(self._model, rewritten=rewritten)
        self._exposure = expose(self._model, spec.onnx_outputs) if spec.onnx_outputs else None
        producers = self._exposure.producers if self._exposure else {}
        tolerances = require_usable(Tolerances(spec.atol, spec.rtol), {*self._model.outputs, *producers})
        feeds = feeds_for(self._model, spec)
        self._feeds = feeds.iterations
        self._expected = expected_outputs(self._model, spec, producers, self._feeds)
        # Expected outputs say that the model takes these inputs.
        self._are_guesses = len(feeds.purposes) > 1 and not self._expected
        self._marked = with_marked_branches(self._model)
        fed = dict.fromkeys(name for feed in self._feeds for name in feed)
        facts = ModelFacts(
            loaded=feeds.origins,
            seed=spec.seed,
            purposes=feeds.purposes,
            reached_by=inputs_reaching_outputs(self._model.proto.graph, fed),
            branches=self._marked.branches if self._marked else (),
            unused_custom_ops=unused_custom_ops(self._model.proto, [*self._model.outputs, *producers]),
            seeded_ops=seeded_ops,
        )
        self._terms = Terms(
            named_locales=named_locales(self._model.proto),
            tolerances=tolerances,
            generated_inputs=bool(feeds.purposes),
            model=facts,
            libraries=digests_of(libraries),
            dependencies=dependencies_of(libraries),
            producers=producers,
        )

    def check(self, provider: str) -> Check:
        """Runs every feed in the user's own session, and again in each further one that has something to show."""
        routes = self._spec.route
        sessions = []
        if self._is_random:
            # The runs are of a copy, and the user's own file must still open.
            sessions.append(self._opening(provider, self._model.file, routes))
        own = self._opening(provider, self._model.to_run(), routes)
        own += self._runs(labels.UNEXPOSED if self._exposure else "", routes)
        terms = self._terms
        if chain(provider):
            own += [*read_back_steps(provider, self._provider_options), Describe("placement")]
            terms = replace(
                terms,
                provider=provider,
                platform=platform_of(provider),
                placement=placement_rule(provider, self._model.proto, self._spec.allow_cpu),
                options=option_cases(provider, self._provider_options),
            )
        sessions.append(own)
        if self._exposure:
            sessions.append(self._opening(provider, self._exposure.file, routes) + self._runs("", routes))
        sessions.append(self._branch_session())
        # Neither can reach another provider's memory.
        if self._spec.libraries and not chain(provider):
            sessions += [self._lending_session(provider), self._poisoned_session(provider)]
        return Check(self._spec.check_id(provider), _one_after_another(sessions), self._expected_outputs(), terms)

    def options_check(self, provider: str) -> Check:
        """Checks the provider's options alone, with no device."""
        return options_check(self._spec.options_check_id(provider), provider, self._provider_options)

    def benchmark(self, provider: str, seconds: float) -> Check:
        """A soak in a session of its own, by the usual routes and unprofiled, and then the ordinary check."""
        check = self.check(provider)
        model = self._model.file
        opening = self._opening(provider, model, _USUAL_ROUTES)
        steps = [
            WithoutEnvironment(),
            TimeLoading(),
            *(step for step in opening if not isinstance(step, EnableProfiling)),
            Benchmark(model, self._feeds[0], seconds),
            Close("session"),
            NewOptions(),
            *check.steps,
        ]
        return Check(f"{check.id}/bench", steps, check.expect, replace(check.terms, fresh_process=True, timed=True))

    @property
    def _is_random(self) -> bool:
        """Only seeding rewrites the model."""
        return self._model.rewritten is not None

    def _opening(self, provider: str, model: File, routes: ChosenRoutes, *more_options: Step) -> list[Step]:
        steps: list[Step] = [*self._session_setup, *more_options]
        if chain(provider):
            steps += [AddProvider(name, (self._provider_options[name],)) for name in chain(provider)]
            # The profile is the proof that the provider ran anything.
            steps.append(EnableProfiling())
        return steps + opening_steps(routes, model)

    def _branch_session(self) -> list[Step]:
        """Shows which branches ran. It is on the CPU and unoptimised, or the marks could be fused or dropped."""
        if not self._marked or not self._marked.file:
            return []
        finding = FindBranchesRun(self._marked.file, tuple(self._feeds))
        return [*self._session_setup, _UNOPTIMISED, EnableProfiling(), finding]

    def _lending_session(self, provider: str) -> list[Step]:
        """Shows a write to a weight or an inner tensor. One to an input shows in the caller's own memory."""
        lending = with_lent_copies(self._model, self._feeds[0])
        if not lending:
            return []
        model, outputs = lending
        # Or the copies of a weight would be made once, as the session opens.
        steps = self._opening(provider, model, _USUAL_ROUTES, _UNOPTIMISED)
        for index, feed in enumerate(self._feeds):
            label = labels.prefix(labels.MAIN, index, len(self._feeds))
            steps += [Run(feed, tuple(outputs), label, read=False, is_guess=self._are_guesses), Read(in_pairs=True)]
        return steps

    def _poisoned_session(self, provider: str) -> list[Step]:
        """Shows an element that a custom op leaves unwritten."""
        model = self._exposure.file if self._exposure else self._model.to_run()
        # The usual routes leave the outputs to ONNX Runtime's own memory, and lend the op the caller's inputs.
        opening = self._opening(provider, model, _USUAL_ROUTES, *_FRESH_MEMORY)
        return [PoisonMemory(), *opening, *self._runs(labels.POISONED, _USUAL_ROUTES)]

    def _runs(self, variant: str, routes: ChosenRoutes) -> list[Step]:
        steps = []
        for index, feed in enumerate(self._feeds):
            label = labels.prefix(variant, index, len(self._feeds))
            steps += feeding_steps(routes, feed, label, is_guess=self._are_guesses, is_random=self._is_random)
        return steps

    def _expected_outputs(self) -> Expected[Data] | None:
        values: dict[str, Data] = {}
        for index, outputs in enumerate(self._expected):
            values |= self._labelled("", index, outputs)
        if self._exposure:
            for index, outputs in enumerate(self._expected):
                models_own = {name: value for name, value in outputs.items() if name in self._model.outputs}
                values |= self._labelled(labels.UNEXPOSED, index, models_own)
        return Expected(values, exact=False, partial=True) if values else None

    def _labelled(self, variant: str, index: int, outputs: Mapping[str, Data]) -> dict[str, Data]:
        prefix = labels.prefix(variant, index, len(self._expected))
        return {prefix + name: value for name, value in outputs.items()}


def _one_after_another(sessions: Sequence[Sequence[Step]]) -> list[Step]:
    """Each session is closed before the next is opened, so that memory holds one model at a time."""
    steps: list[Step] = []
    for session in sessions:
        if steps and session:
            steps += [Close("outputs"), Close("session"), NewOptions()]
        steps += session
    return steps

"""Turns a user's model into checks."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from ort_parity.core import labels
from ort_parity.core.check import Check, Terms
from ort_parity.core.expectations import Expected, Tolerances, require_usable
from ort_parity.core.files import File
from ort_parity.core.steps import (
    AddProvider,
    Benchmark,
    Close,
    Describe,
    EnableProfiling,
    NewOptions,
    OpenSession,
    PoisonMemory,
    Run,
    SetOption,
    Step,
    TimeLoading,
    WithoutEnvironment,
)
from ort_parity.core.values.data import Data
from ort_parity.providers.registry import chain
from ort_parity.suites.exposing import expose
from ort_parity.suites.feeds import expected_outputs, feeds_for
from ort_parity.suites.library_file import register_step
from ort_parity.suites.model_file import read_model
from ort_parity.suites.provider_checks import (
    option_cases,
    options_alone,
    options_by_provider,
    placement_rule,
    reading_back,
)
from ort_parity.suites.session_steps import option_steps
from ort_parity.suites.spec import ModelSpec

# With these, every tensor gets memory of its own from malloc. Parallel mode is the one way that all three bindings
# have to stop the planner from handing one tensor's buffer on to the next.
_FRESH_MEMORY = (
    SetOption("enable_cpu_mem_arena", False),
    SetOption("enable_mem_pattern", False),
    SetOption("execution_mode", "parallel"),
)
_CLOSING = (Close("outputs"), Close("session"))


def model_checks(
    spec: ModelSpec, providers: Sequence[str] = ("cpu",), *, no_device: bool = False, options_for: Sequence[str] = ()
) -> list[Check]:
    """One check per provider. With no device, a GPU provider also gets one of its options alone.

    The spec may hold options for the providers in `options_for`, though they are not checked now.
    """
    plan = ModelPlan(spec, [*providers, *options_for])
    checks = [plan.check(provider) for provider in providers]
    on_stubs = [provider for provider in providers if no_device and provider != "cpu"]
    return checks + [options_alone(f"{spec.check_id(each)}/options", each, plan.options) for each in on_stubs]


class ModelPlan:
    def __init__(self, spec: ModelSpec, providers: Sequence[str]) -> None:
        self._spec = spec
        self._model = read_model(spec.path)
        libraries = list(map(register_step, dict.fromkeys(spec.libraries)))
        self._setup = [*libraries, *option_steps(spec.session_options)]
        self.options = options_by_provider(spec.provider_options, providers)
        self._exposure = expose(self._model, spec.onnx_outputs) if spec.onnx_outputs else None
        producers = self._exposure.producers if self._exposure else {}
        tolerances = require_usable(Tolerances(spec.atol, spec.rtol), {*self._model.outputs, *producers})
        self._feeds = feeds_for(self._model, spec)
        self._expected = expected_outputs(self._model, spec, producers, len(self._feeds))
        self._terms = Terms(
            tolerances=tolerances,
            generated_inputs=bool(self._model.inputs) and not spec.load_inputs,
            libraries=tuple(step.library.digest for step in libraries),
            producers=producers,
        )

    def check(self, provider: str) -> Check:
        steps = [*self._opening(provider, self._model.file), *self._runs(labels.UNEXPOSED if self._exposure else "")]
        terms = self._terms
        if provider != "cpu":
            steps += [*reading_back(provider, self.options), Describe("placement")]
            rule = placement_rule(provider, self._model.proto, self._spec.allow_cpu)
            terms = replace(
                terms, provider=provider, platform="gpu", placement=rule, options=option_cases(provider, self.options)
            )
        if self._exposure:
            steps += [*_CLOSING, NewOptions(), *self._opening(provider, self._exposure.file), *self._runs("")]
        if self._spec.libraries and provider == "cpu":
            model = self._exposure.file if self._exposure else self._model.file
            fresh = (NewOptions(), PoisonMemory(), *self._opening(provider, model, *_FRESH_MEMORY))
            steps += [*_CLOSING, *fresh, *self._runs(labels.POISONED)]
        return Check(self._spec.check_id(provider), steps, self._oracle(), terms)

    def benchmark(self, provider: str, seconds: float) -> Check:
        """A soak in a session of its own, with nothing profiled or poisoned, and then the ordinary check."""
        check, model = self.check(provider), self._model.file
        soak = [step for step in self._opening(provider, model) if not isinstance(step, EnableProfiling)]
        steps = [
            WithoutEnvironment(),
            TimeLoading(),
            *soak,
            Benchmark(model, self._feeds[0], seconds),
            Close("session"),
            NewOptions(),
            *check.steps,
        ]
        return Check(f"{check.id}/bench", steps, check.expect, replace(check.terms, fresh_process=True, timed=True))

    def _opening(self, provider: str, model: File, *options: Step) -> list[Step]:
        adding = [AddProvider(name, (self.options[name],)) for name in chain(provider)]
        return [*self._setup, *options, *adding, *[EnableProfiling()] * bool(adding), OpenSession(model)]

    def _runs(self, variant: str) -> Iterator[Step]:
        for index, feed in enumerate(self._feeds):
            yield Run(feed, label=labels.prefix(variant, index, len(self._feeds)))

    def _oracle(self) -> Expected[Data] | None:
        values = self._labelled("", self._expected, None)
        if self._exposure:
            values |= self._labelled(labels.UNEXPOSED, self._expected, self._model.outputs)
        return Expected(values, exact=False, partial=True) if values else None

    def _labelled(
        self, variant: str, expected: Sequence[Mapping[str, Data]], only: Collection[str] | None
    ) -> dict[str, Data]:
        return {
            labels.prefix(variant, index, len(expected)) + name: value
            for index, outputs in enumerate(expected)
            for name, value in outputs.items()
            if only is None or name in only
        }

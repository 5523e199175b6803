"""Turns a user's model into checks."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ort_parity.checks.check import Check, Terms, outputs
from ort_parity.checks.options import trying
from ort_parity.checks.providers import GpuProvider, chain
from ort_parity.checks.steps import AddProvider, Describe, EnableProfiling, OpenSession, ReadOptions, Run, Step
from ort_parity.suites.generation import generate_feeds
from ort_parity.suites.library_file import register_step
from ort_parity.suites.model_file import read_model
from ort_parity.suites.provider_checks import option_cases, options_by_provider, placement_rule
from ort_parity.suites.session_steps import option_steps
from ort_parity.suites.spec import ModelSpec
from ort_parity.values.data import Fact


def model_checks(spec: ModelSpec, providers: Sequence[str] = ("cpu",), *, no_device: bool = False) -> list[Check]:
    """One check per provider. With no device, a GPU provider also gets one of its options alone."""
    model = read_model(spec.path)
    setup: list[Step] = [*map(register_step, spec.libraries), *option_steps(spec.session_options)]
    options = options_by_provider(spec.provider_options, providers)
    feeds = generate_feeds(model.inputs, spec)
    runs = [Run(feed, label=f"{index}:" if len(feeds) > 1 else "") for index, feed in enumerate(feeds)]
    terms = Terms(generated_inputs=bool(model.inputs))
    checks = []
    for provider in providers:
        id = f"model/{spec.path.stem}/{provider}"
        if provider == "cpu":
            checks.append(Check(id, [*setup, OpenSession(model.file), *runs], terms=terms))
            continue
        adding = [AddProvider(name, (options[name],)) for name in chain(provider)]
        steps = [
            *setup,
            *adding,
            EnableProfiling(),
            OpenSession(model.file),
            *_reading(provider, options),
            *runs,
            Describe("placement"),
        ]
        on_gpu = replace(terms, provider=provider, platform="gpu", options=option_cases(provider, options))
        checks.append(
            Check(id, steps, terms=replace(on_gpu, placement=placement_rule(provider, model.proto, spec.allow_cpu)))
        )
        if no_device:
            checks.append(_options_alone(f"{id}/options", provider, options))
    return checks


def _reading(provider: str, options: Mapping[GpuProvider, Mapping[str, str]]) -> Iterator[Step]:
    return (ReadOptions(name, tuple(options[name]), aside=True) for name in chain(provider) if options[name])


def _options_alone(id: str, provider: str, options: Mapping[GpuProvider, Mapping[str, str]]) -> Check:
    steps = [
        *(trying(name, AddProvider(name, (options[name],))) for name in chain(provider)),
        *_reading(provider, options),
    ]
    terms = Terms(provider, "stubs", options=option_cases(provider, options))
    return Check(id, steps, outputs(dict.fromkeys(chain(provider), Fact("accepted"))), terms)

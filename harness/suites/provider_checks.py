"""The part of a user's check that an added provider brings: its options, and proof that it ran the model."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ort_parity.core.check import Check, OptionCase, Placement, Terms, outputs
from ort_parity.core.steps import AddProvider, ReadOptions, Step
from ort_parity.core.values.data import Fact
from ort_parity.core.values.onnx_protos import pb
from ort_parity.errors import InputError, choices_remedy
from ort_parity.providers.registry import ADDED_PROVIDERS, PROVIDERS, chain, providers_in
from ort_parity.suites.model_nodes import custom_ops, nodes_of

# By provider: its options' keys and values.
ProviderOptions: TypeAlias = Mapping[str, Mapping[str, str]]


def options_by_provider(options: Mapping[str, str | int | bool], providers: Sequence[str]) -> ProviderOptions:
    """Deals out the user's options, written KEY or PROVIDER:KEY. A bare key goes to each provider that takes it."""
    dealt: dict[str, dict[str, str]] = {}
    for choice in providers:
        for name in chain(choice):
            dealt[name] = {}
    for spelling, value in options.items():
        named, _, key = spelling.rpartition(":")
        if named and named not in ADDED_PROVIDERS:
            raise InputError(f"The option {spelling} names no GPU provider", choices_remedy(named, ADDED_PROVIDERS))
        owners = [named] if named else [name for name in ADDED_PROVIDERS if PROVIDERS[name].takes_option(key)]
        if not owners:
            raise InputError(f"No provider takes the option {key}", f"Write it as PROVIDER:{key}.")
        checked_owners = [name for name in owners if name in dealt]
        if not checked_owners:
            raise InputError(
                f"The option {spelling} is for {owners[0]}, which is not being checked", f"Add -p {owners[0]}."
            )
        for name in checked_owners:
            dealt[name][key] = str(value)
    return dealt


def option_cases(provider: str, options: ProviderOptions) -> tuple[OptionCase, ...]:
    """The cells of the report's option table that the user's options fill."""
    cases = []
    for name in chain(provider):
        cases += [OptionCase(name, key, value, "given") for key, value in options[name].items()]
    return tuple(cases)


def placement_rule(provider: str, model: "pb.ModelProto", allow_cpu: Sequence[str]) -> Placement:
    """What the profile must show: that the provider took a node, and that no custom op fell back to the CPU.

    A chain's later providers are fallbacks, so only its first must take a node.
    """
    custom = custom_ops(model)
    unknown = sorted(set(allow_cpu) - {node.op_type for node in nodes_of(model)})
    if unknown:
        raise InputError(
            f"--allow-cpu names {unknown[0]!r}, and the model has no such op", choices_remedy(unknown[0], custom)
        )
    return Placement(chain(provider)[0], tuple(op for op in custom if op not in allow_cpu))


def read_back_steps(provider: str, options: ProviderOptions) -> list[Step]:
    """The steps that ask the binding what became of the user's options."""
    return [ReadOptions(name, tuple(options[name]), aside=True) for name in chain(provider) if options[name]]


def options_check(id: str, provider: str, options: ProviderOptions) -> Check:
    """The check that tries the user's options against the provider's real parser, with no device."""
    from ort_parity.catalogue.options import trying

    steps: list[Step] = [trying(name, AddProvider(name, (options[name],))) for name in chain(provider)]
    steps += read_back_steps(provider, options)
    expected = outputs(dict.fromkeys(chain(provider), Fact("accepted")))
    platform = providers_in(provider)[0].platform_without_device
    return Check(id, steps, expected, Terms(provider, platform, options=option_cases(provider, options)))

"""The one list of providers. Users name one, or a chain: `a+b` is one session that tries a, then b."""

from collections.abc import Iterable
from itertools import permutations

from ort_parity.core.platforms import Platform
from ort_parity.errors import InputError, choices_remedy
from ort_parity.providers import cpu, cuda, tensorrt
from ort_parity.providers.provider import Provider

PROVIDERS = {provider.name: provider for provider in (cpu.PROVIDER, cuda.PROVIDER, tensorrt.PROVIDER)}
DEFAULT_PROVIDER = cpu.PROVIDER.name
# Those that a session has only if it is asked to add them.
ADDED_PROVIDERS = tuple(name for name in PROVIDERS if name != DEFAULT_PROVIDER)
_CHOICES = (*PROVIDERS, *("+".join(pair) for pair in permutations(reversed(ADDED_PROVIDERS), 2)))


def known_providers(names: Iterable[str]) -> tuple[str, ...]:
    """The providers and chains that a user named, in one spelling and one order. Raises InputError for any other."""
    chosen = {name.lower().replace("executionprovider", "").removesuffix(f"+{DEFAULT_PROVIDER}") for name in names}
    for name in sorted(chosen):
        if name not in _CHOICES:
            raise InputError(f"There is no provider {name!r}", choices_remedy(name, _CHOICES))
    return tuple(choice for choice in _CHOICES if choice in chosen)


def providers_in(choice: str) -> list[Provider]:
    """The declaration of each provider in a chain, or of the one provider."""
    return [PROVIDERS[name] for name in choice.split("+")]


def chain(choice: str) -> list[str]:
    """The names of the providers that a session must add, in order. The default provider needs no adding."""
    return [provider.name for provider in providers_in(choice) if provider.name in ADDED_PROVIDERS]


def platform_of(choice: str) -> Platform:
    """What a worker needs to run a session on this provider or chain."""
    return providers_in(choice)[0].platform


def with_options(choices: Iterable[str]) -> list[str]:
    """Those of the providers or chains whose options can be checked alone, with no device."""
    return [choice for choice in choices if providers_in(choice)[0].options_platform]

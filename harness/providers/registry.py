"""Execution providers, as users name them."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from ort_parity.errors import InputError, choices_remedy

GpuProvider: TypeAlias = Literal["cuda", "tensorrt"]
GPU_PROVIDERS: tuple[GpuProvider, ...] = ("cuda", "tensorrt")
# `a+b` is one session that tries a, then b.
PROVIDERS = ("cpu", "cuda", "tensorrt", "tensorrt+cuda", "cuda+tensorrt")

# What a check's worker runs on: the CPU packages; the GPU packages over link stubs, which is enough for their
# option parsers; or the GPU packages on a GPU.
Platform: TypeAlias = Literal["cpu", "stubs", "gpu"]
# Older providers call into CUDA while they load, and crash on the stubs.
STUBS_SINCE = (1, 24)
# The stubs' text for every error.
STUB_MESSAGE = "ort-parity link stub"


def known_providers(names: Iterable[str]) -> tuple[str, ...]:
    chosen = {name.lower().replace("executionprovider", "").removesuffix("+cpu") for name in names}
    for name in sorted(chosen - set(PROVIDERS)):
        raise InputError(f"There is no provider {name!r}", choices_remedy(name, PROVIDERS))
    return tuple(provider for provider in PROVIDERS if provider in chosen)


def chain(provider: str) -> list[GpuProvider]:
    return [known for name in provider.split("+") for known in GPU_PROVIDERS if known == name]

"""The checks that build a TensorRT engine. They are few and simple, because none has run yet (docs/gpu.md)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from ort_parity.catalogue.building import USUAL_TERMS, needing, on_gpu
from ort_parity.core.check import Check, Terms, outputs
from ort_parity.core.files import BUNDLED
from ort_parity.core.steps import AddProvider, Describe, ProviderRoute, RegisterLibrary
from ort_parity.core.values.data import Fact
from ort_parity.models import gpu_ops

_CUDA = AddProvider("cuda")
_TENSORRT = AddProvider("tensorrt")


def checks() -> Iterator[Check]:
    """The checks of what TensorRT takes from a graph, of adding it, and of the options that show in an engine."""
    standard_ops = gpu_ops.standard_ops()
    yield on_gpu("session/standard-ops/tensorrt", standard_ops, _TENSORRT, ops=["TRTKernel"])
    yield on_gpu(
        "ops/between-subgraphs/tensorrt+cuda",
        gpu_ops.custom_between_standard_ops(),
        _TENSORRT,
        _CUDA,
        ops=["TRTKernel", "CustomOpOne", "TRTKernel"],
    )
    yield from _adding_the_provider()
    yield _engine_files("trt_engine_cache_enable", fp16=False)
    yield _engine_files("trt_fp16_enable", fp16=True)
    yield on_gpu(
        "options/tensorrt/trt_op_types_to_exclude/in-effect",
        standard_ops,
        AddProvider("tensorrt", ({"trt_op_types_to_exclude": "Relu"},)),
        _CUDA,
        ops=["TRTKernel", "Relu"],
        terms=Terms(since=(1, 24)),
    )


def _adding_the_provider() -> Iterator[Check]:
    case = gpu_ops.standard_ops()
    library = RegisterLibrary(BUNDLED)
    for route in get_args(ProviderRoute):
        provider = AddProvider("tensorrt", route=route)
        terms = needing("tensorrt-with-defaults") if route == "default" else USUAL_TERMS
        yield on_gpu(f"register/{route}/library-first/tensorrt", case, library, provider, terms=terms)
        yield on_gpu(f"register/{route}/provider-first/tensorrt", case, provider, library, terms=terms)


def _engine_files(key: str, *, fp16: bool) -> Check:
    """TensorRT may still choose float32 kernels, so fp16 shows in the engine's name and not in the numbers."""
    case = gpu_ops.standard_ops()
    options = {"trt_engine_cache_enable": "True", "trt_engine_cache_path": "{scratch}", "trt_fp16_enable": str(fp16)}
    check = on_gpu(f"options/tensorrt/{key}/in-effect", case, AddProvider("tensorrt", (options,)))
    expect = outputs({**case.outputs, "engines": Fact(1), "fp16 engines": Fact(int(fp16))})
    return replace(check, steps=(*check.steps, Describe("engine-files")), expect=expect)

"""The checks that build a TensorRT engine. They are few and simple, because none has run yet (docs/gpu.md)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from ort_parity.catalogue.building import on_gpu
from ort_parity.core.check import Check, Terms, outputs
from ort_parity.core.files import BUNDLED
from ort_parity.core.steps import AddProvider, Describe, ProviderRoute, RegisterLibrary
from ort_parity.core.values.data import Fact
from ort_parity.models import gpu_ops

_CUDA = AddProvider("cuda")


def checks() -> Iterator[Check]:
    standard, between = gpu_ops.standard_ops(), gpu_ops.custom_between_standard_ops()
    yield on_gpu("session/standard-ops/tensorrt", standard, AddProvider("tensorrt"), ops=["TRTKernel"])
    ops = ["TRTKernel", "CustomOpOne", "TRTKernel"]
    yield on_gpu("ops/between-subgraphs/tensorrt+cuda", between, AddProvider("tensorrt"), _CUDA, ops=ops)
    for route in get_args(ProviderRoute):
        library, adding = RegisterLibrary(BUNDLED), AddProvider("tensorrt", route=route)
        terms = Terms(only=("python", "dotnet") if route == "default" else ())
        for order, steps in {"library-first": (library, adding), "provider-first": (adding, library)}.items():
            yield on_gpu(f"register/{route}/{order}/tensorrt", standard, *steps, terms=terms)
    yield _engine_files("trt_engine_cache_enable", fp16=False)
    yield _engine_files("trt_fp16_enable", fp16=True)
    excluding = AddProvider("tensorrt", ({"trt_op_types_to_exclude": "Relu"},))
    id = "options/tensorrt/trt_op_types_to_exclude/in-effect"
    yield on_gpu(id, standard, excluding, _CUDA, ops=["TRTKernel", "Relu"], terms=Terms(since=(1, 24)))


def _engine_files(key: str, *, fp16: bool) -> Check:
    """TensorRT may still choose float32 kernels, so fp16 shows in the engine's name and not in the numbers."""
    case = gpu_ops.standard_ops()
    options = {"trt_engine_cache_enable": "True", "trt_engine_cache_path": "{scratch}", "trt_fp16_enable": str(fp16)}
    check = on_gpu(f"options/tensorrt/{key}/in-effect", case, AddProvider("tensorrt", (options,)))
    expect = outputs({**case.outputs, "engines": Fact(1), "fp16 engines": Fact(int(fp16))})
    return replace(check, steps=(*check.steps, Describe("engine-files")), expect=expect)

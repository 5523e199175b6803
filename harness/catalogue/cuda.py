"""The register/, ops/ and session/ checks that run on CUDA."""

from collections.abc import Iterator
from typing import get_args

from ort_parity.catalogue.building import on_gpu
from ort_parity.catalogue.ops import LARGE
from ort_parity.core.check import Check
from ort_parity.core.files import BUNDLED
from ort_parity.core.steps import AddProvider, ProviderRoute, RegisterLibrary
from ort_parity.models import arithmetic, gpu_ops


def checks() -> Iterator[Check]:
    """The checks of adding CUDA, and of the library's CUDA kernels."""
    yield from _adding_the_provider()
    yield from _kernels()
    yield on_gpu("session/standard-ops/cuda", gpu_ops.standard_ops())


def _adding_the_provider() -> Iterator[Check]:
    case = arithmetic.custom_op_one()
    library = RegisterLibrary(BUNDLED)
    for route in get_args(ProviderRoute):
        provider = AddProvider("cuda", route=route)
        yield on_gpu(f"register/{route}/library-first/cuda", case, library, provider)
        yield on_gpu(f"register/{route}/provider-first/cuda", case, provider, library)


def _kernels() -> Iterator[Check]:
    cases = {
        "custom-op-one": arithmetic.custom_op_one(),
        "custom-op-one/edges": arithmetic.custom_op_one_edges(),
        "custom-op-one/scalar": arithmetic.custom_op_one(shape=()),
        "custom-op-one/empty": arithmetic.custom_op_one(shape=(0, 5)),
        "custom-op-one/large": arithmetic.custom_op_one(shape=LARGE),
        "custom-op-one/float16": arithmetic.custom_op_one("float16"),
        "custom-op-one/bfloat16": arithmetic.custom_op_one("bfloat16"),
        "scratch": gpu_ops.add_reversed(),
        "cublas-handle": gpu_ops.cublas_triple(),
        "device-id": gpu_ops.device_ids(),
        "stream-order": gpu_ops.after_slow_producer(),
    }
    for name, case in cases.items():
        yield on_gpu(f"ops/{name}/cuda", case)
    # CustomOpTwo has no CUDA kernel.
    ops = ["CustomOpOne", "MemcpyToHost", "CustomOpTwo"]
    yield on_gpu("ops/one-then-two/cuda", arithmetic.one_then_two(), ops=ops, on_cpu=["CustomOpTwo"])

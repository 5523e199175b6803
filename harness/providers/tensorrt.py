"""NVIDIA's TensorRT provider, which needs all that CUDA's does and its own libraries too."""

from collections.abc import Iterator

from ort_parity.providers import cuda
from ort_parity.providers.provider import Provider

_KEYS_SHARED_WITH_CUDA = ("device_id", "has_user_compute_stream", "user_compute_stream")


def _takes_option(key: str) -> bool:
    return key.startswith("trt_") or key in _KEYS_SHARED_WITH_CUDA


def _find_device() -> str:
    from ort_parity.host.nvidia import require_tensorrt

    device = cuda.PROVIDER.find_device()
    require_tensorrt()
    return device


def _examine_machine() -> Iterator[str]:
    from ort_parity.host.nvidia import require_tensorrt

    yield from cuda.PROVIDER.examine_machine()
    require_tensorrt()
    yield "TensorRT's libraries are there"


PROVIDER = Provider(
    name="tensorrt",
    platform="gpu",
    options_platform="stubs",
    takes_option=_takes_option,
    find_device=_find_device,
    needs_cuda_kernels=True,
    check_families=("tensorrt-engines", "tensorrt-options"),
    examine_machine=_examine_machine,
)

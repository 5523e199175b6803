"""NVIDIA's CUDA provider."""

from ort_parity.providers.provider import Provider


def _takes_option(key: str) -> bool:
    return not key.startswith("trt_")


def _find_device() -> str:
    from ort_parity.host.nvidia import find_gpu

    return find_gpu().name


PROVIDER = Provider("cuda", "gpu", "stubs", _takes_option, _find_device, needs_cuda_kernels=True)

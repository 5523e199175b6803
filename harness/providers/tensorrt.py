"""NVIDIA's TensorRT provider."""

from ort_parity.providers.provider import Provider

_KEYS_SHARED_WITH_CUDA = ("device_id", "has_user_compute_stream", "user_compute_stream")


def _takes_option(key: str) -> bool:
    return key.startswith("trt_") or key in _KEYS_SHARED_WITH_CUDA


def _find_device() -> str:
    from ort_parity.host.nvidia import find_gpu, require_tensorrt

    gpu = find_gpu()
    require_tensorrt()
    return gpu.name


PROVIDER = Provider("tensorrt", "gpu", "stubs", _takes_option, _find_device, needs_cuda_kernels=True)

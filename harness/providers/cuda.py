"""NVIDIA's CUDA provider. The driver's module is imported late, since every worker imports this one."""

from collections.abc import Iterator

from ort_parity.providers.provider import Provider


def _takes_option(key: str) -> bool:
    return not key.startswith("trt_")


def _find_device() -> str:
    from ort_parity.host.nvidia import find_gpu

    return find_gpu().name


def _examine_machine() -> Iterator[str]:
    from ort_parity.host.nvidia import find_gpu

    gpu = find_gpu()
    yield f"{gpu.name}, with a driver for CUDA {gpu.cuda_major}"


PROVIDER = Provider(
    name="cuda",
    platform="gpu",
    options_platform="stubs",
    takes_option=_takes_option,
    find_device=_find_device,
    needs_cuda_kernels=True,
    check_families=("cuda-kernels", "cuda-memory", "cuda-options"),
    examine_machine=_examine_machine,
)

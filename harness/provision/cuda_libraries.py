"""The CUDA libraries that one build of ONNX Runtime needs. Builds of one release can need different majors."""

import re
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.binaries import SharedLibrary, read_shared_library
from ort_parity.host.nvidia import Gpu, machine_libraries
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder
from ort_parity.provision.wheels import install_wheels

# NVIDIA's wheel for each library.
_WHEELS = {
    "libcudart": "nvidia-cuda-runtime",
    "libcublas": "nvidia-cublas",
    "libcublasLt": "nvidia-cublas",
    "libcurand": "nvidia-curand",
    "libcufft": "nvidia-cufft",
    "libnvrtc": "nvidia-cuda-nvrtc",
    "libcudnn": "nvidia-cudnn",
}


def provider_libraries(native: Path) -> list[SharedLibrary]:
    paths = [native / f"libonnxruntime_providers_{name}.so" for name in ("cuda", "tensorrt")]
    if not paths[0].is_file():
        raise MachineError(f"The build in {native} has no CUDA provider", "Give a GPU build to --package or --native.")
    try:
        return [read_shared_library(path) for path in paths if path.is_file()]
    except ValueError as error:
        raise MachineError(f"A provider library in {native} is damaged ({error})", "Build or fetch it again.") from None


def cuda_folders(native: Path, gpu: Gpu, cache: Cache) -> list[Path]:
    """What to put on a worker's library path: the machine's libraries where it has them, and wheels for the rest."""
    required = set(provider_libraries(native)[0].needed)
    major = max(
        (int(found[1]) for name in required if (found := re.fullmatch(r"libcudart\.so\.(\d+)", name))),
        default=gpu.cuda_major,
    )
    if major > gpu.cuda_major:
        raise MachineError(
            f"The build in {native} needs CUDA {major}, and the driver supports only {gpu.cuda_major}",
            "Update the driver, or choose an older --ort-version.",
        )
    # The provider opens these only when a node needs them. The last two are TensorRT's.
    needed = required | {"libcudnn.so.9", f"libnvrtc.so.{major}", "libnvinfer.so.10", "libnvonnxparser.so.10"}
    on_machine = machine_libraries()
    if f"libcudart.so.{major}" not in on_machine:
        # cuDNN and cuRAND have one name for every major, so the machine's would be for another.
        on_machine = {name: folder for name, folder in on_machine.items() if _stem(name) not in _WHEELS}
    requirements = sorted(
        {
            _requirement(name, major)
            for name in (required if cache.sealed else needed) - on_machine.keys()
            if _stem(name) in _WHEELS
        }
    )
    folders = [folder for name in sorted(needed) if (folder := on_machine.get(name))]
    return list(dict.fromkeys([*(_install(requirements, major, cache) if requirements else ()), *folders]))


def _stem(soname: str) -> str:
    return soname.partition(".")[0]


def _requirement(soname: str, major: int) -> str:
    wheel = _WHEELS[_stem(soname)]
    # From CUDA 13 on, only cuDNN's wheel has the major in its name.
    suffix = f"-cu{major}" if major < 13 or wheel == "nvidia-cudnn" else ""
    return f"{wheel}{suffix}=={soname.rpartition('.')[2]}.*"


def _install(requirements: list[str], major: int, cache: Cache) -> list[Path]:
    def build(builder: Builder) -> None:
        install_wheels(
            builder,
            ["--no-deps", "--only-binary=:all:", *requirements],
            builder.out,
            failure=f"uv cannot install CUDA {major}'s libraries",
            remedy=f"Install CUDA {major} and cuDNN 9 yourself, and put them on LD_LIBRARY_PATH.",
        )

    folder = cache.entry(
        "cuda", requirements, f"fetching CUDA {major}'s libraries (1 to 2 GB)", build, ["nvidia/*/lib/*"]
    )
    return sorted(folder.glob("nvidia/*/lib"))

"""The CUDA libraries that one build of ONNX Runtime needs. Builds of one release can need different majors."""

from collections.abc import Iterable
from pathlib import Path

from ort_parity.core.versions import release_of
from ort_parity.errors import MachineError
from ort_parity.host.binaries import SharedLibrary, read_shared_library
from ort_parity.host.nvidia import Gpu, machine_libraries
from ort_parity.host.target import library_file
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
    """A GPU build's CUDA provider, and then its TensorRT provider if it has one."""
    cuda = native / library_file("onnxruntime_providers_cuda")
    tensorrt = native / library_file("onnxruntime_providers_tensorrt")
    if not cuda.is_file():
        raise MachineError(f"The build in {native} has no CUDA provider", "Give a GPU build to --package or --native.")
    try:
        return [read_shared_library(path) for path in (cuda, tensorrt) if path.is_file()]
    except ValueError as error:
        raise MachineError(f"A provider library in {native} is damaged ({error})", "Build or fetch it again.") from None


def cuda_folders(native: Path, gpu: Gpu, cache: Cache) -> list[Path]:
    """What to put on a worker's library path: the machine's libraries where it has them, and wheels for the rest."""
    linked = set(provider_libraries(native)[0].needed)
    major = _cuda_major(linked) or gpu.cuda_major
    if major > gpu.cuda_major:
        raise MachineError(
            f"The build in {native} needs CUDA {major}, and the driver supports only {gpu.cuda_major}",
            "Update the driver, or choose an older --ort-version.",
        )
    # The providers open these only when a node needs them. The last two are TensorRT's.
    opened_late = {"libcudnn.so.9", f"libnvrtc.so.{major}", "libnvinfer.so.10", "libnvonnxparser.so.10"}
    on_machine = _machine_libraries_for(major)

    # A bundle can fetch nothing, so it tries without those that may never be opened.
    wanted = linked if cache.in_bundle else linked | opened_late
    missing = [name for name in wanted if name not in on_machine and _stem(name) in _WHEELS]
    folders = _fetch(missing, major, cache) if missing else []
    for name in sorted(linked | opened_late):
        folder = on_machine.get(name)
        if folder and folder not in folders:
            folders.append(folder)
    return folders


def _cuda_major(sonames: Iterable[str]) -> int | None:
    """The major of the CUDA runtime among these libraries. None if the runtime is linked statically."""
    versions = [name.removeprefix("libcudart.so.") for name in sonames if name.startswith("libcudart.so.")]
    return max((release_of(version)[0] for version in versions), default=None)


def _machine_libraries_for(major: int) -> dict[str, Path | None]:
    libraries = machine_libraries()
    if f"libcudart.so.{major}" in libraries:
        return libraries
    # cuDNN and cuRAND have one name for every major, so the machine's would be for another.
    return {name: folder for name, folder in libraries.items() if _stem(name) not in _WHEELS}


def _stem(soname: str) -> str:
    return soname.partition(".")[0]


def _requirement(soname: str, major: int) -> str:
    wheel = _WHEELS[_stem(soname)]
    # From CUDA 13 on, only cuDNN's wheel has the major in its name.
    if major < 13 or wheel == "nvidia-cudnn":
        wheel += f"-cu{major}"
    library_major = soname.rpartition(".")[2]
    return f"{wheel}=={library_major}.*"


def _fetch(sonames: Iterable[str], major: int, cache: Cache) -> list[Path]:
    """Installs the wheels that hold these libraries, and returns the libraries' folders."""
    requirements = sorted({_requirement(soname, major) for soname in sonames})

    def build(builder: Builder) -> None:
        install_wheels(
            builder,
            ["--no-deps", "--only-binary=:all:", *requirements],
            builder.out,
            failure=f"uv cannot install CUDA {major}'s libraries",
            remedy=f"Install CUDA {major} and cuDNN 9 yourself, and put them on LD_LIBRARY_PATH.",
        )

    doing = f"fetching CUDA {major}'s libraries (1 to 2 GB)"
    folder = cache.entry("cuda", requirements, doing, build, ["nvidia/*/lib/*"])
    return sorted(folder.glob("nvidia/*/lib"))

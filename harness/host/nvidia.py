"""What the machine has by way of a GPU, a driver and NVIDIA's libraries."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ort_parity.errors import MachineError

# In a process of its own, so that the controller never initialises CUDA.
_ASK_DRIVER = """
import ctypes
cuda, number, name = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.create_string_buffer(200)
assert cuda.cuInit(0) == 0 and cuda.cuDeviceGetCount(ctypes.byref(number)) == 0 and number.value
cuda.cuDriverGetVersion(ctypes.byref(number)), cuda.cuDeviceGetName(name, 200, 0)
print(number.value, name.value.decode())
"""


@dataclass(frozen=True)
class Gpu:
    name: str
    # The newest CUDA that the driver supports.
    cuda_major: int


def find_gpu() -> Gpu:
    answer = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _ASK_DRIVER], capture_output=True, text=True, check=False
    )
    if answer.returncode:
        lack = "no NVIDIA driver" if "OSError" in answer.stderr else "no GPU that the NVIDIA driver can use"
        raise MachineError(
            f"This machine has {lack}", "Run on one with a GPU, or add --no-device to check the options alone."
        )
    version, _, name = answer.stdout.strip().partition(" ")
    return Gpu(name, int(version) // 1000)


def require_tensorrt() -> None:
    if not any(name.startswith("libnvinfer.so.") for name in machine_libraries()):
        raise MachineError(
            "TensorRT's libraries (libnvinfer.so) are not on this machine",
            "Put TensorRT 10's lib folder on LD_LIBRARY_PATH, or add --no-device to check the options alone.",
        )


def machine_libraries() -> dict[str, Path | None]:
    """NVIDIA's libraries by file name, each with its folder, or None where the loader finds it unaided."""
    sites = [Path(entry) for entry in sys.path if entry]
    toolkits = [Path(home) for home in [os.environ.get("CUDA_HOME")] if home] + sorted(Path("/usr/local").glob("cuda*"))
    folders = [
        *(
            folder
            for site in sites
            for pattern in ("nvidia/*/lib", "tensorrt_libs")
            for folder in sorted(site.glob(pattern))
        ),
        *(toolkit / "lib64" for toolkit in toolkits),
    ]
    found: dict[str, Path | None] = {
        file.name: folder for folder in reversed(folders) for file in folder.glob("lib[cn][uv]*.so.*")
    }
    on_path = (Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder)
    found |= {file.name: None for folder in on_path for file in folder.glob("lib[cn][uv]*.so.*")}
    if ldconfig := shutil.which("ldconfig", path="/sbin:/usr/sbin"):
        listed = subprocess.run([ldconfig, "-p"], capture_output=True, text=True, errors="replace", check=False).stdout
        found |= dict.fromkeys(re.findall(r"^\s*(lib(?:cu|nv)\S+) .*x86-64", listed, re.MULTILINE))
    return found

"""What the machine has by way of a GPU, a driver and NVIDIA's libraries."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.processes import describe_exit
from ort_parity.host.shortages import raise_if_shortage, remedy_for_shortage

_PROBE = Path(__file__).with_name("nvidia_probe.py")
_NO_GPU_REMEDY = "Run on one with a GPU, or add --no-device to check the options alone."
_LIBRARY_NAME = re.compile(r"lib(cu|nv).*\.so\..*")
_LDCONFIG_LINE = re.compile(r"^\s*(lib(?:cu|nv)\S+) .*x86-64", re.MULTILINE)


@dataclass(frozen=True)
class Gpu:
    """The machine's first GPU."""

    name: str
    # The newest CUDA that the driver supports.
    cuda_major: int


def find_gpu() -> Gpu:
    """Asks the driver. Raises MachineError, which says why, if there is no GPU to use."""
    failure = "Cannot ask the NVIDIA driver about this machine's GPU"
    probe = _run([sys.executable, "-I", "-S", str(_PROBE)], failure)
    word, _, details = _last_line(probe.stdout).partition(" ")
    match word:
        case "gpu":
            version, _, name = details.partition(" ")
            return Gpu(name, int(version) // 1000)
        case "no-driver":
            raise MachineError("This machine has no NVIDIA driver", _NO_GPU_REMEDY)
        case "no-gpu":
            raise MachineError("This machine has no GPU that the NVIDIA driver can use", _NO_GPU_REMEDY)
        case "failed":
            reason = details
        case _:
            reason = _last_line(probe.stderr) or f"the probe {describe_exit(probe.returncode)}"
    remedy = remedy_for_shortage(reason) or "Repair the driver, or add --no-device to check the options alone."
    raise MachineError(f"{failure} ({reason})", remedy)


def require_tensorrt() -> None:
    """Raises MachineError unless TensorRT's libraries are on the machine."""
    if not any(name.startswith("libnvinfer.so.") for name in machine_libraries()):
        raise MachineError(
            "TensorRT's libraries (libnvinfer.so) are not on this machine",
            "Put TensorRT 10's lib folder on LD_LIBRARY_PATH, or add --no-device to check the options alone.",
        )


def machine_libraries() -> dict[str, Path | None]:
    """NVIDIA's libraries by file name, each with its folder, or None where the loader finds it unaided."""
    found: dict[str, Path | None] = dict.fromkeys(_known_to_loader())
    for folder in _install_folders():
        for name in _libraries_in(folder):
            found.setdefault(name, folder)
    return found


def toolkit_programs(name: str) -> list[str]:
    """The paths at which an installed CUDA toolkit would have this program, the likeliest first."""
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"])
    return [f"{home}/bin/{name}" for home in homes]


def _known_to_loader() -> list[str]:
    names = []
    for folder in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        names += _libraries_in(Path(folder))
    ldconfig = shutil.which("ldconfig", path="/sbin:/usr/sbin")
    if ldconfig:
        names += _LDCONFIG_LINE.findall(_run([ldconfig, "-p"], "Cannot list the machine's libraries").stdout)
    return names


def _install_folders() -> list[Path]:
    """Where NVIDIA's wheels and toolkits put their libraries, the preferred first."""
    folders = []
    for site in filter(None, sys.path):
        folders += sorted(Path(site).glob("nvidia/*/lib"))
        folders.append(Path(site, "tensorrt_libs"))
    if os.environ.get("CUDA_HOME"):
        folders.append(Path(os.environ["CUDA_HOME"], "lib64"))
    return folders + [toolkit / "lib64" for toolkit in sorted(Path("/usr/local").glob("cuda*"))]


def _libraries_in(folder: Path) -> list[str]:
    try:
        return [file.name for file in folder.iterdir() if _LIBRARY_NAME.fullmatch(file.name)]
    except OSError as error:
        raise_if_shortage(error, f"Cannot look for NVIDIA's libraries in {folder}")
        return []


def _run(command: list[str], failure: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        raise_if_shortage(error, failure)
        raise MachineError(f"{failure}: {error.strerror}", f"Check that {command[0]} can be run.") from None


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]

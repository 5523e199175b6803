"""What this machine is."""

import os
import platform
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ort_parity.errors import MachineError

# The instruction sets that MLAS and ONNX Runtime's CPUIDInfo ask about, as Linux names them. Most of a CPU's other
# flags are mitigations and virtualisation, which differ between hosts that compute the same bits.
_KERNEL_FEATURES = frozenset(
    {
        *("pni", "ssse3", "sse4_1", "f16c", "fma"),
        *("avx", "avx2", "avx_vnni", "avx_vnni_int8", "avx_ne_convert"),
        *("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512_vnni", "avx512_bf16", "avx512_fp16"),
        *("amx_tile", "amx_int8", "amx_bf16"),
    }
)


class Cpu(NamedTuple):
    """A processor, as far as it can change a result."""

    model: str
    # The instruction sets by which ONNX Runtime picks its kernels, sorted.
    features: tuple[str, ...]


def require_supported_platform() -> None:
    """Raises MachineError unless the bindings can run here."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise MachineError(
            f"ort-parity runs bindings only on Linux x86-64, and this is {sys.platform} {platform.machine()}",
            "Use a Linux x86-64 machine or container.",
        )


def host_name() -> str:
    """This machine's name on the network."""
    return platform.node()


def system_name() -> str:
    """The operating system and its release."""
    return f"{platform.system()} {platform.release()}"


@cache
def this_cpu() -> Cpu:
    """This machine's processor."""
    with Path("/proc/cpuinfo").open(errors="replace") as file:
        # The kernel takes its time over each processor, and the first is enough.
        return parse_cpu(file.read(8192))


def parse_cpu(cpuinfo: str) -> Cpu:
    """The first processor that the text of /proc/cpuinfo describes."""
    fields = {}
    for line in cpuinfo.partition("\n\n")[0].splitlines():
        name, _, value = line.partition(":")
        fields[name.strip()] = value.strip()
    features = _KERNEL_FEATURES.intersection(fields.get("flags", "").split())
    return Cpu(fields.get("model name", ""), tuple(sorted(features)))


def usable_processors() -> int:
    """How many logical processors this process may run on. `taskset` lowers it."""
    return len(os.sched_getaffinity(0))


@cache
def physical_cores() -> int:
    """How many cores the machine has, whether or not this process may use them. 0 if it does not say."""
    import psutil

    return psutil.cpu_count(logical=False) or 0

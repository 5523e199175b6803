"""nvcc: the machine's if it has one, or else conda-forge's."""

import os
import shutil
from pathlib import Path

from ort_parity.host.nvidia import toolkit_programs
from ort_parity.provision.cache import Cache
from ort_parity.provision.conda import conda_prefix

# CUDA 12's static runtime works with the drivers for both 12 and 13.
_PACKAGES = ("cuda-nvcc-impl 12.9.*", "cuda-nvcc-tools", "cuda-cudart-static", "cuda-cudart-dev")


def find_nvcc(cache: Cache) -> Path:
    """The `nvcc` program. Fetches it if the machine has none."""
    for candidate in filter(None, (os.environ.get("CUDACXX"), "nvcc", *toolkit_programs("nvcc"))):
        path = shutil.which(candidate)
        if path:
            return Path(path)
    return conda_prefix(cache, "nvcc", "nvcc", _PACKAGES, ["bin/nvcc"]) / "bin/nvcc"

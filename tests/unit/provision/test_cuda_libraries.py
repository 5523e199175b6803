"""Which of CUDA's libraries come from the machine, and which from wheels."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from ort_parity.errors import MachineError
from ort_parity.host.nvidia import Gpu
from ort_parity.provision import cuda_libraries

TOOLKIT = Path("toolkit")
CUDA_12 = ("libcudart.so.12", "libcublas.so.12", "libcudnn.so.9", "libnvrtc.so.12")


@pytest.fixture
def plan(monkeypatch, tmp_path):
    """The wheels and the machine's folders for a build that links to one major, under a driver for CUDA 13."""

    def plan(major, on_machine):
        provider = SimpleNamespace(needed=[f"libcudart.so.{major}", f"libcublas.so.{major}", "libc.so.6"])
        monkeypatch.setattr(cuda_libraries, "provider_libraries", lambda native: [provider])
        monkeypatch.setattr(cuda_libraries, "machine_libraries", lambda: dict.fromkeys(on_machine, TOOLKIT))
        wheels = []

        def entry(name, requirements, *_):
            wheels.extend(requirements)
            return tmp_path

        cache = SimpleNamespace(in_bundle=False, entry=entry)
        return wheels, cuda_libraries.cuda_folders(tmp_path, Gpu("a GPU", 13), cache)

    return plan


def test_only_what_the_machine_lacks_is_fetched(plan):
    assert plan(12, CUDA_12) == ([], [TOOLKIT])
    assert plan(12, CUDA_12[:2]) == (["nvidia-cuda-nvrtc-cu12==12.*", "nvidia-cudnn-cu12==9.*"], [TOOLKIT])


def test_another_majors_cudnn_is_not_used(plan):
    wheels = ["nvidia-cublas==13.*", "nvidia-cuda-nvrtc==13.*", "nvidia-cuda-runtime==13.*", "nvidia-cudnn-cu13==9.*"]
    assert plan(13, CUDA_12) == (wheels, [])


def test_a_driver_that_is_too_old_is_named(plan):
    with pytest.raises(MachineError, match="needs CUDA 14, and the driver supports only 13"):
        plan(14, ())

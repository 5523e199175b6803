"""Only a machine that really lacks a GPU or a library is told so."""

import pytest

from ort_parity.errors import MachineError
from ort_parity.host import nvidia
from support.shortages import no_more_open_files


@pytest.mark.parametrize("ask", [nvidia.find_gpu, nvidia.require_tensorrt])
def test_too_many_open_files_is_no_lack(ask):
    with pytest.raises(MachineError, match=r"Too many open files\. .*ulimit -n"), no_more_open_files():
        ask()


def test_a_driver_that_cannot_load_is_not_absent(tmp_path, monkeypatch):
    (tmp_path / "libcuda.so.1").write_text("not a library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    with pytest.raises(MachineError, match=r"Cannot ask the NVIDIA driver .*file too short"):
        nvidia.find_gpu()


def test_a_probe_that_runs_out_of_memory_is_no_lack(tmp_path, monkeypatch):
    (tmp_path / "probe.py").write_text("raise MemoryError")
    monkeypatch.setattr(nvidia, "_PROBE", tmp_path / "probe.py")
    with pytest.raises(MachineError, match=r"\(MemoryError\)\. Free some memory"):
        nvidia.find_gpu()


def test_libraries_are_found_on_the_loaders_path_and_in_wheels(tmp_path, monkeypatch):
    wheel = tmp_path / "nvidia/cudnn/lib"
    wheel.mkdir(parents=True)
    for file in (wheel / "libcudnn.so.99", wheel / "libcudart.so.99", tmp_path / "libcudart.so.99"):
        file.touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    found = nvidia.machine_libraries()
    assert (found["libcudnn.so.99"], found["libcudart.so.99"]) == (wheel, None)

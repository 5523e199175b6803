"""What a run records of its machine."""

import pytest

from ort_parity.commands.run.header import this_machine
from ort_parity.host import machine
from ort_parity.provision.packages import PackageRequest


def cpu_with(flags):
    return machine.parse_cpu(f"model name\t: Some CPU\nflags\t\t: {flags}\nvmx flags\t: avx512f\n\nflags\t: avx512f\n")


def test_only_the_instruction_sets_that_pick_kernels_are_kept():
    assert cpu_with("fma ibrs avx2 avx hypervisor") == ("Some CPU", ("avx", "avx2", "fma"))
    assert cpu_with("avx avx2 md_clear fma") == cpu_with("fma ibrs avx2 avx hypervisor")
    assert cpu_with("avx avx2 fma avx_vnni") != cpu_with("avx avx2 fma")


@pytest.mark.parametrize(
    ("version", "variable", "threads"), [("1.29.0", "", 6), ("1.29.0", "0", 6), ("1.29.0", "3", 3), ("1.28.0", "3", 6)]
)
def test_default_threads_are_the_physical_cores_unless_the_release_heeds_a_variable(
    monkeypatch, version, variable, threads
):
    monkeypatch.setattr(machine, "physical_cores", lambda: 6)
    monkeypatch.setattr(machine, "usable_processors", lambda: 1)
    monkeypatch.setenv("ORT_INTRA_OP_NUM_THREADS", variable)
    assert this_machine("", [PackageRequest(version)]).default_threads == threads

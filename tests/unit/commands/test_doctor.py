"""`doctor` places blame, and asks each provider about itself."""

from dataclasses import replace

import pytest

from ort_parity.commands.doctor import Diagnosis, Note, Section, diagnose
from ort_parity.providers import cpu, registry

FINE = [Section("a", [Note("ok", ""), Note("later", "")])]
FAULTY = [Section("b", [Note("ok", ""), Note("problem", "")])]


@pytest.mark.parametrize(
    ("machine", "libraries", "status"), [(FINE, FINE, 0), (FINE, FAULTY, 2), (FAULTY, FINE, 3), (FAULTY, FAULTY, 3)]
)
def test_a_faulty_library_is_the_users_input(tmp_path, machine, libraries, status):
    assert Diagnosis(tmp_path, machine, libraries).status == status


def test_a_new_provider_is_not_taken_for_nvidias(monkeypatch):
    provider = replace(cpu.PROVIDER, name="npu", examine_machine=lambda: ["an NPU"])
    monkeypatch.setitem(registry.PROVIDERS, "npu", provider)
    assert diagnose({}, ["cpu", "npu"], [], no_device=False).machine == [Section("npu", [Note("ok", "an NPU")])]

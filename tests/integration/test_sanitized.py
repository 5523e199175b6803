"""The whole catalogue, on an op library built with AddressSanitizer and UBSan."""

import subprocess
from dataclasses import replace

import pytest

from ort_parity.catalogue.building import inference
from ort_parity.catalogue.families import bundled_checks
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.steps import SetOption
from ort_parity.execute.pool import WorkerPool
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.provision.op_library import build_op_library
from ort_parity.store.staging import uses_built_library
from support import ROOT, fault_case, register_step

pytestmark = pytest.mark.sanitize
# Inside the arena, an overrun would land in memory that the sanitizer thinks is valid.
NO_ARENA = (SetOption("enable_cpu_mem_arena", False), SetOption("enable_mem_pattern", False))


@pytest.fixture
def run_sanitized(bindings, provisioned, monkeypatch, tmp_path):
    library = provisioned(build_op_library, Cache(), options={"SANITIZE": True})
    compiler = find_compiler(Cache()).path
    runtimes = [
        subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]

    def run_sanitized(checks):
        monkeypatch.setenv("LD_PRELOAD", ":".join(runtimes))
        # Python itself frees little at exit.
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
        checks = [replace(check, steps=(*NO_ARENA, *check.steps)) for check in checks]
        with WorkerPool() as pool:
            return run_checks(checks, [Settings(tmp_path, ["python"], library=library)], pool, Progress()).report

    return run_sanitized


def test_the_op_library_is_clean(run_sanitized):
    report = run_sanitized(filter(uses_built_library, bundled_checks()))
    failures = [
        (each.id, each.summary, each.bindings["python"].log) for each in report.checks if each.verdict == "wrong"
    ]
    assert (report.exit_status, failures) == (0, [])
    assert report.counts["match"] > 150


def test_a_planted_overrun_is_caught(run_sanitized, compile_library):
    library = compile_library(ROOT / "tests/support/planted_faults.cc", "-fsanitize=address")
    (finding,) = run_sanitized(
        [inference("ops/overrun", fault_case("overflow", "python", (64,)), register_step(library))]
    ).checks
    assert finding.bindings["python"].outcome == "crash"
    assert "heap-buffer-overflow" in finding.bindings["python"].log

import os
import socket
import subprocess
from functools import partial

import pytest
from hypothesis import settings

from ort_parity.bindings import BINDINGS, DEFAULT_VERSION, recipe, wanted_packages
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import MachineError
from ort_parity.execute.launching import launch_for
from ort_parity.execute.pool import Crew
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.provision.op_library import build_op_library, ort_headers
from support import ROOT, UPSTREAM_MODELS, run_cli
from support.gpu import local_gpu_feed

# Its suites are for test_stored_formats.py, and not for our own plugin to collect.
collect_ignore = ["data"]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def provisioned():
    """Calls something that provisions. Outside CI, its failure skips the test."""

    def provisioned(action, *arguments, **keywords):
        try:
            return action(*arguments, **keywords)
        except MachineError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return provisioned


@pytest.fixture(scope="session")
def require_versions(provisioned):
    def require_versions(versions):
        wanted = wanted_packages(versions, {})
        return {binding: provisioned(recipe(binding).provision, wanted[binding], Cache()) for binding in BINDINGS}

    return require_versions


@pytest.fixture(scope="session")
def bindings(require_versions):
    """The launch of each real binding."""
    return require_versions({})


@pytest.fixture(scope="session")
def gpu_packages(provisioned, bindings):
    """The launch of each binding's GPU package, over link stubs."""
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("RestoreSources") and (feed := provisioned(local_gpu_feed, DEFAULT_VERSION)):  # noqa: SIM112
            patch.setenv("RestoreSources", str(feed), prepend=";")
        return {
            name: provisioned(launch_for, name, each, "stubs", Cache())
            for name, each in wanted_packages({}, {}).items()
        }


@pytest.fixture(scope="session")
def op_library(provisioned):
    return provisioned(build_op_library, Cache())


@pytest.fixture(scope="session")
def compile_library(provisioned):
    """Builds a real op library from one source file, once for all test runs."""

    def compile_library(source, *flags):
        def build(shop):
            compiler = find_compiler(Cache())
            options = ["-std=c++17", "-shared", "-fPIC", "-DORT_API_MANUAL_INIT", "-isystem", ort_headers(Cache())]
            options += ["-static-libstdc++"] * compiler.provisioned
            subprocess.run([compiler.path, *options, source, *flags, "-o", shop.out / "libtest.so"], check=True)

        return provisioned(Cache().entry, "test-library", (digest_of_file(source), flags), "", build) / "libtest.so"

    return compile_library


@pytest.fixture(scope="session")
def faults(compile_library, bindings):
    # Never unloaded, so that its atexit handler runs at exit.
    return compile_library(ROOT / "tests/support/planted_faults.cc", "-Wl,-z,nodelete")


@pytest.fixture
def cli(tmp_path):
    return partial(run_cli, tmp_path)


@pytest.fixture(scope="session")
def crew(bindings):
    with Crew(keep_warm=True) as crew:
        yield crew


@pytest.fixture
def run(crew, tmp_path):
    """Runs checks in the real bindings, on workers that stay warm."""

    def run(*checks, out="run", **settings):
        return run_checks(checks, [Settings(tmp_path / out, **settings)], crew, Progress()).report

    return run


@pytest.fixture
def upstream():
    if not UPSTREAM_MODELS.is_dir():
        pytest.skip(f"ONNX Runtime's own test models are not at {UPSTREAM_MODELS}")
    return UPSTREAM_MODELS


@pytest.fixture
def dead_url():
    """A local port that is ours and refuses every connection."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"

import os
import socket
import subprocess

import pytest

from ort_parity.bindings import BINDINGS
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.values.digests import digest_of_file
from ort_parity.core.versions import DEFAULT_VERSION
from ort_parity.errors import MachineError
from ort_parity.execute.launching import launch_for
from ort_parity.execute.pool import WorkerPool
from ort_parity.execute.recipes import recipe
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.provision.op_library import build_op_library, ort_headers
from support import ROOT, UPSTREAM_MODELS
from support.gpu import local_gpu_feed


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
        def build(builder):
            compiler = find_compiler(Cache())
            options = ["-std=c++17", "-shared", "-fPIC", "-DORT_API_MANUAL_INIT", "-isystem", ort_headers(Cache())]
            options += ["-static-libstdc++"] * compiler.provisioned
            subprocess.run([compiler.path, *options, source, *flags, "-o", builder.out / "libtest.so"], check=True)

        return provisioned(Cache().entry, "test-library", (digest_of_file(source), flags), "", build) / "libtest.so"

    return compile_library


@pytest.fixture(scope="session")
def faults(compile_library, bindings):
    # Never unloaded, so that its atexit handler runs at exit.
    return compile_library(ROOT / "tests/support/planted_faults.cc", "-Wl,-z,nodelete")


@pytest.fixture(scope="session")
def pool(bindings):
    with WorkerPool(keep_warm=True) as pool:
        yield pool


@pytest.fixture
def run(pool, tmp_path):
    """Runs checks in the real bindings, on workers that stay warm."""

    def run(*checks, out="run", **settings):
        return run_checks(checks, [Settings(tmp_path / out, **settings)], pool, Progress()).report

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

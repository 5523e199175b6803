"""A bundle runs with only Python."""

import shutil
import subprocess
import sys
import tarfile

import pytest

from support import run_cli


def unpacked(cli, tmp_path, *flags):
    """The command that runs a new bundle, in a network namespace of its own where the system allows one."""
    assert cli("bundle", "--out", "b.tar.gz", *flags).status == 0
    with tarfile.open(tmp_path / "b.tar.gz") as archive:
        archive.extractall(tmp_path / "a runner", filter="tar")
    offline = [shutil.which("unshare") or "unshare", "--user", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"], capture_output=True).returncode:
        offline = []
    return [*offline, sys._base_executable, tmp_path / "a runner/ort-parity-bundle/ort-parity"]


@pytest.fixture
def nothing_installed(tmp_path, dead_url):
    proxies = dict.fromkeys(("http_proxy", "https_proxy"), dead_url)
    return {
        "PATH": "/nowhere",
        "HOME": str(tmp_path / "home"),
        "JAVA_HOME": "",
        "DOTNET_ROOT": "",
        "PYTHONPATH": "",
        **proxies,
    }


def test_a_cpu_bundle_needs_no_network_jdk_or_dotnet(cli, bindings, op_library, nothing_installed, tmp_path):
    command = unpacked(cli, tmp_path)
    assert list((tmp_path / "a runner/ort-parity-bundle/cache").glob("onnx-*.schema"))
    result = run_cli(tmp_path, "run", "-k", "ops/", "-k", "types/string", env=nothing_installed, command=command)
    assert (result.status, result.stderr, result.report["parity"]) == (0, "", True), result.stdout
    for binding in result.report["bindings"].values():
        assert "ort-parity-bundle" in binding["loaded"][0]["native_path"]
    in_locales = run_cli(tmp_path, "run", "-b", "java", "-k", "environment/", env=nothing_installed, command=command)
    assert (in_locales.status, in_locales.report["gaps"]) == (0, []), in_locales.stdout
    other = run_cli(
        tmp_path, "run", "-k", "ops/span", "--ort-version=java=1.28.0", env=nothing_installed, command=command
    )
    assert other.status == 3
    assert "which a bundle cannot do" in other.stdout


def test_a_gpu_bundle_on_the_wheels_build_is_under_350_mb(cli, gpu_packages, nothing_installed, tmp_path):
    command = unpacked(cli, tmp_path, "-p", "cuda,tensorrt", "--native", "wheel")
    assert (tmp_path / "b.tar.gz").stat().st_size < 350e6
    result = run_cli(
        tmp_path, "run", "-p", "cuda,tensorrt", "--no-device", "-k", "/good", env=nothing_installed, command=command
    )
    assert (result.status, result.report["parity"]) == (0, True), result.stdout
    shutil.rmtree(tmp_path / "a runner")

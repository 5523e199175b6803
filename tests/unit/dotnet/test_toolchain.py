"""Which of the machine's .NET installations will do."""

import pytest

from ort_parity.dotnet.toolchain import Dotnet, installed_dotnets, newest_runtime
from ort_parity.errors import MachineError
from support.shortages import no_more_open_files


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("DOTNET_ROOT", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(runtimes, sdks=()):
        for version in runtimes:
            (tmp_path / "shared/Microsoft.NETCore.App" / version).mkdir(parents=True)
        for version in sdks:
            (tmp_path / "sdk" / version).mkdir(parents=True)

    return install


@pytest.mark.parametrize(
    ("runtimes", "sdks", "found"),
    [
        (["8.0.1", "10.0.0-rc.1.2"], ["8.0.100", "10.0.100-rc.1.2", "NuGetFallbackFolder"], [(10, True)]),
        (["8.0.1", "9.0.0"], ["8.0.100", "8old.bak"], [(8, True)]),
        (["9.0.0"], [], [(9, False)]),
        (["8.0.1"], ["9.0.100"], []),
        (["6.0.1"], ["6.0.100"], []),
    ],
)
def test_the_newest_sdk_needs_its_own_runtime(install, tmp_path, runtimes, sdks, found):
    install(runtimes, sdks)
    assert installed_dotnets() == [Dotnet(tmp_path, *each) for each in found]


def test_runtimes_are_ordered_by_number(install, tmp_path):
    install(["8.0.9", "8.0.10", "8.0.10-rc.1", "9.0.0"])
    assert newest_runtime(tmp_path, 8).name == "8.0.10"


def test_too_many_open_files_is_no_missing_sdk(install):
    install(["8.0.1"], ["8.0.100"])
    with pytest.raises(MachineError, match="Too many open files"), no_more_open_files():
        installed_dotnets()

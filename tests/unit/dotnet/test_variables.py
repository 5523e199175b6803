"""A worker's CLR starts as a plain program's would."""

import pytest

from ort_parity.dotnet.variables import worker_variables
from ort_parity.host import icu

INVARIANT = "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An installation on a machine with no ICU."""
    monkeypatch.setattr(icu, "_LOADER_CACHE", tmp_path / "nothing")
    monkeypatch.setattr(icu, "_SYSTEM_FOLDERS", ())
    for name in (INVARIANT, "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "dotnet"


def test_cultures_are_turned_off_only_where_there_is_no_icu(root):
    assert worker_variables(root)[INVARIANT] == "1"
    (root.parent / "libicui18n.so.78").touch()
    assert INVARIANT not in worker_variables(root)


@pytest.mark.parametrize(
    ("chosen", "value", "ours"),
    [
        (INVARIANT, "0", INVARIANT),
        ("COMPlus_TieredPGO", "1", "DOTNET_TieredPGO"),
        ("DOTNET_ROLL_FORWARD", "LatestMajor", "DOTNET_ROLL_FORWARD"),
    ],
)
def test_the_users_choice_wins(root, monkeypatch, chosen, value, ours):
    monkeypatch.setenv(chosen, value)
    assert ours not in worker_variables(root)

"""uv is handed pip's index."""

from types import SimpleNamespace

import pytest

from ort_parity.errors import MachineError
from ort_parity.provision.wheels import install_wheels


@pytest.fixture
def uv_environment(tmp_path, monkeypatch):
    """What uv would be started with, given this pip.conf."""
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))

    def uv_environment(config):
        (tmp_path / "pip.conf").write_text(config)
        given = {}
        builder = SimpleNamespace(scratch=tmp_path, run=lambda command, env, **_: given.update(env))
        install_wheels(builder, [], tmp_path, failure="", remedy="")
        return {name: value for name, value in given.items() if name.startswith("UV_")}

    return uv_environment


def test_the_nearest_setting_wins(uv_environment, monkeypatch):
    config = "[global]\nindex-url = https://file.invalid"
    assert uv_environment(config) == {"UV_DEFAULT_INDEX": "https://file.invalid"}
    monkeypatch.setenv("PIP_INDEX_URL", "https://variable.invalid")
    assert uv_environment(config) == {"UV_DEFAULT_INDEX": "https://variable.invalid"}
    monkeypatch.setenv("UV_INDEX_URL", "https://uv.invalid")
    assert uv_environment(config) == {}


def test_a_broken_pip_conf_is_named_and_not_quoted(uv_environment):
    with pytest.raises(MachineError, match=r"pip\.conf cannot be parsed") as raised:
        uv_environment("index-url = https://me:hunter2@feed.invalid")
    assert "hunter2" not in str(raised.value)

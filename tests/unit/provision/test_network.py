"""Tools are given every authority and the proxy that pip would use."""

from pathlib import Path

import pytest

from ort_parity.provision import network
from ort_parity.provision.network import network_variables
from ort_parity.provision.tools import variables_like

CERTIFICATE = "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n"


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    for name in variables_like(r"(?i)\w+_proxy|PIP_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|CONDA_SSL_VERIFY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    monkeypatch.setattr(network, "SYSTEM_STORES", [tmp_path / "system.pem"])


def test_with_no_settings_and_no_store_each_tool_keeps_its_own_authorities(tmp_path):
    assert network_variables(tmp_path) == {}


@pytest.mark.parametrize("variable", ["PIP_CERT", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"])
def test_a_named_authority_is_added_to_the_systems(tmp_path, monkeypatch, variable):
    monkeypatch.setattr(network, "_is_sound", lambda certificate: True)
    (tmp_path / "system.pem").write_text("# A comment\n" + CERTIFICATE.format("system"))
    own = tmp_path / "0123abcd.0"
    own.write_text(CERTIFICATE.format("own") + CERTIFICATE.format("system"))
    monkeypatch.setenv(variable, str(tmp_path if variable == "SSL_CERT_DIR" else own))
    assert Path(network_variables(tmp_path)["SSL_CERT_FILE"]).read_text() == own.read_text()


def test_a_damaged_certificate_is_left_out(tmp_path):
    (tmp_path / "system.pem").write_text(CERTIFICATE.format("AAAA"))
    assert network_variables(tmp_path) == {}


def test_the_environments_proxy_wins_over_pips(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_PROXY", "pip.invalid:1")
    monkeypatch.setenv("HTTPS_PROXY", "http://own.invalid:2")
    variables = network_variables(tmp_path)
    assert (variables["https_proxy"], variables["HTTP_PROXY"]) == ("http://own.invalid:2", "http://pip.invalid:1")

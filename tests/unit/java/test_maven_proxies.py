"""The environment's proxy is added to Maven's own settings."""

from xml.etree import ElementTree

from ort_parity.java.maven_proxies import write_settings_with_proxies


def test_the_installations_mirrors_and_proxies_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "me:a%3Cb@proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", ".corp.invalid, 10.1.0.0/16,feed.invalid:8443")
    (tmp_path / "own.xml").write_text(
        '<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">'
        "<mirrors><mirror><id>m</id></mirror></mirrors><proxies><proxy><id>own</id></proxy></proxies></settings>"
    )
    write_settings_with_proxies(tmp_path / "own.xml", tmp_path / "copy.xml")
    settings = ElementTree.parse(tmp_path / "copy.xml")
    assert (settings.findtext("mirrors/mirror/id"), settings.findtext("proxies/proxy/id")) == ("m", "own")
    assert {field.tag: field.text for field in settings.find("proxies/proxy[protocol='https']")} == {
        "id": "ort-parity-https",
        "protocol": "https",
        "host": "proxy.invalid",
        "port": "3128",
        "username": "me",
        "password": "a<b",
        "nonProxyHosts": "corp.invalid|*.corp.invalid|10.1.*|feed.invalid|*.feed.invalid",
    }

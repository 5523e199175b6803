"""The environment's proxy is added to Maven's own settings."""

from xml.etree import ElementTree

from ort_parity.java.maven_proxies import has_own_proxy, write_settings_with_proxies


def test_the_installations_mirrors_and_proxies_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "me:a%3Cb@proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", ".corp.invalid, 10.2.0.0/15,feed.invalid:8443")
    (tmp_path / "own.xml").write_text(
        '<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">'
        "<mirrors><mirror><id>m</id></mirror></mirrors><proxies><proxy><id>own</id></proxy></proxies></settings>"
    )
    variables = write_settings_with_proxies(tmp_path / "own.xml", tmp_path / "copy.xml")
    settings = ElementTree.parse(tmp_path / "copy.xml")
    assert (settings.findtext("mirrors/mirror/id"), settings.findtext("proxies/proxy/id")) == ("m", "own")
    assert {field.tag: field.text for field in settings.find("proxies/proxy[protocol='https']")} == {
        "id": "ort-parity-https",
        "protocol": "https",
        "host": "proxy.invalid",
        "port": "3128",
        "username": "me",
        "password": "${env.ORT_PARITY_HTTPS_PROXY_PASSWORD}",
        "nonProxyHosts": "corp.invalid|*.corp.invalid|10.2.*|10.3.*|feed.invalid|*.feed.invalid",
    }
    assert variables == {"ORT_PARITY_HTTPS_PROXY_PASSWORD": "a<b"}


def test_settings_that_choose_a_proxy_are_told_apart(tmp_path):
    answers = []
    for proxies in ("", "<proxy><active>false</active></proxy>", "<proxy><host>own</host></proxy>"):
        (tmp_path / "own.xml").write_text(f"<settings><proxies>{proxies}</proxies></settings>")
        answers.append(has_own_proxy(tmp_path / "own.xml"))
    assert answers == [False, False, True]

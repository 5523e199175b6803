"""Tells Maven of the environment's proxy. It takes one that has a password only from a settings.xml."""

from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from ort_parity.errors import MachineError
from ort_parity.provision.network import proxies


def write_settings_with_proxies(original: Path, copy: Path) -> None:
    """Copies Maven's settings, if there are any, and adds the proxies after their own, which Maven then prefers."""
    try:
        settings = ElementTree.parse(original).getroot() if original.is_file() else ElementTree.Element("settings")
    except ElementTree.ParseError as error:
        raise MachineError(f"Maven's settings in {original} cannot be parsed ({error})", "Correct that file.") from None
    # Maven would not know the tags by the prefixes that they would be written with.
    settings.attrib.clear()
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
    listed = settings.find("proxies")
    if listed is None:
        listed = ElementTree.SubElement(settings, "proxies")
    urls = proxies()
    exempt_hosts = urls.pop("no", "").replace(",", " ").split()
    for scheme, url in urls.items():
        # Maven's settings have no way to name a SOCKS proxy.
        if not url.startswith("socks"):
            proxy = ElementTree.SubElement(listed, "proxy")
            for tag, text in _describe(scheme, url, exempt_hosts).items():
                ElementTree.SubElement(proxy, tag).text = text
    # It may hold a password, for as long as Maven runs.
    copy.touch(0o600)
    ElementTree.ElementTree(settings).write(copy, encoding="utf-8")


def _describe(scheme: str, url: str, exempt_hosts: list[str]) -> dict[str, str]:
    try:
        proxy = urlsplit(url)
        port = proxy.port or 80
    except ValueError:
        raise MachineError(
            f"The proxy for {scheme} is no URL", f"Write {scheme.upper()}_PROXY as http://USER:PASSWORD@HOST:PORT."
        ) from None
    fields = {
        "id": f"ort-parity-{scheme}",
        "protocol": scheme,
        "host": proxy.hostname or "",
        "port": str(port),
        "username": unquote(proxy.username or ""),
        "password": unquote(proxy.password or ""),
        "nonProxyHosts": "|".join(pattern for host in exempt_hosts for pattern in _host_patterns(host)),
    }
    return {tag: text for tag, text in fields.items() if text}


def _host_patterns(host: str) -> list[str]:
    """An item of NO_PROXY in Maven's terms, which have a wildcard but no ranges of addresses and no ports."""
    address, _, bits = host.partition("/")
    if bits in ("8", "16", "24") and "." in address:
        return [".".join([*address.split(".")[: int(bits) // 8], "*"])]
    if address.count(":") == 1:
        address = address.partition(":")[0]
    domain = address.lstrip("*.")
    return [domain, f"*.{domain}"] if domain else ["*"]

"""Tells Maven of the environment's proxy. It takes one that has a password only from a settings.xml."""

import math
from ipaddress import IPv4Network
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from ort_parity.errors import MachineError
from ort_parity.provision.network import proxies

# So that no file in the cache holds a password, even if the run is killed.
_PASSWORD_VARIABLE = "ORT_PARITY_{scheme}_PROXY_PASSWORD"


def has_own_proxy(settings_file: Path) -> bool:
    """Whether these settings of Maven's choose a proxy. They then also say which hosts need none."""
    listed = _read(settings_file).findall("proxies/proxy")
    return any(proxy.findtext("active", "true").strip() != "false" for proxy in listed)


def write_settings_with_proxies(original: Path, copy: Path) -> dict[str, str]:
    """Copies Maven's settings, if there are any, and adds the proxies. Returns the variables that the copy names."""
    settings = _read(original)
    listed = settings.find("proxies")
    if listed is None:
        listed = ElementTree.SubElement(settings, "proxies")
    urls = proxies()
    exempt_hosts = urls.pop("no", "").replace(",", " ").split()
    variables = {}
    for scheme, url in urls.items():
        # Maven's settings have no way to name a SOCKS proxy.
        if url.startswith("socks"):
            continue
        fields = _describe(scheme, url, exempt_hosts)
        if "password" in fields:
            name = _PASSWORD_VARIABLE.format(scheme=scheme.upper())
            variables[name] = fields["password"]
            fields["password"] = f"${{env.{name}}}"
        proxy = ElementTree.SubElement(listed, "proxy")
        for tag, text in fields.items():
            ElementTree.SubElement(proxy, tag).text = text
    copy.touch(0o600)
    ElementTree.ElementTree(settings).write(copy, encoding="utf-8")
    return variables


def _read(file: Path) -> ElementTree.Element:
    try:
        settings = ElementTree.parse(file).getroot() if file.is_file() else ElementTree.Element("settings")
    except ElementTree.ParseError as error:
        raise MachineError(f"Maven's settings in {file} cannot be parsed ({error})", "Correct that file.") from None
    # Maven would not know the tags by the prefixes that they would be written with.
    settings.attrib.clear()
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
    return settings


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
    if bits and "." in address:
        return _range_patterns(host)
    if address.count(":") == 1:
        address = address.partition(":")[0]
    domain = address.lstrip("*.")
    return [domain, f"*.{domain}"] if domain else ["*"]


def _range_patterns(text: str) -> list[str]:
    """A range of IPv4 addresses, as patterns that each end at a dot. None if it is no range."""
    try:
        network = IPv4Network(text, strict=False)
    except ValueError:
        return []
    fixed_numbers = math.ceil(network.prefixlen / 8)
    patterns = []
    for part in network.subnets(new_prefix=8 * fixed_numbers):
        numbers = str(part.network_address).split(".")[:fixed_numbers]
        patterns.append(".".join([*numbers, "*"][:4]))
    return patterns

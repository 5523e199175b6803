"""The certificate authorities and the proxy that pip would use, in the one form that the other tools read."""

import os
import re
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.certificates import SYSTEM_STORES
from ort_parity.host.shortages import raise_if_shortage
from ort_parity.provision.pip_settings import pip_setting

_AUTHORITY_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "CONDA_SSL_VERIFY")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_INQUIRY_SECONDS = 10


def network_variables(scratch: Path) -> dict[str, str]:
    """The variables that let a tool download wherever pip can. They may name a file that this writes in `scratch`."""
    variables = {}
    for name, value in proxies().items():
        # Tools differ in which spelling they read.
        variables[f"{name}_proxy"] = variables[f"{name.upper()}_PROXY"] = value
    authorities = write_authorities(scratch)
    if authorities:
        variables["SSL_CERT_FILE"] = str(authorities)
    return variables


def proxies() -> dict[str, str]:
    """The proxy's URL for `http` and for `https`, and under `no` the hosts that need none. Each only if it is set."""
    found = {}
    for scheme in ("http", "https"):
        url = _proxy_variable(scheme) or _proxy_variable("all") or readable_pip_setting("proxy")
        if url:
            found[scheme] = url if "://" in url else f"http://{url}"
    if _proxy_variable("no"):
        found["no"] = _proxy_variable("no")
    return found


def write_authorities(scratch: Path) -> Path | None:
    """One PEM file of all the authorities that the system trusts or the user has named. None if there are none."""
    named = [readable_pip_setting("cert"), *(os.environ.get(variable, "") for variable in _AUTHORITY_VARIABLES)]
    places = [Path(place).expanduser() for paths in named for place in paths.split(os.pathsep) if place]
    certificates = []
    for place in dict.fromkeys([*places, *SYSTEM_STORES]):
        certificates += _certificates_in(place)
    # One that is damaged would have OpenSSL refuse the whole file.
    certificates = list(filter(_is_sound, dict.fromkeys(certificates)))
    if not certificates:
        return None
    file = scratch / "authorities.pem"
    file.write_bytes(b"\n".join(certificates) + b"\n")
    return file


def why_unreachable(url: str, scratch: Path) -> str:
    """What goes wrong when the URL is opened with the tools' proxy and authorities, or "" if nothing does."""
    import ssl
    import urllib.request
    from http.client import HTTPException

    try:
        context = ssl.create_default_context(cafile=write_authorities(scratch))
        handlers = (urllib.request.ProxyHandler(proxies()), urllib.request.HTTPSHandler(context=context))
        urllib.request.build_opener(*handlers).open(url, timeout=_INQUIRY_SECONDS).close()
    except (OSError, ValueError, HTTPException) as error:
        return f"{url}: {error}"
    return ""


def _is_sound(certificate: bytes) -> bool:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificate.decode("ascii"))
    except (ssl.SSLError, UnicodeDecodeError):
        return False
    return True


def readable_pip_setting(name: str) -> str:
    """One of pip's settings, or "" if they cannot be read."""
    try:
        return pip_setting(name)
    except MachineError:
        # Settings that stop pip need not stop the tools of other languages.
        return ""


def _proxy_variable(name: str) -> str:
    return os.environ.get(f"{name}_proxy") or os.environ.get(f"{name.upper()}_PROXY", "")


def _certificates_in(place: Path) -> list[bytes]:
    """Those of a file, or of a folder. One that cannot be read has none, as for OpenSSL."""
    try:
        if place.is_dir():
            # OpenSSL trusts only the files that are named for their hash.
            return [each for file in sorted(place.glob("????????.[0-9]")) for each in _certificates_in(file)]
        return _CERTIFICATE.findall(place.read_bytes())
    except OSError as error:
        raise_if_shortage(error, f"Cannot read {place}")
        return []

"""The ways in which a download fails, as uv, rattler, Maven and NuGet word them."""

from typing import NamedTuple


class DownloadFault(NamedTuple):
    """A reason, on the way to a registry, why nothing can be fetched from it."""

    # It follows "because".
    cause: str
    remedy: str
    wording: str


# The more telling first, since a tool often adds the general words of the last.
DOWNLOAD_FAULTS = (
    DownloadFault(
        "its registry's certificate is out of date, or is another host's",
        "Check this machine's clock, and the address of the registry.",
        r"certificate (has )?expired|not valid yet|NotValidForName|not valid for name|validity check failed"
        r"|doesn't match (any of the subject|common name)|No (subject alternative|name matching)|NotTimeValid"
        r"|RemoteCertificateNameMismatch|Hostname mismatch|not yet valid",
    ),
    DownloadFault(
        "its registry's certificate is not trusted",
        "Set SSL_CERT_FILE to a PEM file of your company's certificate authority, or add that to the system's store.",
        r"invalid peer certificate|certificate verify failed|PKIX path|remote certificate is invalid|UntrustedRoot",
    ),
    DownloadFault(
        "the proxy refuses the request",
        "Check the address, user and password in HTTPS_PROXY or pip's `proxy`, or list the registry in NO_PROXY.",
        r"tunnel error|unsuccessful tunnel|proxy authenticat|proxy authorization|proxy tunnel|Tunnel refused"
        r"|Tunnel connection failed|(status|status code):? '?407",
    ),
    DownloadFault(
        "its registry refuses the request",
        "Check the user and password that your settings give for it, and that any proxy lets you reach it.",
        r"\b401\W+Unauthorized|\b403\W+Forbidden|status( code)?: 40[13]\b",
    ),
    DownloadFault(
        "its registry cannot be reached",
        "The first run needs the network: connect, or set a mirror or a proxy as docs/provisioning.md describes.",
        r"dns error|failed to lookup|connection (refused|reset|closed)|unknown ?host|network is unreachable|timed out"
        r"|error sending request|NU1301|could not transfer|failure in name resolution|name or service not known",
    ),
)

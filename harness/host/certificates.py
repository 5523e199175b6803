"""Where this system keeps the certificate authorities that it trusts."""

from pathlib import Path

# Those of Debian, Red Hat, SUSE and Alpine. A company adds its own authority to them.
SYSTEM_STORES = (
    Path("/etc/ssl/certs/ca-certificates.crt"),
    Path("/etc/pki/tls/certs/ca-bundle.crt"),
    Path("/etc/ssl/ca-bundle.pem"),
    Path("/etc/ssl/cert.pem"),
)

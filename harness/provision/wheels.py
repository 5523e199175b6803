"""Python packages, installed by uv into a folder of their own."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ort_parity.provision.network import network_variables, readable_pip_setting
from ort_parity.provision.pip_settings import pip_setting
from ort_parity.provision.tools import Builder, variables_like

# The variables of uv's that say where packages come from. Its others are for the user's own projects.
_FEED_VARIABLES = re.compile(
    r"UV_(\w*INDEX\w*|FIND_LINKS|EXCLUDE_NEWER|OFFLINE|CONFIG_FILE|NO_(SYSTEM_)?CONFIG|KEYRING_PROVIDER|CREDENTIALS_DIR"
    r"|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|HTTP_\w+|REQUEST_TIMEOUT|CONCURRENT_\w+)"
)
NO_SUCH_WHEEL = r"no version of|has no wheels|has no usable wheels|wheel is compatible with|dependency is incompatible"


def install_wheels(
    builder: Builder,
    arguments: Sequence[str | Path],
    target: Path,
    *,
    failure: str,
    remedy: str,
    remedies: Mapping[str, str] | None = None,
) -> None:
    """Runs `uv pip install` with these arguments. The keywords are as for `Builder.run`."""
    import uv

    # This ends uv's search of the folders above the cache. It still reads the user's and the system's settings.
    (builder.scratch / "uv.toml").touch()
    # Without --no-cache, uv would keep a second copy, and could mistake a rebuilt wheel for the last one.
    command: list[str | Path] = [uv.find_uv_bin(), "pip", "install", "--no-cache", "--python", sys.executable]
    # Those settings may say otherwise, for the user's own projects.
    command += ["--link-mode=hardlink", "--no-require-hashes"]
    builder.run(
        [*command, "--target", target, *arguments],
        env=network_variables(builder.scratch) | _pip_options(),
        without=[name for name in variables_like("UV_.*") if not _FEED_VARIABLES.fullmatch(name)],
        failure=failure,
        remedy=remedy,
        remedies=remedies,
    )


def _pip_options() -> dict[str, str]:
    """uv reads none of pip's settings, so this hands them over, unless uv has been given its own."""
    variables = {}
    if not os.environ.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}:
        variables["UV_DEFAULT_INDEX"] = pip_setting("index-url")
    if "SSL_CLIENT_CERT" not in os.environ:
        variables["SSL_CLIENT_CERT"] = readable_pip_setting("client-cert")
    return {name: value for name, value in variables.items() if value}

"""Python packages, installed by uv into a folder of their own."""

import configparser
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ort_parity.provision.tools import Builder


def install_wheels(
    builder: Builder, arguments: Sequence[str | Path], target: Path, *, failure: str, remedy: str
) -> None:
    import uv

    # Without --no-cache, uv would keep a second copy, and could mistake a rebuilt wheel for the last one.
    command: list[str | Path] = [uv.find_uv_bin(), "pip", "install", "--no-cache", "--python", sys.executable]
    builder.run([*command, "--target", target, *arguments], env=_pip_mirror(), failure=failure, remedy=remedy)


def _pip_mirror() -> dict[str, str]:
    """uv reads none of pip's settings, so hand over the index, unless uv has been given its own."""
    if "UV_DEFAULT_INDEX" in os.environ or "UV_INDEX_URL" in os.environ:
        return {}
    home = Path.home()
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    files = ["/etc/pip.conf", home / ".pip/pip.conf", config_home / "pip/pip.conf", Path(sys.prefix, "pip.conf")]
    config = configparser.RawConfigParser(strict=False)
    config.read([*map(str, files), os.environ.get("PIP_CONFIG_FILE", "")], encoding="utf-8")
    index = os.environ.get("PIP_INDEX_URL") or config.get("global", "index-url", fallback="")
    return {"UV_DEFAULT_INDEX": index} if index else {}

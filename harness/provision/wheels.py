"""Python packages, installed by uv into a folder of their own."""

import configparser
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.shortages import raise_if_shortage
from ort_parity.host.user_folders import pip_config_files
from ort_parity.provision.tools import Builder


def install_wheels(
    builder: Builder, arguments: Sequence[str | Path], target: Path, *, failure: str, remedy: str
) -> None:
    """Runs `uv pip install` with these arguments. `failure` and `remedy` are as for `Builder.run`."""
    import uv

    # Without --no-cache, uv would keep a second copy, and could mistake a rebuilt wheel for the last one.
    command: list[str | Path] = [uv.find_uv_bin(), "pip", "install", "--no-cache", "--python", sys.executable]
    builder.run([*command, "--target", target, *arguments], env=_pip_mirror(), failure=failure, remedy=remedy)


def _pip_mirror() -> dict[str, str]:
    """uv reads none of pip's settings, so this hands it pip's index, unless uv has been given its own."""
    if "UV_DEFAULT_INDEX" in os.environ or "UV_INDEX_URL" in os.environ:
        return {}
    index = os.environ.get("PIP_INDEX_URL") or _configured_index()
    return {"UV_DEFAULT_INDEX": index} if index else {}


def _configured_index() -> str:
    config = configparser.RawConfigParser(strict=False)
    for file in pip_config_files():
        try:
            config.read_string(file.read_text("utf-8"))
        except OSError as error:
            # Most of them do not exist.
            raise_if_shortage(error, f"Cannot read {file}")
        except (configparser.Error, UnicodeDecodeError):
            # The parser's own message quotes the line, which may hold a password.
            raise MachineError(
                f"pip's settings in {file} cannot be parsed", "Correct that file, or set PIP_INDEX_URL."
            ) from None
    return config.get("global", "index-url", fallback="")

"""Reads pip's settings, which on many machines are the only ones that say how to reach the network."""

import configparser
import os

from ort_parity.errors import MachineError
from ort_parity.host.shortages import raise_if_shortage
from ort_parity.host.user_folders import pip_config_files


def pip_setting(name: str) -> str:
    """What `pip install` would take for an option such as `index-url`, or ""."""
    variable = f"PIP_{name.upper().replace('-', '_')}"
    if os.environ.get(variable):
        return os.environ[variable]
    config = _read_files()
    return config.get("install", name, fallback="") or config.get("global", name, fallback="")


class _Parser(configparser.RawConfigParser):
    """Takes `index_url` for `index-url`, as pip does."""

    def optionxform(self, optionstr: str) -> str:
        return optionstr.lower().replace("_", "-").removeprefix("--")


def _read_files() -> _Parser:
    config = _Parser(strict=False)
    for file in pip_config_files():
        try:
            config.read_string(file.read_text("utf-8"))
        except OSError as error:
            # Most of them do not exist.
            raise_if_shortage(error, f"Cannot read {file}")
        except (configparser.Error, UnicodeDecodeError):
            # The parser's own message quotes the line, which may hold a password.
            raise MachineError(
                f"pip's settings in {file} cannot be parsed",
                f"Correct that file, or set PIP_CONFIG_FILE={os.devnull} to do without it.",
            ) from None
    return config

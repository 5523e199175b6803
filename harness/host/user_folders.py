"""Where this user's own files go."""

import os
import sys
from pathlib import Path


def cache_root() -> Path:
    """The folder of the per-user cache. It may not exist yet."""
    chosen = os.environ.get("ORT_PARITY_CACHE")
    if chosen:
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("ort-parity")


def working_folder_is_gone() -> bool:
    """Whether this process's working folder has been deleted."""
    try:
        Path.cwd()
    except FileNotFoundError:
        return True
    return False


def folder_to_start_in() -> Path | None:
    """A working folder for a child, if ours has been deleted: a JVM does not start in one that has."""
    return Path("/") if working_folder_is_gone() else None


def pip_config_files() -> list[Path]:
    """Where pip looks for its settings. A later file overrides an earlier one."""
    if os.environ.get("PIP_CONFIG_FILE") == os.devnull:
        return []
    home = Path.home()
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    files = [Path(folder, "pip/pip.conf") for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    files += [Path("/etc/pip.conf"), home / ".pip/pip.conf", config_home / "pip/pip.conf", Path(sys.prefix, "pip.conf")]
    if os.environ.get("PIP_CONFIG_FILE"):
        files.append(Path(os.environ["PIP_CONFIG_FILE"]))
    return files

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


def pip_config_files() -> list[Path]:
    """Where pip looks for its settings. A later file overrides an earlier one."""
    home = Path.home()
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    files = [Path("/etc/pip.conf"), home / ".pip/pip.conf", config_home / "pip/pip.conf", Path(sys.prefix, "pip.conf")]
    if os.environ.get("PIP_CONFIG_FILE"):
        files.append(Path(os.environ["PIP_CONFIG_FILE"]))
    return files

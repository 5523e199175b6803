"""Where this user's own files go."""

import os
from pathlib import Path


def cache_root() -> Path:
    """The folder of the per-user cache. It may not exist yet."""
    chosen = os.environ.get("ORT_PARITY_CACHE")
    if chosen:
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("ort-parity")

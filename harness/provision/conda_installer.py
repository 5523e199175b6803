"""A script that installs conda-forge packages.

Usage: conda_installer.py SUBDIR PREFIX FINAL_PREFIX solve|exact SPEC...
"""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import rattler
import yaml


def channel() -> str:
    """conda-forge, or the mirror of it that the user's conda is set to use."""
    settings: dict[str, Any] = {}
    condarc = Path(os.environ.get("CONDARC") or Path.home() / ".condarc")
    if condarc.is_file():
        settings = yaml.safe_load(condarc.read_bytes()) or {}
    custom_channels = settings.get("custom_channels") or {}
    base = os.environ.get("CONDA_CHANNEL_ALIAS") or custom_channels.get("conda-forge") or settings.get("channel_alias")
    return f"{base.rstrip('/')}/conda-forge" if base else "conda-forge"


async def install(subdir: str, prefix: str, final_prefix: str, mode: str, *specs: str) -> None:
    """Installs into `prefix`, for use once that is renamed to `final_prefix`. `exact` leaves dependencies out."""
    downloads = Path("downloads").resolve()
    client = rattler.Client.from_config(rattler.Config.load_from_default_locations("pixi"))
    gateway = rattler.Gateway(cache_dir=downloads, client=client)
    if mode == "solve":
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve([channel()], specs, gateway=gateway, virtual_packages=machine)
    else:
        records = [await _newest(gateway, [subdir, "noarch"], spec) for spec in specs]
    await rattler.install(
        records, prefix, cache_dir=downloads, client=client, show_progress=False, alternative_target_prefix=final_prefix
    )


async def _newest(gateway: rattler.Gateway, subdirs: Sequence[Any], spec: str) -> rattler.RepoDataRecord:
    by_subdir = await gateway.query([channel()], subdirs, [spec], recursive=False)
    candidates = [record for records in by_subdir for record in records]
    if not candidates:
        raise LookupError(f"the channel has no {spec}")
    return max(candidates, key=lambda record: (record.version, record.build_number))


if __name__ == "__main__":
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:
        print(f"error: {' '.join(str(error).split())}", file=sys.stderr, flush=True)
        os._exit(1)
    # rattler's threads can still be calling into Python, and would crash it as it finalizes.
    os._exit(0)

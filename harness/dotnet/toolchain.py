"""A .NET SDK: the machine's where it fits, or else conda-forge's."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ort_parity.provision.cache import Cache
from ort_parity.provision.conda import conda_prefix

OLDEST_DOTNET = 8
RUNTIMES = "shared/Microsoft.NETCore.App"
DOTNET_ENV = {
    # No ICU is needed then.
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    # Or each process leaves its debugger pipes in the temporary folder when killed.
    "DOTNET_EnableDiagnostics": "0",
    # Profiling the bridge's code costs more than it saves: the work is all in native code.
    "DOTNET_TieredPGO": "0",
}


class Dotnet(NamedTuple):
    root: Path
    major: int
    has_sdk: bool


def installed_dotnets() -> Iterator[Dotnet]:
    roots = [Path(root) for root in [os.environ.get("DOTNET_ROOT")] if root]
    roots += [Path(program).resolve().parent for program in [shutil.which("dotnet")] if program]
    return filter(None, map(_inspect, roots))


def provision_dotnet(cache: Cache) -> Dotnet:
    vital = ["lib/dotnet/dotnet", "lib/dotnet/host/fxr/*/*", f"lib/dotnet/{RUNTIMES}/*/*.so"]
    root = conda_prefix(cache, "dotnet-sdk", "the .NET SDK", [f"dotnet-sdk {OLDEST_DOTNET}.*"], vital) / "lib/dotnet"
    return Dotnet(root, OLDEST_DOTNET, has_sdk=True)


def _inspect(root: Path) -> Dotnet | None:
    runtimes, sdks = _majors(root / RUNTIMES), _majors(root / "sdk")
    # `dotnet build` uses the newest SDK, and so targets that SDK's own runtime.
    major = max(sdks or runtimes, default=0)
    return Dotnet(root, major, bool(sdks)) if major >= OLDEST_DOTNET and major in runtimes else None


def _majors(folder: Path) -> set[int]:
    return {int(release.name.split(".")[0]) for release in folder.glob("[0-9]*.*")}

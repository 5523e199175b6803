"""A .NET SDK: the machine's where it fits, or else conda-forge's."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ort_parity.core.versions import release_of
from ort_parity.host.shortages import raise_if_shortage
from ort_parity.provision.cache import Cache
from ort_parity.provision.conda import conda_prefix

OLDEST_DOTNET = 8
_RUNTIMES = "shared/Microsoft.NETCore.App"
# For the SDK.
DOTNET_ENV = {
    # No ICU is needed then.
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    # Or each process leaves its debugger pipes in the temporary folder when killed.
    "DOTNET_EnableDiagnostics": "0",
}


class Dotnet(NamedTuple):
    """An installation of .NET that is new enough."""

    root: Path
    # Of the runtime that the bridge is built for and runs on.
    major: int
    has_sdk: bool


def installed_dotnets() -> list[Dotnet]:
    """The machine's own installations, the preferred first."""
    roots = []
    if os.environ.get("DOTNET_ROOT"):
        roots.append(Path(os.environ["DOTNET_ROOT"]))
    program = shutil.which("dotnet")
    if program:
        roots.append(Path(program).resolve().parent)
    return list(filter(None, map(_inspect, roots)))


def provision_dotnet(cache: Cache) -> Dotnet:
    """conda-forge's SDK."""
    vital = ["lib/dotnet/dotnet", "lib/dotnet/host/fxr/*/*", f"lib/dotnet/{_RUNTIMES}/*/*.so"]
    root = conda_prefix(cache, "dotnet-sdk", "the .NET SDK", [f"dotnet-sdk {OLDEST_DOTNET}.*"], vital) / "lib/dotnet"
    return Dotnet(root, OLDEST_DOTNET, has_sdk=True)


def newest_runtime(root: Path, major: int) -> Path:
    """The folder of an installation's newest runtime of this major. A release is newer than its previews."""
    runtimes = _releases(root / _RUNTIMES)
    candidates = [folder for folder, release in runtimes.items() if release[0] == major]
    return max(candidates, key=lambda folder: (runtimes[folder], "-" not in folder.name, folder.name))


def _inspect(root: Path) -> Dotnet | None:
    runtime_majors = {release[0] for release in _releases(root / _RUNTIMES).values()}
    sdk_majors = {release[0] for release in _releases(root / "sdk").values()}
    # `dotnet build` uses the newest SDK, and so targets that SDK's own runtime.
    major = max(sdk_majors or runtime_majors, default=0)
    if major < OLDEST_DOTNET or major not in runtime_majors:
        return None
    return Dotnet(root, major, has_sdk=bool(sdk_majors))


def _releases(parent: Path) -> dict[Path, tuple[int, int, int]]:
    """The folders in `parent` that are named for a version, each with its numbers."""
    try:
        folders = list(parent.iterdir())
    except OSError as error:
        raise_if_shortage(error, f"Cannot look for .NET in {parent}")
        return {}
    releases = {}
    for folder in folders:
        # NuGetFallbackFolder lies among the SDKs.
        with suppress(ValueError):
            releases[folder] = release_of(folder.name)
    return releases

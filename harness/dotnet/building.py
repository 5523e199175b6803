"""Builds the bridge with the SDK, whatever the environment and the folders above the cache hold."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ort_parity.dotnet.toolchain import DOTNET_ENV, Dotnet
from ort_parity.dotnet.user_packages import Package
from ort_parity.dotnet.variables import fitting_variables
from ort_parity.host.target import RUNTIME_ID
from ort_parity.provision.network import network_variables, why_unreachable
from ort_parity.provision.tools import Builder

PROJECT = [Path(__file__).with_name(name) for name in ("Bridge.csproj", "Bridge.cs", "Timing.cs")]

# MSBuild takes each variable for a property, in any case: VERSION, PLATFORM, OutDir. Those that its targets read have
# no `_` between their words. The other names here are settings of MSBuild's and the runtime's own.
_COULD_CHANGE_A_BUILD = re.compile(r"_*[^_]*|(DOTNET|COMPlus|CORECLR|MSBUILD).*", re.IGNORECASE)
# Those among them that the system needs, and those that say where packages come from.
_NEEDED = re.compile(
    r"PATH|HOME|USER|LOGNAME|TMPDIR|TZ|KRB5\w*|DOTNET_(CLI_HOME|SYSTEM_NET_\w+)"
    r"|Restore(Sources|AdditionalProjectSources|FallbackFolders|ConfigFile|IgnoreFailedSources)",
    re.IGNORECASE,
)


def build_bridge(builder: Builder, dotnet: Dotnet, native_package: Package) -> None:
    """Restores the packages, and leaves the bridge and all that it needs in the entry."""
    for source in PROJECT:
        shutil.copy(source, builder.scratch)
    # The cache may lie inside someone's own .NET project. Of these files, only the nearest is read.
    (builder.scratch / "global.json").write_text("{}")
    (builder.scratch / "Directory.Build.rsp").touch()
    properties = {
        "OrtNativePackage": native_package.id,
        "OrtVersion": native_package.version,
        "ImportDirectoryBuildProps": "false",
        "ImportDirectoryBuildTargets": "false",
        "ImportDirectoryPackagesProps": "false",
    }
    settings = [f"-p:{name}={value}" for name, value in properties.items()]
    own_variables = DOTNET_ENV | fitting_variables() | {"DOTNET_ROOT": str(dotnet.root)}
    variables = own_variables | network_variables(builder.scratch)
    # NuGet reads this spelling by itself, and takes a password's escapes for its letters. The runtime reads the others.
    variables.pop("http_proxy", None)
    builder.run(
        [dotnet.root / "dotnet", "build", "-c", "Release", "--disable-build-servers", *settings],
        env=variables,
        without=["http_proxy", *_unwanted_variables(builder.scratch)],
        inquire=lambda output: _why_the_feed_failed(output, builder.scratch),
        failure=f"dotnet cannot restore and build {native_package.id} {native_package.version}",
        remedy=f"Check NuGet.Config, and that the SDK in {dotnet.root} can build a program.",
        remedies={
            r"NU110[23]: .* Microsoft\.ML\.OnnxRuntime": (
                "Choose a release that your NuGet feed has, with --ort-version dotnet=VERSION."
            ),
            r"NU110[0-3]": "Add a feed that has that package, in NuGet.Config or RestoreSources.",
            r"error CS\d+|NU1202": "Its API is not the one that ort-parity calls. Choose a newer release.",
        },
    )
    for built in builder.scratch.glob(f"bin/Release/*/{RUNTIME_ID}/*"):
        shutil.move(built, builder.out)


def _why_the_feed_failed(output: str, scratch: Path) -> str:
    """SDK 8 says the same of a feed that is down, one that it does not trust and one that a proxy refuses."""
    feed = re.search(r"service index for source (https?://[^\s@]+)\.$", output, re.MULTILINE)
    return why_unreachable(feed[1], scratch) if feed else ""


def _unwanted_variables(scratch: Path) -> list[str]:
    # A feed's address or password may be given as %NAME%.
    in_settings = set()
    for file in _nuget_settings(scratch):
        if file.is_file() and os.access(file, os.R_OK):
            in_settings.update(re.findall(r"%(\w+)(?=%)", file.read_text(errors="replace")))
    unwanted = [name for name in os.environ if _COULD_CHANGE_A_BUILD.fullmatch(name) and not _NEEDED.fullmatch(name)]
    return [name for name in unwanted if name not in in_settings]


def _nuget_settings(scratch: Path) -> Iterator[Path]:
    """The files that NuGet may read its feeds from."""
    home = Path(os.environ.get("DOTNET_CLI_HOME") or Path.home())
    yield from home.glob(".nuget/NuGet/**/*.[Cc]onfig")
    for folder in scratch.parents:
        yield from (folder / name for name in ("NuGet.Config", "NuGet.config", "nuget.config"))
    yield from (Path(value) for name, value in os.environ.items() if name.lower() == "restoreconfigfile")

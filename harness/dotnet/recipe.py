"""Provides ONNX Runtime's NuGet packages and a .NET runtime."""

import json
from pathlib import Path

from ort_parity.core.values.digests import digest_of_file
from ort_parity.core.versions import release_of
from ort_parity.dotnet import user_packages
from ort_parity.dotnet.building import PROJECT, build_bridge
from ort_parity.dotnet.toolchain import Dotnet, installed_dotnets, newest_runtime, provision_dotnet
from ort_parity.dotnet.user_packages import Package
from ort_parity.dotnet.variables import worker_variables
from ort_parity.execute.protocol import Launch
from ort_parity.execute.recipes import StartFaults
from ort_parity.provision.bundling import BundledRuntime
from ort_parity.provision.cache import Cache
from ort_parity.provision.native_builds import CORE_LIBRARY, with_native
from ort_parity.provision.packages import PackageRequest
from ort_parity.provision.tools import Builder

_VITAL = ("**/*", "Bridge.dll", "Bridge.runtimeconfig.json", "Microsoft.ML.OnnxRuntime.dll", CORE_LIBRARY)

START_FAULTS = StartFaults(
    package_wording=r"Microsoft\.ML\.OnnxRuntime|libonnxruntime|DllNotFoundException|EntryPointNotFoundException",
    # Less those that only say where .NET is, or that only the SDK reads.
    variables=r"(DOTNET|COMPlus|CORECLR|CLR)_(?!ROOT|CLI_|NOLOGO|TOOLS|SKIP_|GENERATE_|ADD_|RUNNING_|\w*VERSION$)\w+",
    remedy="Check that a .NET program runs here, or set DOTNET_ROOT to a .NET where one does.",
)


def check_packages(files: tuple[Path, ...]) -> None:
    """Raises InputError unless these are a native package and its Managed one."""
    user_packages.read_pair(files)


def provision(wanted: PackageRequest, cache: Cache) -> Launch:
    """Restores the packages, builds the bridge against them, and says how to start a worker."""
    native_package = _native_package(wanted)
    identity = (native_package.id, wanted.package_identity(), *map(digest_of_file, PROJECT))
    dotnet = _choose_dotnet(identity, cache)

    def build(builder: Builder) -> None:
        for file in wanted.files:
            user_packages.install(file, builder.scratch / "packages")
        build_bridge(builder, dotnet, native_package)

    doing = f"setting up {native_package.id} {native_package.version}"
    package = cache.entry("dotnet", (identity, dotnet.major), doing, build, _VITAL)
    if isinstance(wanted.native, Path):
        package = with_native(_managed_files(package), wanted.native, cache)
    return Launch(
        "dotnet", {"root": str(dotnet.root), "package": str(package)}, str(package), worker_variables(dotnet.root)
    )


def bundled_runtime(launch: Launch, cache: Cache) -> BundledRuntime:
    """The host, and the one runtime that the bridge was built for, with no SDK."""
    root = Path(launch.settings["root"])
    config = json.loads(Path(launch.settings["package"], "Bridge.runtimeconfig.json").read_bytes())
    major = release_of(config["runtimeOptions"]["framework"]["version"])[0]
    parts = [root / "dotnet", root / "host", newest_runtime(root, major)]
    files = {f"dotnet/{part.relative_to(root)}": part.resolve() for part in parts}
    return BundledRuntime(files, locations={"DOTNET_ROOT": "dotnet"})


def _native_package(wanted: PackageRequest) -> Package:
    if wanted.files:
        return user_packages.read_pair(wanted.files)
    # Over another native build, the GPU package's large libraries would go unused.
    if wanted.gpu and not wanted.native:
        return Package("Microsoft.ML.OnnxRuntime.Gpu.Linux", wanted.version)
    return Package("Microsoft.ML.OnnxRuntime", wanted.version)


def _choose_dotnet(identity: object, cache: Cache) -> Dotnet:
    for dotnet in installed_dotnets():
        # A runtime with no SDK is enough once the bridge has been built.
        if dotnet.has_sdk or cache.find("dotnet", (identity, dotnet.major), _VITAL):
            return dotnet
    return provision_dotnet(cache)


def _managed_files(package: Path) -> list[Path]:
    """The built bridge, less the native libraries and the cache's own hidden files."""
    return [file for file in package.iterdir() if file.is_file() and not file.name.startswith((".", "libonnxruntime"))]

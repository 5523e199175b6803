"""Provides ONNX Runtime's NuGet packages and a .NET runtime."""

import shutil
from pathlib import Path

from ort_parity.core.values.digests import digest_of_file
from ort_parity.dotnet import user_packages
from ort_parity.dotnet.toolchain import DOTNET_ENV, Dotnet, installed_dotnets, provision_dotnet
from ort_parity.execute.protocol import Launch
from ort_parity.provision.cache import Cache
from ort_parity.provision.native_builds import with_native
from ort_parity.provision.packages import PackageRequest
from ort_parity.provision.tools import Builder

_PROJECT = [Path(__file__).with_name(name) for name in ("Bridge.csproj", "Bridge.cs", "Timing.cs")]


def check_packages(files: tuple[Path, ...]) -> None:
    user_packages.read_pair(files)


def provision(wanted: PackageRequest, cache: Cache) -> Launch:
    native_package, version = (
        "Microsoft.ML.OnnxRuntime" + ".Gpu.Linux" * (wanted.gpu and not wanted.native),
        wanted.version,
    )
    if wanted.files:
        native_package, version = user_packages.read_pair(wanted.files)
    identity = (native_package, wanted.package_identity(), *map(digest_of_file, _PROJECT))
    # A runtime with no SDK is enough once the package has been built.
    usable = (found for found in installed_dotnets() if found.has_sdk or cache.find("dotnet", (identity, found.major)))
    dotnet = next(usable, None) or provision_dotnet(cache)

    def build(builder: Builder) -> None:
        for file in wanted.files:
            user_packages.install(file, builder.scratch / "packages")
        _build_bridge(builder, dotnet, native_package, version)

    package = cache.entry("dotnet", (identity, dotnet.major), f"setting up {native_package} {version}", build)
    if isinstance(wanted.native, Path):
        managed = [
            file for file in package.glob("[!.]*") if file.is_file() and not file.name.startswith("libonnxruntime")
        ]
        package = with_native(managed, wanted.native, cache)
    return Launch("dotnet", {"root": str(dotnet.root), "package": str(package)}, str(package), DOTNET_ENV)


def _build_bridge(builder: Builder, dotnet: Dotnet, native_package: str, version: str) -> None:
    for source in _PROJECT:
        shutil.copy(source, builder.scratch)
    properties = {
        "OrtNativePackage": native_package,
        "OrtVersion": version,
        # The cache may lie inside someone's own .NET project.
        "ImportDirectoryBuildProps": "false",
        "ImportDirectoryBuildTargets": "false",
        "ImportDirectoryPackagesProps": "false",
    }
    arguments = ["-c", "Release", "--disable-build-servers", *(f"-p:{key}={item}" for key, item in properties.items())]
    builder.run(
        [dotnet.root / "dotnet", "build", *arguments],
        env=DOTNET_ENV | {"DOTNET_ROOT": str(dotnet.root)},
        failure=f"dotnet cannot restore and build {native_package} {version}",
        remedy="Choose a release that your NuGet feed has, with --ort-version dotnet=VERSION.",
    )
    for built in builder.scratch.glob("bin/Release/*/linux-x64/*"):
        shutil.move(built, builder.out)

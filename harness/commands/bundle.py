"""Packs the harness, its bindings and their runtimes into one archive that needs only Python."""

import importlib.metadata
import io
import json
import os
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement

import ort_parity.customop_lib
import ort_parity.models
from ort_parity.core.platforms import Platform
from ort_parity.dotnet.toolchain import RUNTIMES
from ort_parity.errors import InputError, writing
from ort_parity.execute.launching import launch_for
from ort_parity.java.toolchain import provision_jdk
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library
from ort_parity.provision.packages import PackageRequest
from ort_parity.provision.tools import Builder
from ort_parity.provision.wheels import install_wheels

_TOP = "ort-parity-bundle"
# Needed only to fill a cache.
_BUILD_TOOLS = ("cmake", "ninja", "py-rattler", "pyyaml", "uv")
_CARRIED_ENTRIES = ("python", "java", "dotnet", "op-library", "link-stubs")
_JAVA_MODULES = "java.base,java.logging,java.sql,jdk.unsupported,jdk.zipfs"


def write_bundle(
    out: Path, packages: Mapping[str, PackageRequest], providers: Sequence[str], python: str, cache: Cache
) -> None:
    """`packages` holds the bindings to carry."""
    if out.is_dir() or (out.exists() and not _is_bundle(out)):
        raise InputError(f"{out} exists, and is no bundle", "Choose another --out, such as bundle.tar.gz.")
    # The GPU packages are the same over stubs as on a GPU.
    platforms: set[Platform] = {"cpu" if provider == "cpu" else "stubs" for provider in providers}
    contents: dict[str, Path] = {"site": _dependencies(python, cache), **dict(_harness())}
    for binding, wanted in packages.items():
        native = (
            replace(wanted.native, for_python=python) if isinstance(wanted.native, PackageRequest) else wanted.native
        )
        for platform in platforms:
            launch = launch_for(binding, replace(wanted, native=native, for_python=python), platform, cache)
            if binding == "dotnet":
                contents |= _dotnet_runtime(Path(launch.settings["root"]), Path(launch.settings["package"]))
    if "java" in packages:
        contents["java"] = _java_runtime(cache) / "image"
    for platform in platforms:
        build_op_library(cache, cuda=platform != "cpu")
    contents |= {
        f"cache/{each.name}": each for each in sorted(cache.used) if each.name.rpartition("-")[0] in _CARRIED_ENTRIES
    }
    flags = list(
        dict.fromkeys(flag for binding, wanted in packages.items() for flag in _flags(binding, wanted, contents))
    )
    _archive(out, contents, {"python": python, "bindings": list(packages), "flags": flags})


def _is_bundle(path: Path) -> bool:
    try:
        with tarfile.open(path) as archive:
            first = archive.next()
    except (tarfile.TarError, OSError):
        return path.is_file() and path.stat().st_size == 0
    return first is not None and first.name.startswith(_TOP)


def _flags(binding: str, wanted: PackageRequest, contents: dict[str, Path]) -> Iterator[str]:
    """What selects this package inside the bundle. Adds the user's own files to its contents."""
    yield f"--ort-version={binding}={wanted.version}"
    for file in wanted.files:
        contents[f"packages/{file.name}"] = file.resolve()
        yield f"--package={binding}={{here}}/packages/{file.name}"
    if isinstance(wanted.native, PackageRequest):
        yield from _flags("python", wanted.native, contents)
        yield "--native=wheel"
    elif wanted.native:
        contents |= {f"native/{file.name}": file.resolve() for file in wanted.native.glob("libonnxruntime*.so*")}
        yield "--native={here}/native"


def _harness() -> Iterator[tuple[str, Path]]:
    yield "site/ort_parity", Path(ort_parity.__file__).parent
    for package in (ort_parity.models, ort_parity.customop_lib):
        # In an editable install these lie apart from the rest.
        if (folder := Path(package.__path__[0])).parent != Path(ort_parity.__file__).parent:
            yield f"site/ort_parity/{folder.name}", folder


def _dependencies(python: str, cache: Cache) -> Path:
    """The versions installed here, so that the bundle generates the same inputs."""
    requirements = map(Requirement, importlib.metadata.requires("ort-parity") or ())
    names = [each.name for each in requirements if not each.marker and each.name not in _BUILD_TOOLS]
    pins = [f"{name}=={importlib.metadata.version(name)}" for name in names]

    def build(builder: Builder) -> None:
        install_wheels(
            builder,
            [f"--python-version={python}", "--python-platform=x86_64-manylinux_2_28", "--only-binary=:all:", *pins],
            builder.out,
            failure=f"uv cannot fetch the harness's dependencies for Python {python}",
            remedy="Make the bundle under the Python that will run it.",
        )

    return cache.entry("bundle-site", (python, pins), f"fetching the harness's dependencies for Python {python}", build)


def _java_runtime(cache: Cache) -> Path:
    # conda-forge's JDK, since a distribution's own links to that distribution's libraries.
    def build(builder: Builder) -> None:
        builder.run(
            [
                provision_jdk(cache) / "bin/jlink",
                "--add-modules",
                _JAVA_MODULES,
                "--no-header-files",
                "--output",
                builder.out / "image",
            ],
            failure="jlink cannot make a Java runtime",
            remedy="Delete the cache's jdk folder, and try again.",
        )

    return cache.entry("bundle-java", _JAVA_MODULES, "making a small Java runtime", build)


def _dotnet_runtime(root: Path, package: Path) -> dict[str, Path]:
    config = json.loads((package / "Bridge.runtimeconfig.json").read_bytes())
    major = config["runtimeOptions"]["framework"]["version"].partition(".")[0]
    parts = [root / "dotnet", root / "host", max((root / RUNTIMES).glob(f"{major}.*"))]
    return {f"dotnet/{part.relative_to(root)}": part.resolve() for part in parts}


def _archive(out: Path, contents: Mapping[str, Path], manifest: Mapping[str, object]) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if "__pycache__" in member.name else member

    launcher = Path(__file__).with_name("bundle_launcher.in").read_bytes()
    partial = out.with_name(f"{out.name}.{os.getpid()}.part")
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            with tarfile.open(partial, "w:gz", compresslevel=4) as archive:
                for name, content in {"ort-parity": launcher, "bundle.json": json.dumps(manifest).encode()}.items():
                    member = tarfile.TarInfo(f"{_TOP}/{name}")
                    member.size, member.mode = len(content), 0o755
                    archive.addfile(member, io.BytesIO(content))
                for name, path in contents.items():
                    archive.add(path, f"{_TOP}/{name}", filter=anonymous)
            partial.replace(out)
        finally:
            partial.unlink(missing_ok=True)

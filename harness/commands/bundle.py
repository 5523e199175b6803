"""Packs the harness, its bindings and their runtimes into one archive that needs only Python."""

import importlib.metadata
import io
import json
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement

import ort_parity.customop_lib
import ort_parity.models
from ort_parity.bindings import BINDINGS, WHEEL_BINDING
from ort_parity.core.locale_names import no_such_locale
from ort_parity.core.values.onnx_schema import onnx_schema, schema_file
from ort_parity.errors import InputError, reading, writing
from ort_parity.execute.launching import launch_for
from ort_parity.execute.recipes import recipe
from ort_parity.host.files import atomic_write
from ort_parity.host.target import WHEEL_PLATFORM, library_file
from ort_parity.providers.registry import providers_in
from ort_parity.provision.cache import Cache
from ort_parity.provision.locales import LOCALE_ENTRY, provide_locale
from ort_parity.provision.op_library import build_op_library
from ort_parity.provision.packages import PackageRequest
from ort_parity.provision.tools import Builder
from ort_parity.provision.wheels import install_wheels

TOP_FOLDER = "ort-parity-bundle"
_LAUNCHER = Path(__file__).with_name("bundle_launcher.in")
# Needed only to fill a cache.
_BUILD_TOOLS = ("cmake", "ninja", "py-rattler", "pyyaml", "uv")
# The cache entries that a run reads, as against the toolchains that built them. A package's is named for its binding.
_CARRIED_ENTRIES = (*BINDINGS, "op-library", "link-stubs", LOCALE_ENTRY)
# Those that the bundled checks run in, and the one that StringNormalizer opens unless a model names another.
_USUAL_LOCALES = ("de_DE.UTF-8", "tr_TR.UTF-8", "en_US.UTF-8")


@dataclass
class _Contents:
    """What goes into the archive."""

    # By their place in the bundle: files and folders of this machine.
    files: dict[str, Path] = field(default_factory=dict)
    # For the launcher to put on the command line. It replaces `{here}` with the bundle's folder.
    flags: list[str] = field(default_factory=list)
    # For the launcher to put in the environment: variables, each with a place in the bundle.
    locations: dict[str, str] = field(default_factory=dict)


def write_bundle(
    out: Path,
    packages: Mapping[str, PackageRequest],
    providers: Sequence[str],
    python_version: str,
    cache: Cache,
    locales: Sequence[str] = (),
) -> None:
    """Writes a bundle of these bindings' packages, for these providers and for a runner with that Python.

    It carries the usual locales, and `locales`.
    """
    if not _may_replace(out):
        raise InputError(f"{out} exists, and is no bundle", "Choose another --out, such as bundle.tar.gz.")
    declared = [provider for choice in providers for provider in providers_in(choice)]
    contents = _Contents()
    _add_harness(contents, python_version, cache)
    for binding, wanted in packages.items():
        # The packages are the same with no device as with one.
        for platform in sorted({provider.platform_without_device for provider in declared}):
            launch = launch_for(binding, _for_runner(wanted, python_version), platform, cache)
            runtime = recipe(binding).bundled_runtime(launch, cache)
            contents.files.update(runtime.files)
            contents.locations.update(runtime.locations)
        _add_request(contents, binding, wanted)
    for cuda in sorted({provider.needs_cuda_kernels for provider in declared}):
        build_op_library(cache, cuda=cuda)
    for name in (*_USUAL_LOCALES, *locales):
        if not provide_locale(name, cache) and name != "C":
            raise no_such_locale(name)
    _add_cache(contents, cache)
    manifest = {
        "python_version": python_version,
        "bindings": list(packages),
        "flags": list(dict.fromkeys(contents.flags)),
        "locations": contents.locations,
    }
    _write_archive(out, contents.files, manifest)


def _may_replace(path: Path) -> bool:
    """Whether there is nothing at the path but an empty file or an earlier bundle."""
    with reading("file", path):
        if not path.exists():
            return True
        if not path.is_file():
            return False
        if path.stat().st_size == 0:
            return True
        try:
            with tarfile.open(path) as archive:
                first = archive.next()
        except (tarfile.TarError, EOFError):
            return False
    # The launcher itself, since a user's own archive can have a folder of much the same name.
    return first is not None and first.name == f"{TOP_FOLDER}/ort-parity"


def _for_runner(wanted: PackageRequest, python_version: str) -> PackageRequest:
    native = wanted.native
    if isinstance(native, PackageRequest):
        native = _for_runner(native, python_version)
    return replace(wanted, native=native, for_python=python_version)


def _add_harness(contents: _Contents, python_version: str, cache: Cache) -> None:
    contents.files["site"] = _dependencies(python_version, cache)
    harness = Path(ort_parity.__file__).parent
    contents.files["site/ort_parity"] = harness
    for package in (ort_parity.models, ort_parity.customop_lib):
        folder = Path(package.__path__[0])
        # In an editable install these lie apart from the rest.
        if folder.parent != harness:
            contents.files[f"site/ort_parity/{folder.name}"] = folder


def _dependencies(python_version: str, cache: Cache) -> Path:
    """A folder of the harness's dependencies, at the versions installed here, so that it generates the same inputs."""
    pins = []
    for requirement in map(Requirement, importlib.metadata.requires("ort-parity") or ()):
        # Only an extra's requirements have a marker.
        if not requirement.marker and requirement.name not in _BUILD_TOOLS:
            pins.append(f"{requirement.name}=={importlib.metadata.version(requirement.name)}")

    def build(builder: Builder) -> None:
        install_wheels(
            builder,
            [f"--python-version={python_version}", f"--python-platform={WHEEL_PLATFORM}", "--only-binary=:all:", *pins],
            builder.out,
            failure=f"uv cannot fetch the harness's dependencies for Python {python_version}",
            remedy="Make the bundle under the Python that will run it.",
        )

    doing = f"fetching the harness's dependencies for Python {python_version}"
    return cache.entry("bundle-site", (python_version, pins), doing, build)


def _add_request(contents: _Contents, binding: str, wanted: PackageRequest) -> None:
    """Adds the flags that ask for this package inside the bundle, and the user's own files that they name."""
    contents.flags.append(f"--ort-version={binding}={wanted.version}")
    for index, file in enumerate(wanted.files):
        # A folder each, since files from different folders can share a name, and a wheel's name must not change.
        place = f"packages/{binding}-{index}/{file.name}"
        contents.files[place] = file.resolve()
        contents.flags.append(f"--package={binding}={{here}}/{place}")
    if isinstance(wanted.native, PackageRequest):
        _add_request(contents, WHEEL_BINDING, wanted.native)
        contents.flags.append("--native=wheel")
    elif wanted.native:
        for file in wanted.native.glob(f"{library_file('onnxruntime*')}*"):
            contents.files[f"native/{file.name}"] = file.resolve()
        contents.flags.append("--native={here}/native")


def _add_cache(contents: _Contents, cache: Cache) -> None:
    for folder, name in sorted(cache.used.items()):
        if name in _CARRIED_ENTRIES:
            contents.files[f"cache/{folder.name}"] = folder
    # A bundle may be unpacked read-only, and would then import onnx at every run.
    onnx_schema()
    schema = schema_file()
    if schema and schema.is_file():
        contents.files[f"cache/{schema.name}"] = schema


def _write_archive(out: Path, files: Mapping[str, Path], manifest: Mapping[str, object]) -> None:
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(out) as output, tarfile.open(out, "w:gz", output, compresslevel=4) as archive:
        _add_bytes(archive, "ort-parity", _LAUNCHER.read_bytes(), mode=0o755)
        _add_bytes(archive, "bundle.json", json.dumps(manifest).encode(), mode=0o644)
        for place, path in files.items():
            archive.add(path, f"{TOP_FOLDER}/{place}", filter=_portable)


def _add_bytes(archive: tarfile.TarFile, place: str, content: bytes, mode: int) -> None:
    member = tarfile.TarInfo(f"{TOP_FOLDER}/{place}")
    member.size = len(content)
    member.mode = mode
    archive.addfile(member, io.BytesIO(content))


def _portable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leaves out this machine's users, and this Python's byte code."""
    if "__pycache__" in member.name:
        return None
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member

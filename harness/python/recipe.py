"""Provides the onnxruntime wheel."""

import importlib.util
import sysconfig
from pathlib import Path

from ort_parity.errors import InputError
from ort_parity.execute.protocol import Launch
from ort_parity.execute.recipes import StartFaults
from ort_parity.provision.bundling import BundledRuntime
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest, file_names
from ort_parity.provision.tools import Builder
from ort_parity.provision.wheels import NO_SUCH_WHEEL, install_wheels

_CPU_DISTRIBUTION = "onnxruntime"
_GPU_DISTRIBUTION = "onnxruntime_gpu"

START_FAULTS = StartFaults(
    # The runtime is the one that is running, so any exception is the package's.
    package_wording=r"^\w*(Error|Exception): |onnxruntime",
    variables="PYTHONHOME|PYTHONMALLOC",
    remedy="Check that a Python program can import onnxruntime here.",
)


def check_packages(files: tuple[Path, ...]) -> None:
    """Raises InputError unless this is one ONNX Runtime wheel."""
    if len(files) != 1 or files[0].suffix != ".whl":
        raise InputError("Python takes one package, a .whl file", "Give --package python=FILE.whl once.")
    if "onnxruntime/__init__.py" not in file_names(files[0]):
        raise InputError(f"{files[0]} does not hold the onnxruntime package", "Give an ONNX Runtime wheel.")


def provision(wanted: PackageRequest, cache: Cache) -> Launch:
    """Installs the wheel into the cache, unless this environment has it, and says how to start a worker."""
    distribution = _GPU_DISTRIBUTION if wanted.gpu and not wanted.files else _CPU_DISTRIBUTION
    site = _own_site()
    # The two distributions overwrite each other's files, so with both installed it could be either.
    has_release = site is not None and _installed_in(site) == {distribution: wanted.version}
    if site is None or not has_release or wanted.files or wanted.for_python:
        site = _install(distribution, wanted, cache)
    return Launch("python", {"site": str(site)}, str(site / "onnxruntime/capi"))


def bundled_runtime(launch: Launch, cache: Cache) -> BundledRuntime:
    """Nothing: a bundle runs on the runner's own Python."""
    return BundledRuntime()


def installed_version() -> str | None:
    """The version of this environment's own onnxruntime, if it has one."""
    site = _own_site()
    if site is None:
        return None
    return next(iter(_installed_in(site).values()), None)


def _install(distribution: str, wanted: PackageRequest, cache: Cache) -> Path:
    requirement = wanted.files[0] if wanted.files else f"{distribution}=={wanted.version}"
    python_version = wanted.for_python or sysconfig.get_python_version()
    # Byte code is of use only to the Python that compiles it.
    python_flag = f"--python-version={python_version}" if wanted.for_python else "--compile-bytecode"
    other_wheel = "Choose a release that has a wheel for this Python, with --ort-version python=VERSION."
    if wanted.files:
        other_wheel = f"Give a wheel that was built for Python {python_version} on this platform."

    def build(builder: Builder) -> None:
        install_wheels(
            builder,
            ["--no-deps", "--only-binary=:all:", python_flag, requirement],
            builder.out,
            failure=f"uv cannot install {requirement}",
            remedy="Check the index in uv's or pip's settings, or give the wheel with --package python=FILE.whl.",
            remedies={NO_SUCH_WHEEL: other_wheel},
        )

    key = (distribution, wanted.package_identity(), python_version)
    vital = ["onnxruntime/*.py", "onnxruntime/capi/*"]
    return cache.entry("python", key, f"installing {requirement}", build, vital)


def _own_site() -> Path | None:
    """The folder that this environment would import onnxruntime from. Imports nothing."""
    spec = importlib.util.find_spec("onnxruntime")
    if not spec or not spec.origin:
        return None
    return Path(spec.origin).parents[1]


def _installed_in(site: Path) -> dict[str, str]:
    """The version of each of ONNX Runtime's distributions in a folder."""
    versions = {}
    for record in site.glob("onnxruntime*.dist-info"):
        distribution, _, version = record.stem.partition("-")
        if distribution in (_CPU_DISTRIBUTION, _GPU_DISTRIBUTION):
            versions[distribution] = version
    return versions

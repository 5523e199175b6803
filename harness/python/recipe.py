"""Provides the onnxruntime wheel."""

import importlib.util
import sysconfig
from pathlib import Path

from ort_parity.errors import InputError
from ort_parity.execute.protocol import Launch
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest, open_package
from ort_parity.provision.tools import Builder
from ort_parity.provision.wheels import install_wheels


def check_packages(files: tuple[Path, ...]) -> None:
    if len(files) != 1 or files[0].suffix != ".whl":
        raise InputError("Python takes one package, a .whl file", "Give --package python=FILE.whl once.")
    with open_package(files[0]) as wheel:
        if "onnxruntime/__init__.py" not in wheel.namelist():
            raise InputError(f"{files[0]} does not hold the onnxruntime package", "Give an ONNX Runtime wheel.")


def provision(wanted: PackageRequest, cache: Cache) -> Launch:
    site = site_folder(wanted, cache)
    return Launch("python", {"site": str(site)}, str(site / "onnxruntime/capi"))


def site_folder(wanted: PackageRequest, cache: Cache) -> Path:
    """The folder that holds the wanted `onnxruntime` package."""
    distribution = "onnxruntime_gpu" if wanted.gpu and not wanted.files else "onnxruntime"
    site, installed = _installed()
    if site and not wanted.files and not wanted.for_python and installed == {distribution: wanted.version}:
        return site
    requirement = wanted.files[0] if wanted.files else f"{distribution}=={wanted.version}"
    python = wanted.for_python or sysconfig.get_python_version()

    def build(builder: Builder) -> None:
        install_wheels(
            builder,
            [
                "--no-deps",
                "--only-binary=:all:",
                f"--python-version={python}" if wanted.for_python else "--compile-bytecode",
                requirement,
            ],
            builder.out,
            failure=f"uv cannot install {requirement}",
            remedy="Choose a release that has a wheel for this Python, with --ort-version python=VERSION.",
        )

    key = (distribution, wanted.package_identity(), python)
    vital = ["onnxruntime/*.py", "onnxruntime/capi/*"]
    return cache.entry("python", key, f"installing {requirement}", build, vital)


def installed_version() -> str | None:
    return next(iter(_installed()[1].values()), None)


def _installed() -> tuple[Path | None, dict[str, str]]:
    """Where the environment's own onnxruntime lies, and the distributions that claim it. Imports nothing."""
    spec = importlib.util.find_spec("onnxruntime")
    if not spec or not spec.origin:
        return None, {}
    site = Path(spec.origin).parents[1]
    records = (folder.stem.split("-") for folder in site.glob("onnxruntime*.dist-info"))
    return site, {name: version for name, version, *_ in records if name in ("onnxruntime", "onnxruntime_gpu")}

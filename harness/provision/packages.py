"""Which ONNX Runtime package a binding is asked to run."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError
from ort_parity.provision.native_builds import core_library


@dataclass(frozen=True)
class PackageRequest:
    version: str
    # Packages that the user built. They replace the registry's, whatever version they claim.
    files: tuple[Path, ...] = ()
    # Another native build for Java or .NET: its folder, or the wheel that holds it.
    native: "Path | PackageRequest | None" = None
    gpu: bool = False
    # For a bundle: the Python that the wheel is for, such as "3.12". The environment's own is then never used.
    for_python: str = ""

    def package_identity(self) -> str:
        """Changes whenever another package would run."""
        return "+".join(sorted(map(digest_of_file, self.files))) or self.version

    def identity(self) -> str:
        """Changes whenever another package or native build would run."""
        if isinstance(self.native, Path):
            return f"{self.package_identity()} on {digest_of_file(core_library(self.native))}"
        return self.package_identity() + (f" on wheel {self.native.identity()}" if self.native else "")


@contextmanager
def open_package(path: Path) -> Iterator[zipfile.ZipFile]:
    """Wheels, jars and nupkgs are all zip files."""
    try:
        with zipfile.ZipFile(path) as package:
            yield package
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is damaged, or is no package ({error})", "Build or fetch it again.") from None


def extract(package: zipfile.ZipFile, member: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with package.open(member) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy, 1 << 20)

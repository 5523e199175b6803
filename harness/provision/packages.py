"""Which ONNX Runtime package a binding is asked to run."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError
from ort_parity.host.stamps import stamp_of
from ort_parity.provision.large_digests import remembered_digest
from ort_parity.provision.native_builds import libraries_of_build


@dataclass(frozen=True)
class PackageRequest:
    """The package that one binding is to run: a published release, unless `files` names the user's own."""

    version: str
    # Packages that the user built. They replace the registry's, whatever version they claim.
    files: tuple[Path, ...] = ()
    # Another native build to put under the binding: its folder, or the wheel that holds it.
    native: "Path | PackageRequest | None" = None
    # Whether to take the registry's GPU package.
    gpu: bool = False
    # For a bundle: the Python that the wheel is for, such as "3.12". The environment's own is then never used.
    for_python: str = ""

    def package_identity(self) -> str:
        """Changes whenever another package would run."""
        if self.files:
            return "+".join(sorted(map(digest_of_file, self.files)))
        return self.version

    def identity(self) -> str:
        """Changes whenever another package or native build would run."""
        if isinstance(self.native, Path):
            digests = [remembered_digest(stamp_of(library)) for library in libraries_of_build(self.native).values()]
            return f"{self.package_identity()} on {'+'.join(digests)}"
        if isinstance(self.native, PackageRequest):
            return f"{self.package_identity()} on wheel {self.native.identity()}"
        return self.package_identity()


@contextmanager
def open_package(path: Path) -> Iterator[zipfile.ZipFile]:
    """Opens a wheel, jar or nupkg, which are all zip files. Damage met inside the block raises InputError."""
    refuse_lfs_pointer(path)
    try:
        with zipfile.ZipFile(path) as package:
            yield package
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged, or is no package ({error})", "Build or fetch it again.") from None


def extract(package: zipfile.ZipFile, member: str, target: Path) -> None:
    """Writes one of a package's files to `target`, without holding all of it in memory."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with package.open(member) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy, 1 << 20)


def file_names(path: Path) -> list[str]:
    """The names of the files in a package."""
    with open_package(path) as package:
        return package.namelist()

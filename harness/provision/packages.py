"""Which ONNX Runtime package a binding is asked to run."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ort_parity.errors import InputError
from ort_parity.values.digests import digest_of_file


@dataclass(frozen=True)
class Wanted:
    version: str
    # Packages that the user built. They replace the registry's, whatever version they claim.
    files: tuple[Path, ...] = ()

    def identity(self) -> str:
        """Changes whenever another package would run."""
        return "+".join(sorted(map(digest_of_file, self.files))) or self.version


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

"""The per-user cache. Entries are keyed by content, built under a lock and put in place by one rename."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from ort_parity.core.values.digests import digest_of_file, digest_of_text
from ort_parity.errors import MachineError
from ort_parity.host.user_folders import cache_root
from ort_parity.provision.tools import Builder

_MANIFEST = ".manifest.json"


class _FileState(msgspec.Struct, array_like=True):
    size: int
    modified: int
    digest: str


class Cache:
    def __init__(self, announce: Callable[[str], None] = lambda message: None, root: Path | None = None) -> None:
        self.root = root or cache_root()
        self._announce = announce
        # A bundle has no build tools, so its cache holds all that there is.
        self.sealed = bool(os.environ.get("ORT_PARITY_BUNDLE"))
        # The entries that have been asked for.
        self.used: set[Path] = set()

    def find(self, name: str, key: object) -> Path | None:
        """The entry, if it is there and undamaged. Takes no lock, so a read-only cache serves."""
        folder = self._folder(name, key)
        try:
            manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=dict[str, _FileState])
            return folder if all(_is_intact(folder / file, state) for file, state in manifest.items()) else None
        except (OSError, msgspec.DecodeError):
            return None

    def entry(
        self,
        name: str,
        key: object,
        doing: str,
        build: Callable[[Builder], None],
        vital: Sequence[str] = ("**/*",),
        *,
        needs_tools: bool = True,
    ) -> Path:
        """The entry, built first if need be. Files that match `vital` are checked for damage at every use."""
        folder = self._folder(name, key)
        self.used.add(folder)
        if self.find(name, key):
            return folder
        if self.sealed and needs_tools:
            raise MachineError(
                f"This needs {doing}, which a bundle cannot do", "Make one with the flags that you are running it with."
            )
        from filelock import FileLock

        self._announce(doing)
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not self.find(name, key):
                    _build(folder, build, vital)
        except OSError as error:
            raise MachineError(
                f"Cannot fill the cache at {self.root}: {error}",
                "Free some space, or set ORT_PARITY_CACHE to a writable folder.",
            ) from None
        return folder

    def _folder(self, name: str, key: object) -> Path:
        return self.root / f"{name}-{digest_of_text(key)[:16]}"


def _build(folder: Path, build: Callable[[Builder], None], vital: Sequence[str]) -> None:
    staging = Path(f"{folder}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    builder = Builder(out=staging / "out", scratch=staging / "scratch", destination=folder)
    try:
        builder.out.mkdir(parents=True)
        builder.scratch.mkdir()
        build(builder)
        files = {file for pattern in vital for file in builder.out.glob(pattern) if file.is_file()}
        manifest = {
            str(file.relative_to(builder.out)): _FileState(
                file.stat().st_size, file.stat().st_mtime_ns, digest_of_file(file)
            )
            for file in files
        }
        (builder.out / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
        shutil.rmtree(folder, ignore_errors=True)
        builder.out.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _is_intact(file: Path, state: _FileState) -> bool:
    status = file.stat()
    # A cache that was copied, as CI caches are, has new times but the same contents.
    return status.st_size == state.size and (
        status.st_mtime_ns == state.modified or digest_of_file(file) == state.digest
    )

"""The per-user cache. Entries are keyed by content, built under a lock and put in place by one rename."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from ort_parity.core.values.digests import digest_of_file, digest_of_text
from ort_parity.errors import MachineError
from ort_parity.host.shortages import raise_if_shortage
from ort_parity.host.user_folders import cache_root
from ort_parity.provision.tools import Builder

_MANIFEST = ".manifest.json"


class _FileState(msgspec.Struct, array_like=True):
    """A file as it was when its entry was built."""

    size: int
    modified: int
    digest: str


class Cache:
    """Folders that are built once and shared by every run. `announce` is told before each is built."""

    def __init__(self, announce: Callable[[str], None] = lambda message: None, root: Path | None = None) -> None:
        self.root = root or cache_root()
        self._announce = announce
        # A bundle has no build tools, so its cache holds all that there is.
        self.in_bundle = bool(os.environ.get("ORT_PARITY_BUNDLE"))
        # The folder of each entry that has been asked for, and the entry's name.
        self.used: dict[Path, str] = {}

    def find(self, name: str, key: object, vital: Sequence[str] = ()) -> Path | None:
        """The entry's folder, if it is whole and undamaged. Takes no lock, so a read-only cache serves."""
        folder = self._folder(name, key)
        try:
            manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=dict[str, _FileState])
            is_intact = all(_is_intact(folder / file, state) for file, state in manifest.items())
            # An earlier release of ort-parity stored whatever a build left, even nothing.
            is_whole = bool(manifest) and _first_missing(folder, vital) is None
        except msgspec.DecodeError:
            return None
        except OSError as error:
            # Or a sound entry would be deleted, under any other run that is using it.
            raise_if_shortage(error, f"Cannot read the cache at {self.root}")
            return None
        return folder if is_intact and is_whole else None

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
        """The entry's folder, which `build` fills first if need be.

        `key` is all that the content depends on. `doing` is a phrase such as "fetching a JDK". Each pattern
        in `vital` must match a file, and all the files that they match are checked for damage at every use.
        """
        folder = self._folder(name, key)
        self.used[folder] = name
        if self.find(name, key, vital):
            return folder
        if self.in_bundle and needs_tools:
            raise MachineError(
                f"This needs {doing}, which a bundle cannot do", "Make one with the flags that you are running it with."
            )
        self._announce(doing)
        try:
            from filelock import FileLock

            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                # Another run may have built it while this one waited.
                if not self.find(name, key, vital):
                    _build(folder, doing, build, vital)
        except OSError as error:
            raise_if_shortage(error, f"Cannot finish {doing}")
            raise MachineError(
                f"Cannot fill the cache at {self.root}: {error}",
                "Free some space, or set ORT_PARITY_CACHE to a writable folder.",
            ) from None
        return folder

    def _folder(self, name: str, key: object) -> Path:
        return self.root / f"{name}-{digest_of_text(key)[:16]}"


def _build(folder: Path, doing: str, build: Callable[[Builder], None], vital: Sequence[str]) -> None:
    staging = Path(f"{folder}.partial")
    # A run that was killed leaves one behind.
    shutil.rmtree(staging, ignore_errors=True)
    builder = Builder(out=staging / "out", scratch=staging / "scratch", destination=folder)
    try:
        builder.out.mkdir(parents=True)
        builder.scratch.mkdir()
        build(builder)
        missing = _first_missing(builder.out, vital)
        if missing:
            raise MachineError(
                f"Cannot finish {doing}: no tool failed, but no file like {missing} was made",
                "Check the package, and whether a setting of the tool's sends its output elsewhere.",
            )
        _write_manifest(builder.out, vital)
        shutil.rmtree(folder, ignore_errors=True)
        builder.out.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _first_missing(folder: Path, patterns: Sequence[str]) -> str | None:
    """The first of these patterns that matches no file."""
    return next((pattern for pattern in patterns if not any(map(Path.is_file, folder.glob(pattern)))), None)


def _write_manifest(folder: Path, vital: Sequence[str]) -> None:
    manifest = {}
    for file in sorted({file for pattern in vital for file in folder.glob(pattern) if file.is_file()}):
        status = file.stat()
        manifest[str(file.relative_to(folder))] = _FileState(status.st_size, status.st_mtime_ns, digest_of_file(file))
    (folder / _MANIFEST).write_bytes(msgspec.json.encode(manifest))


def _is_intact(file: Path, state: _FileState) -> bool:
    status = file.stat()
    if status.st_size != state.size:
        return False
    # A cache that was copied, as CI caches are, has new times but the same contents.
    return status.st_mtime_ns == state.modified or digest_of_file(file) == state.digest

"""Finds the op library in a wheel, jar or nupkg, and unpacks it into the cache with the libraries that it may load."""

import re
import zipfile
from pathlib import Path, PurePosixPath

from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError, listing, reading
from ort_parity.host.binaries import read_shared_library
from ort_parity.host.stamps import stamp_of
from ort_parity.host.target import RUNTIME_ID
from ort_parity.provision.cache import Cache
from ort_parity.provision.large_digests import remembered_digest
from ort_parity.provision.packages import extract, open_package
from ort_parity.provision.tools import Builder
from ort_parity.suites.library_choices import PACKAGE_SUFFIXES
from ort_parity.suites.library_file import ARCHITECTURE, ENTRY_POINT, entry_point_of
from ort_parity.suites.limits import MOST_BYTES

# Such as libops.so, and libssl-cd1d6220.so.1.0.2k.
_LIBRARY_NAME = re.compile(r".*\.so(\.[0-9]\w*)*", re.DOTALL)
_LONGEST_FILE_NAME = 255
_LONGEST_MEMBER_NAME = 1024
# In the cache's entry: the path of the op library in that entry.
_POINTER_FILE = "op-library.txt"


def library_in(path: Path, cache: Cache) -> Path:
    """The op library that a user means by this file: the file itself, unless it is a package."""
    if path.suffix.lower() not in PACKAGE_SUFFIXES:
        return path
    stamp = stamp_of(path)
    # Reports name the package by this folder. Not every binding can load from a path with any other character.
    folder_name = re.sub(r"[^A-Za-z0-9_.+-]", "_", path.name)

    def build(builder: Builder) -> None:
        unpacked = builder.out / folder_name
        _unpack_libraries(path, unpacked)
        if not stamp.is_current():
            raise InputError(f"{path} changed while it was being read", "Run again once nothing is writing to it.")
        member = _only_op_library(path, unpacked)
        (builder.out / _POINTER_FILE).write_text(f"{folder_name}/{member}", "utf-8")

    key = (remembered_digest(stamp), folder_name, RUNTIME_ID)
    entry = cache.entry("library", key, f"unpacking {folder_name}", build, needs_tools=False)
    with reading("cache's file", entry / _POINTER_FILE):
        return entry / (entry / _POINTER_FILE).read_text("utf-8")


def _unpack_libraries(path: Path, folder: Path) -> None:
    """Keeps their layout, since one finds another by a run path such as $ORIGIN/../name.libs."""
    with open_package(path) as package:
        members = [member for member in package.infolist() if _LIBRARY_NAME.fullmatch(member.filename)]
        _require_harmless(path, members)
        for member in members:
            try:
                extract(package, member.filename, folder / member.filename)
            except (RuntimeError, NotImplementedError) as error:
                # These are how zipfile refuses a password, and a compression method that it lacks.
                raise InputError(
                    f"Cannot unpack {member.filename} from {path} ({error})", "Unpack it, and give the .so file."
                ) from None


def _require_harmless(path: Path, members: list[zipfile.ZipInfo]) -> None:
    remedy = "Build or fetch it again."
    files = {PurePosixPath(member.filename) for member in members}
    for file in sorted(files):
        if file.is_absolute() or ".." in file.parts:
            raise InputError(f"{path} holds {str(file)!r}, which leads out of the package", remedy)
        is_too_long = any(len(part.encode()) > _LONGEST_FILE_NAME for part in file.parts)
        if is_too_long or len(str(file).encode()) > _LONGEST_MEMBER_NAME or not files.isdisjoint(file.parents):
            raise InputError(f"{path} holds {str(file)[:100]!r}, which cannot be a file's path", remedy)
    if sum(member.file_size for member in members) > MOST_BYTES:
        raise InputError(f"{path} holds over {MOST_BYTES >> 30} GiB of libraries", remedy)


def _only_op_library(path: Path, folder: Path) -> Path:
    """The path, inside the package, of its one op library for this platform."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    found = [file.relative_to(folder) for file in files if _is_op_library(file)]
    # A build for musl or Android has the same architecture, and only its folder tells it apart.
    found = [member for member in found if RUNTIME_ID in member.parts] or found
    if not found:
        raise InputError(
            f"{path} holds no op library for {RUNTIME_ID}: no .so file in it is for that and exports {ENTRY_POINT}",
            "Give the package that has the native library, or the .so file.",
        )
    # A wheel has copies where the build had links, as from libops.so to libops.so.1.
    if len({digest_of_file(folder / member) for member in found}) > 1:
        raise InputError(
            f"{path} holds several op libraries ({listing(map(str, found))})",
            "Unpack it, and give each .so file that you register.",
        )
    return found[0]


def _is_op_library(file: Path) -> bool:
    try:
        library = read_shared_library(file)
    except ValueError:
        return False
    return library.architecture == ARCHITECTURE and entry_point_of(library) is not None

"""The locales that this machine's C library can load, and the files that they are made from."""

import ctypes
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

# The variables that choose a process's locale, each overriding those before it, and the one that says where to look.
LOCALE_VARIABLES = (
    *("LANG", "LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES", "LC_PAPER"),
    *("LC_NAME", "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION", "LC_ALL", "LOCPATH"),
)
# Where most distributions keep their compiled locales, all in one file.
MACHINE_ARCHIVE = Path("/usr/lib/locale/locale-archive")
# Those that a distribution's `locales` package compiles them from.
SOURCES = Path("/usr/share/i18n")
# conda-forge's copy of glibc's archive of all locales. The format is the same in every glibc since 2.27.
ARCHIVE_PACKAGE = "sysroot_linux-64 2.28.*"
ARCHIVE_IN_PACKAGE = "x86_64-conda-linux-gnu/sysroot/usr/lib64/locale/locale-archive.tmpl"

# A locale's files, in the order of glibc's numbers for them. The gap is LC_ALL's number.
_CATEGORY_FILES = (
    *("LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES/SYS_LC_MESSAGES", ""),
    *("LC_PAPER", "LC_NAME", "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION"),
)
_ALL_CATEGORIES = sum(1 << number for number, file in enumerate(_CATEGORY_FILES) if file)
# An archive starts with a mark, a serial number, and its table of names: where it is, how full and how long.
_HEADER = struct.Struct("=5I")
# A slot of that table holds a hash, and where the name and its record are.
_SLOT = struct.Struct("=3I")
# A record holds a count of its uses, and then each category's place and length.
_RECORD = struct.Struct(f"=4x{2 * len(_CATEGORY_FILES)}I")
_LONGEST_NAME = 256


def machine_has(name: str) -> bool:
    """Whether a program started from this environment can open the locale. Leaves this process's own alone."""
    if not name.isascii() or not name.isprintable():
        return False
    libc = ctypes.CDLL(None)
    libc.newlocale.restype = ctypes.c_void_p
    opened = libc.newlocale(_ALL_CATEGORIES, name.encode(), None)
    if opened:
        libc.freelocale(ctypes.c_void_p(opened))
    return bool(opened)


def loads_from(folders: Sequence[Path], names: Iterable[str]) -> bool:
    """Whether a new process that looks in these folders can open all these locales."""
    script = "import sys, _locale\nfor name in sys.argv[1:]: _locale.setlocale(_locale.LC_ALL, name)"
    command = [sys.executable, "-I", "-S", "-c", script, *names]
    env = os.environ | searching_also(folders)
    return subprocess.run(command, env=env, capture_output=True, check=False).returncode == 0


def searching_also(folders: Sequence[Path]) -> dict[str, str]:
    """The environment that has a new process look for locales in these folders too. It then ignores the archive."""
    search_path = [os.environ.get("LOCPATH", ""), *map(str, folders)]
    return {"LOCPATH": ":".join(filter(None, search_path))}


def uses_archive() -> bool:
    """Whether a program started from this environment looks for locales in the machine's archive."""
    return not os.environ.get("LOCPATH") and MACHINE_ARCHIVE.is_file()


def folder_name(name: str) -> str:
    """The one spelling under which glibc finds a locale, however its character set is spelt: de_DE.utf8."""
    return re.sub(r"(?<=\.)[^@]+", lambda charset: _plain_charset(charset[0]), name)


def has_source(name: str) -> bool:
    """Whether the machine has the source of this language and territory."""
    return os.path.isfile(_source_of(name))  # noqa: PTH113 (pathlib's raises on a name that is too long)


def can_compile(name: str) -> bool:
    """Whether the machine has `localedef`, and the source of this language and territory."""
    return bool(shutil.which("localedef")) and has_source(name)


def compiling_command(name: str) -> list[str] | None:
    """The command that compiles the locale, less the folder to write. None if the machine lacks what that takes."""
    charmap = charmap_of(name)
    if not can_compile(name):
        return None
    if not any(path.name.removesuffix(".gz") == charmap for path in SOURCES.glob("charmaps/*")):
        return None
    return ["localedef", "--no-archive", "-i", str(_source_of(name)), "-f", charmap]


def charmap_of(name: str) -> str:
    """The locale's character set, as `localedef` spells it."""
    charset = _plain_charset(_charset_of(name)) or "iso88591"
    for charmap in SOURCES.glob("charmaps/*"):
        if _plain_charset(charmap.name.removesuffix(".gz")) == charset:
            return charmap.name.removesuffix(".gz")
    # With no sources to look in, the two common kinds of name.
    return re.sub("^ISO8859", "ISO-8859-", charset.upper().replace("UTF8", "UTF-8"))


def archived_locales(archive: Path) -> dict[str, list[tuple[int, int]]]:
    """The locales in an archive, each with the place and the length of its categories."""
    locales = {}
    with archive.open("rb") as file:
        _, _, table, _, slots = _HEADER.unpack(file.read(_HEADER.size))
        file.seek(table)
        for _, name_at, record_at in _SLOT.iter_unpack(file.read(slots * _SLOT.size)):
            if not record_at:
                continue
            file.seek(name_at)
            name = os.fsdecode(file.read(_LONGEST_NAME).partition(b"\0")[0])
            file.seek(record_at)
            numbers = _RECORD.unpack(file.read(_RECORD.size))
            locales[name] = list(zip(numbers[::2], numbers[1::2], strict=True))
    return locales


def unpack_locales(archive: Path, names: Iterable[str], folder: Path) -> None:
    """Writes each of these locales of an archive to a folder of its own. glibc has no tool for that."""
    locales = archived_locales(archive)
    # Most locales share their largest files.
    written: dict[tuple[int, int], Path] = {}
    with archive.open("rb") as file:
        for name in names:
            for category, (start, length) in zip(_CATEGORY_FILES, locales[name], strict=True):
                if not category:
                    continue
                target = folder / name / category
                target.parent.mkdir(parents=True, exist_ok=True)
                if (start, length) in written:
                    target.symlink_to(os.path.relpath(written[start, length], target.parent))
                else:
                    file.seek(start)
                    target.write_bytes(file.read(length))
                    written[start, length] = target


def _source_of(name: str) -> Path:
    return SOURCES / "locales" / re.sub(r"\.[^@]*", "", name)


def _charset_of(name: str) -> str:
    """The character set that the name gives, or else the one that glibc's list pairs it with, or else ""."""
    given = re.search(r"\.([^@]+)", name)
    if given:
        return given[1]
    supported = SOURCES / "SUPPORTED"
    listed = supported.is_file() and re.search(rf"^{re.escape(name)} (\S+)", supported.read_text(), re.MULTILINE)
    return listed[1] if listed else ""


def _plain_charset(charset: str) -> str:
    plain = re.sub(r"[^a-z0-9]", "", charset.lower())
    return f"iso{plain}" if plain.isdigit() else plain

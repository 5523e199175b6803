"""Provides locales that the machine lacks: compiled from its own sources, or else taken from conda-forge."""

import atexit
import functools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from ort_parity.core.locale_names import is_known_locale, no_such_locale
from ort_parity.errors import MachineError
from ort_parity.host import locales as host
from ort_parity.host.stamps import stamp_of
from ort_parity.provision import conda
from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder

LOCALE_ENTRY = "locale"


def locale_variables(chosen: str, also: Sequence[str], cache: Cache) -> dict[str, str]:
    """The variables that start a process in the chosen locale, and let it open the others by name.

    With "" it stays in the environment's. Empty if nothing need change. Of `also`, which may hold any text, a name
    that no locale has is left out. If `chosen` is one, that raises InputError.
    """
    variables = {"LC_ALL": chosen} if chosen else {}
    provided = {}
    for name in _lacking(chosen, also):
        folder = provide_locale(name, cache)
        if folder:
            provided[name] = folder
        elif name == chosen:
            raise no_such_locale(name)
    if not provided:
        return variables
    folders = list(dict.fromkeys(provided.values()))
    # The cache may have been filled on another machine.
    _require_loading(folders, list(provided))
    if host.uses_archive():
        folders.insert(0, _machine_archive_unpacked(cache))
    return variables | host.searching_also(folders)


def provided_locales(chosen: str, also: Sequence[str], cache: Cache) -> list[str]:
    """Which of these names `locale_variables` had to provide. Builds nothing."""
    return [name for name in _lacking(chosen, also) if cache.find(LOCALE_ENTRY, host.folder_name(name))]


def provide_locale(name: str, cache: Cache) -> Path | None:
    """A folder that holds the locale, whether or not the machine has it. None if no locale has this name."""
    if not is_known_locale(name):
        return None
    folder_name = host.folder_name(name)
    command = host.compiling_command(name)
    needs_archive = not command and not cache.find(LOCALE_ENTRY, folder_name)
    # A machine that can compile the language has every character set, so this one is misspelt.
    if needs_archive and host.can_compile(name):
        return None
    if needs_archive and folder_name not in host.archived_locales(_all_locales(name, cache)):
        return None

    def build(builder: Builder) -> None:
        if command:
            builder.run(
                [*command, builder.out / folder_name],
                failure=f"localedef cannot make the locale {name}",
                remedy="Choose a character set that has its letters, such as UTF-8, or install the locale yourself.",
            )
        else:
            host.unpack_locales(_all_locales(name, cache), [folder_name], builder.out)
        _require_loading([builder.out], [name])

    return cache.entry(LOCALE_ENTRY, folder_name, f"making the locale {name}", build, needs_tools=False)


def _lacking(chosen: str, also: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys((chosen, *also)) if name and not host.machine_has(name)]


def _all_locales(wanted: str, cache: Cache) -> Path:
    """An archive of all of glibc's locales."""

    def build(builder: Builder) -> None:
        prefix = builder.scratch / "prefix"
        conda.install(builder, f"the locale {wanted}", [host.ARCHIVE_PACKAGE], prefix, dependencies=False)
        shutil.move(prefix / host.ARCHIVE_IN_PACKAGE, builder.out / "archive")

    doing = f"fetching the locale {wanted} from conda-forge"
    return cache.entry("all-locales", host.ARCHIVE_PACKAGE, doing, build) / "archive"


def _require_loading(folders: Sequence[Path], names: Sequence[str]) -> None:
    if host.loads_from(folders, names):
        return
    remedy = f"Install it on the machine, as with `locale-gen {' '.join(names)}`."
    if os.pathsep in str(folders[0]):
        remedy = f"Set ORT_PARITY_CACHE to a folder whose path has no {os.pathsep!r}."
    raise MachineError(f"This machine's C library cannot load the locale {' or '.join(names)} from the cache", remedy)


def _machine_archive_unpacked(cache: Cache) -> Path:
    """The machine's own locales as folders, since a process that is given other folders ignores their archive."""
    archive = host.MACHINE_ARCHIVE
    key = stamp_of(archive)

    def build(builder: Builder) -> None:
        host.unpack_locales(archive, host.archived_locales(archive), builder.out)

    if not cache.find("machine-locales", key) and not os.access(cache.root, os.W_OK):
        cache = _temporary_cache()
    return cache.entry("machine-locales", key, "copying this machine's own locales", build, needs_tools=False)


@functools.cache
def _temporary_cache() -> Cache:
    """Stands in for a read-only cache, which was filled before anyone knew this machine's locales."""
    import tempfile

    folder = tempfile.mkdtemp(prefix="ort-parity-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Cache(root=Path(folder))

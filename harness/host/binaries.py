"""Reads a shared library's dynamic section."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

_SYMBOL = struct.Struct("<IBBHQQ")


class Symbol(NamedTuple):
    name: str
    defined: bool
    # For an undefined symbol with a version: the library that must define it, and that version.
    library: str = ""
    version: str = ""


@dataclass(frozen=True)
class SharedLibrary:
    architecture: str
    needed: list[str]
    symbols: list[Symbol]


def read_shared_library(path: Path) -> SharedLibrary:
    """Raises ValueError, with the reason, if it is not one."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        try:
            elf, size = ELFFile(file), path.stat().st_size
            if any(segment["p_offset"] + segment["p_filesz"] > size for segment in elf.iter_segments()):
                raise ValueError("it is truncated")
            dynamic: Any = next(elf.iter_segments("PT_DYNAMIC"), None)
            if elf["e_type"] != "ET_DYN" or not dynamic:
                raise ValueError("it is a program or an object file")
            needed = [tag.needed for tag in dynamic.iter_tags("DT_NEEDED")]
            return SharedLibrary(elf.get_machine_arch(), needed, _symbols(elf, dynamic) if elf.elfclass == 64 else [])
        except (ELFError, OverflowError, struct.error, StopIteration) as error:
            raise ValueError(str(error).partition("\n")[0][:80] or "it is damaged") from None


def _symbols(elf: Any, dynamic: Any) -> list[Symbol]:
    """Unpacks the tables directly: pyelftools takes seconds over a large library's."""

    def table(tag: str, size: int) -> bytes:
        _, offset = dynamic.get_table_offset(tag)
        if offset is None:
            return bytes(size)
        elf.stream.seek(offset)
        return bytes(elf.stream.read(size))

    section = next(elf.iter_sections("SHT_DYNSYM"), None)
    count = (section or dynamic).num_symbols()
    names = table("DT_STRTAB", next(dynamic.iter_tags("DT_STRSZ"))["d_val"])
    origins = {
        version["vna_other"]: (library.name, version.name)
        for needs in elf.iter_sections("SHT_GNU_verneed")
        for library, versions in needs.iter_versions()
        for version in versions
    }
    entries = zip(
        _SYMBOL.iter_unpack(table("DT_SYMTAB", _SYMBOL.size * count)),
        memoryview(table("DT_VERSYM", 2 * count)).cast("H"),
        strict=True,
    )
    return [
        Symbol(
            names[name : names.find(b"\0", name)].decode(errors="replace"),
            bool(place),
            *origins.get(version, ()),
        )
        for (name, _, _, place, _, _), version in entries
        if name
    ]

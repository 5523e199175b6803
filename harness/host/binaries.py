"""Reads a shared library's dynamic section."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

# Elf64_Sym: the name's offset, info, other, the section's index, value and size.
_SYMBOL_ENTRY = struct.Struct("<IBBHQQ")


class Symbol(NamedTuple):
    """A symbol that a library exports or needs."""

    name: str
    defined: bool
    # For an undefined symbol with a version: the library that must define it, and that version.
    library: str = ""
    version: str = ""


@dataclass(frozen=True)
class SharedLibrary:
    """What a library's file says about it."""

    architecture: str
    # The libraries that it links to directly.
    needed: list[str]
    symbols: list[Symbol]


def read_shared_library(path: Path) -> SharedLibrary:
    """Reads a library without loading it. Raises ValueError, with the reason, if the file is not one."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        try:
            return _read(ELFFile(file), path.stat().st_size)
        except (ELFError, OverflowError, struct.error, StopIteration) as error:
            raise ValueError(str(error).partition("\n")[0][:80] or "it is damaged") from None


def _read(elf: Any, file_size: int) -> SharedLibrary:
    if any(segment["p_offset"] + segment["p_filesz"] > file_size for segment in elf.iter_segments()):
        raise ValueError("it is truncated")
    dynamic = next(elf.iter_segments("PT_DYNAMIC"), None)
    if elf["e_type"] != "ET_DYN" or not dynamic:
        raise ValueError("it is a program or an object file")
    needed = [tag.needed for tag in dynamic.iter_tags("DT_NEEDED")]
    symbols = _symbols(elf, dynamic) if elf.elfclass == 64 else []
    return SharedLibrary(elf.get_machine_arch(), needed, symbols)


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
    entries = _SYMBOL_ENTRY.iter_unpack(table("DT_SYMTAB", _SYMBOL_ENTRY.size * count))
    version_numbers = memoryview(table("DT_VERSYM", 2 * count)).cast("H")
    needed_versions = _needed_versions(elf)

    symbols = []
    for (name_start, _, _, section_index, _, _), version_number in zip(entries, version_numbers, strict=True):
        if name_start:
            name = names[name_start : names.find(b"\0", name_start)].decode(errors="replace")
            library, version = needed_versions.get(version_number, ("", ""))
            symbols.append(Symbol(name, section_index != 0, library, version))
    return symbols


def _needed_versions(elf: Any) -> dict[int, tuple[str, str]]:
    """By the number that symbols refer to it by: each library and version that this one needs."""
    needed = {}
    for section in elf.iter_sections("SHT_GNU_verneed"):
        for library, versions in section.iter_versions():
            for version in versions:
                needed[version["vna_other"]] = (library.name, version.name)
    return needed

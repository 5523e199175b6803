"""Parses `[NAME:]PATH[:TYPE[SHAPE][:big][:F]]` and `RUNNER@PATH`. Reads no file, and imports nothing heavy."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ort_parity.errors import InputError

# Of the files that `--update-outputs` writes.
KEPT_SUFFIX = ".tensors"
_RAW_LAYOUT = re.compile(r":([<>]?\w+)\[([^\]]*)\]((?::[\w-]+)*)$")


class MissingFileError(InputError):
    """There is nothing at the path of a source."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"There is no file or folder {path}", "Write it as PATH or NAME:PATH.")
        self.path = path


class RawLayout(NamedTuple):
    """How to read a raw dump, as the user typed it."""

    type: str
    shape: str
    # Each with its colon, as in `:big:F`.
    flags: str


@dataclass(frozen=True)
class Source:
    """A file or folder of tensors, and what the user said about it."""

    path: Path
    name: str | None = None
    raw_layout: RawLayout | None = None
    # Of several in Polygraphy's results: the start of one runner's name.
    runner: str | None = None


@dataclass(frozen=True)
class StoredValues:
    """Values that were taken out of what ort-parity itself wrote, such as a run folder."""

    source: Source
    # For messages and reports, as in `the run old`.
    title: str
    iterations: Sequence[Mapping[str, object]]
    # These two are as in `KeptValues`.
    generated_with: Mapping[str, object] | None = None
    is_renewable: bool = False
    model_digest: str = ""


# A file, a run's values, or values that are already in memory, by name.
Supply: TypeAlias = Source | StoredValues | Mapping[str, object]


def parse_source(text: str | Path, folder: Path = Path()) -> Source:
    """The source that the text names, relative to `folder`. A Path is taken as a path and nothing more."""
    if isinstance(text, Path):
        if not os.path.exists(folder / text):  # noqa: PTH110 (Path raises for a name that is too long)
            raise MissingFileError(folder / text)
        return Source(folder / text)

    raw_layout = None
    layout = _RAW_LAYOUT.search(text)
    if layout and not os.path.lexists(folder / text):
        raw_layout = RawLayout(*layout.groups())
        text = text[: layout.start()]

    # Names and paths may both hold colons, so the path is the longest ending that exists.
    path = _existing(folder, text)
    if path:
        return Source(path, raw_layout=raw_layout)
    for separator in re.finditer("[:=@]", text):
        lead, path = text[: separator.start()], _existing(folder, text[separator.end() :])
        if path and separator[0] == "@":
            return Source(path, raw_layout=raw_layout, runner=lead)
        if path:
            return Source(path, lead, raw_layout)
    raise MissingFileError(folder / text)


def _existing(folder: Path, text: str) -> Path | None:
    # Path's own methods raise for an unknown user, and for a name that is too long.
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    return path if text and os.path.exists(path) else None  # noqa: PTH110

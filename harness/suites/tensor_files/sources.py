"""Reads `[NAME:]PATH[:TYPE[SHAPE][:big][:F]]` or `RUNNER@PATH`, whatever kind of file or folder that is."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ort_parity.errors import InputError, reading
from ort_parity.suites.tensor_files.found import Found, Iteration, Proto
from ort_parity.suites.tensor_files.json_files import read_json
from ort_parity.suites.tensor_files.numpy_files import read_npy, read_npz, read_raw

Side = Literal["input", "output"]
_RAW_LAYOUT = re.compile(r":([<>]?\w+)\[([^\]]*)\]((?::[\w-]+)*)$")
_RAW_REMEDY = "If it is a raw dump, state its layout, as in FILE:float32[1,3,224,224]."


@dataclass(frozen=True)
class Source:
    path: Path
    name: str | None = None
    # The type, the shape and the flags, as typed.
    raw_layout: tuple[str, str, str] | None = None
    # Of several in Polygraphy's results: the start of one runner's name.
    runner: str | None = None


def parse_source(text: str | Path, folder: Path = Path()) -> Source:
    """Names and paths may both hold colons, so the path is the longest ending that exists."""
    if isinstance(text, Path):
        return Source(folder / text)
    layout = None if os.path.lexists(folder / text) else _RAW_LAYOUT.search(text)
    text = text[: layout.start()] if layout else text
    for start in (0, *(separator.end() for separator in re.finditer("[:=@]", text))):
        if text[start:] and os.path.exists(path := folder / os.path.expanduser(text[start:])):  # noqa: PTH110, PTH111
            if text[start - 1 : start] == "@":
                return Source(path, runner=text[: start - 1])
            return Source(
                path, text[: start - 1] if start else None, (layout[1], layout[2], layout[3]) if layout else None
            )
    raise InputError(f"There is no file or folder {folder / text}", "Write it as PATH or NAME:PATH.")


def read_source(source: Source, side: Side) -> list[Iteration]:
    with reading(f"{side}s", source.path):
        if source.path.is_dir():
            return _read_folder(source, side)
        iterations = _read_file(source)
    if source.name is None:
        return iterations
    if any(len(iteration) != 1 for iteration in iterations):
        # In a file of several, the name picks one.
        iterations = [[found for found in iteration if found.name == source.name] for iteration in iterations]
        if not all(iterations):
            raise InputError(
                f"{source.path} holds several values, and none is named {source.name!r}", "Give the path alone."
            )
    return [[replace(found, name=source.name) for found in iteration] for iteration in iterations]


def _read_file(source: Source) -> list[Iteration]:
    path = source.path
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"\x93NUMPY"):
        if source.raw_layout:
            raise InputError(f"{path} is a .npy file, which states its own layout", "Give its path alone.")
        return [[Found(read_npy(path), str(path), hint=path.stem)]]
    if source.raw_layout:
        return [[Found(read_raw(path, *source.raw_layout), str(path), hint=path.stem)]]
    if start.startswith(b"PK"):
        return [read_npz(path)]
    if path.suffix.lower() == ".pb":
        numbered = re.fullmatch(r"(?:in|out)put_(\d+)", path.stem)
        return [
            [
                Found(
                    Proto(path.read_bytes()), str(path), hint=path.stem, position=int(numbered[1]) if numbered else None
                )
            ]
        ]
    if path.suffix.lower() == ".json" or start.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"[", b"{"):
        return read_json(path, source.runner)
    if path.suffix.lower() in (".pkl", ".pickle", ".pt", ".pth"):
        raise InputError(f"{path} is a pickle, and loading one can run any code", "Save the tensors with numpy.savez.")
    raise InputError(f"{path} is no .npy, .npz, .pb or JSON file{'' if start else ': it is empty'}", _RAW_REMEDY)


def _read_folder(source: Source, side: Side) -> list[Iteration]:
    def in_order(pattern: str) -> list[Path]:
        paths = (path for path in source.path.glob(pattern) if not path.name.startswith("."))
        return sorted(paths, key=lambda path: (len(path.name), path.name))

    if data_sets := in_order("test_data_set_*/"):
        return [iteration for folder in data_sets for iteration in _read_folder(Source(folder), side)]
    if files := in_order(f"{side}_*.pb") or in_order("*.npy"):
        return [[found for file in files for found in _read_file(Source(file))[0]]]
    if files := in_order("*.json"):
        return [iteration for file in files for iteration in read_source(replace(source, path=file), side)]
    raise InputError(
        f"The folder {source.path} has no test_data_set_N, {side}_N.pb, .npy or .json in it",
        "Name the files themselves.",
    )

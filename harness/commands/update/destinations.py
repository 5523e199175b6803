"""Chooses the files that a model's values are kept in, so that nothing else is overwritten."""

import io
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Array, Data
from ort_parity.errors import InputError, writing
from ort_parity.suites.spec import ModelOnProviders, ModelSpec
from ort_parity.suites.tensor_files.file_values import Side
from ort_parity.suites.tensor_files.kept_files import KeptValues, read_kept, write_kept
from ort_parity.suites.tensor_files.saving import save_outputs
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, Source, Supply

_LONGEST_STEM = 50


class Destinations:
    """Where one model of a suite may write."""

    def __init__(self, suite: Path, models: Sequence[ModelOnProviders], spec: ModelSpec) -> None:
        self._suite = suite
        self._spec = spec
        self._others = [model.spec for model in models if model.spec is not spec]

    def own_file(self, side: Side) -> Path:
        """A path in the suite's folder for kept values, which is free or holds what an update wrote for this model."""
        folder = self._suite.parent / "expected"
        # Two suites in one folder may each have a model of this name.
        if self._suite.name != "suite.toml":
            folder /= _file_stem(self._suite.stem)
        stem = _file_stem(self._spec.name or self._spec.path.stem)
        path, number = folder / f"{stem}.{side}s{KEPT_SUFFIX}", 1
        while self._is_used_otherwise(path, side) or (os.path.lexists(path) and not self._may_replace(path, side)):
            number += 1
            path = folder / f"{stem}.{side}s-{number}{KEPT_SUFFIX}"
        return path

    def is_only_for_outputs(self, source: Source) -> bool:
        """Whether the file that the suite names as the model's expected outputs has no other use."""
        path = source.path
        if source.raw_layout or path.is_symlink() or (path.exists() and not path.is_file()):
            return False
        # Of a file that is not there, NAME:PATH was taken as one path.
        if not path.exists() and re.search("[:=@]", os.path.relpath(path, self._suite.parent)):
            return False
        # A folder that is loaded as a whole gives the files in it a use too.
        return not any(_real(path).is_relative_to(_real(used)) for used in self._other_paths("output"))

    def _may_replace(self, path: Path, side: Side) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        try:
            read_kept(path)
        except InputError:
            return side == "output" and _real(path) in map(_real, _paths_of(self._spec.load_outputs))
        return True

    def _is_used_otherwise(self, path: Path, side: Side) -> bool:
        return _real(path) in map(_real, self._other_paths(side))

    def _other_paths(self, side: Side) -> list[Path]:
        """All that the suite reads, but for this side of this model."""
        own = replace(self._spec, load_inputs=()) if side == "input" else replace(self._spec, load_outputs=())
        return [self._suite, *(path for spec in (own, *self._others) for path in spec.paths())]


def kept_content(kept: KeptValues) -> bytes:
    """The bytes of a `.tensors` file."""
    file = io.BytesIO()
    write_kept(file, kept)
    return file.getvalue()


def content_in_format_of(
    source: Source, outputs: Sequence[Mapping[str, Data]], reads_back: Callable[[Source], bool]
) -> bytes | None:
    """The outputs in the format that the file's name implies. None unless they read back from it byte for byte."""
    with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, source.path.name)
        try:
            _write_as_named(trial, outputs)
        except (InputError, ValueError):
            return None
        return trial.read_bytes() if trial.exists() and reads_back(replace(source, path=trial)) else None


def _write_as_named(path: Path, outputs: Sequence[Mapping[str, Data]]) -> None:
    """Writes what the format can hold, which may be only a part, or nothing."""
    arrays = {name: to_numpy(data) for name, data in outputs[0].items() if isinstance(data, Array)}
    arrays = {name: array.astype(str) if array.dtype == object else array for name, array in arrays.items()}
    if path.suffix == KEPT_SUFFIX:
        path.write_bytes(kept_content(KeptValues(outputs)))
    elif path.suffix == ".json":
        save_outputs(path, {"expected": outputs})
    elif path.suffix == ".npy" and arrays:
        np.save(path, next(iter(arrays.values())), allow_pickle=False)
    elif path.suffix == ".npz":
        # numpy.savez would take an output named `file` for its own argument.
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def _file_stem(name: str) -> str:
    """Safe in any file system. A checksum keeps apart two names that had to be changed."""
    stem = re.sub(r"^\.|[^\w.-]", "_", name)[:_LONGEST_STEM]
    return stem if stem == name else f"{stem}-{zlib.crc32(os.fsencode(name)):08x}"


def _paths_of(supplies: Sequence[Supply]) -> list[Path]:
    return [supply.path for supply in supplies if isinstance(supply, Source)]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))

"""Copies a check's models, libraries and inputs into a bug report."""

import os
import shutil
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ort_parity.core.files import UserFile
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.manifest import FILES_FOLDER
from ort_parity.core.values.data import Fact, GroupKind, Shape
from ort_parity.core.values.element_types import TYPES, ElementType
from ort_parity.core.values.tensor_store import Compound, Tensor, Value
from ort_parity.errors import InputError
from ort_parity.host.loader import is_system_library, resolve_library
from ort_parity.judge.setup import routes_in
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.contents import with_external_data
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck

# Where `Attachments.file` puts it, with its external data.
FIRST_MODEL_FOLDER = "model"


class TensorFile(NamedTuple):
    """A tensor whose bytes are in a file of the report."""

    file: str
    element: ElementType
    shape: Shape
    kind: Literal["tensor"] = "tensor"


class Container(NamedTuple):
    """A sequence, a map, a sparse tensor or an empty optional. Only a sparse tensor has a shape."""

    kind: GroupKind
    parts: "dict[str, TensorFile | Container]"
    shape: Shape = ()


class Attachments:
    """Copies each file and tensor once, when it is first asked for. Paths are relative to the report's folder."""

    def __init__(self, run: StoredRun, check: StoredCheck, user_files: Mapping[str, UserFile], folder: Path) -> None:
        self._run = run
        self._check = check
        self._user_files = user_files
        self._folder = folder
        # Whether some program reads the model's bytes itself, and does not hand its path to ONNX Runtime.
        self._reads_model = not routes_in(check).isdisjoint(("bytes", "buffer"))
        self.has_external_data = any(file.beside for file in user_files.values())
        # Where each has been copied to: files by key, and tensors by digest.
        self._files: dict[str, str] = {}
        self._tensors: dict[str, str] = {}
        self._files_of_kind: Counter[str] = Counter()

    def file(self, key: str, kind: Literal["model", "library"]) -> str:
        """The path of a model or library."""
        if key not in self._files:
            # Each gets a folder, since a model's external data must lie beside it.
            self._files_of_kind[kind] += 1
            number = self._files_of_kind[kind]
            subfolder = kind if number == 1 else f"{kind}-{number}"
            if key in self._user_files and kind == "library":
                name = self._copy_user_library(self._user_files[key].path, subfolder)
            elif key in self._user_files:
                name = self._copy_user_file(self._user_files[key], subfolder)
            else:
                name = self._copy_staged_file(self._check.files[key], subfolder)
            self._files[key] = f"{subfolder}/{name}"
        return self._files[key]

    def library_in_working_folder(self, key: str) -> str:
        """The bare name of a library, which is put in the folder that the programs run from."""
        copy = self._folder / self.file(key, "library")
        # The build tools read files of other kinds from that folder.
        if copy.is_file() and copy.suffix == ".so":
            self._copy(copy, copy.name)
        return copy.name

    def value(self, value: Value) -> TensorFile | Container:
        """An input, with the file of each tensor in it."""
        if isinstance(value, Compound):
            parts = {name: self.value(part) for name, part in value.parts.items() if not isinstance(part, Fact)}
            shape = value.parts.get("shape")
            return Container(value.kind, parts, tuple(map(int, shape.value)) if isinstance(shape, Fact) else ())
        assert isinstance(value, Tensor)
        if value.digest not in self._tensors:
            self._tensors[value.digest] = f"inputs/{len(self._tensors)}.bin"
            self._copy(self._run.tensors.folder / value.digest, self._tensors[value.digest])
        return TensorFile(self._tensors[value.digest], TYPES[value.type], value.shape)

    def _copy_user_file(self, file: UserFile, subfolder: str) -> str:
        # A JVM in the C locale cannot read a file of any other name.
        own_name = file.path.name if file.path.name.isascii() or not self._reads_model else "model.onnx"
        self._copy(file.path, f"{subfolder}/{own_name}")
        for name in file.beside:
            self._copy(file.path.parent / name, f"{subfolder}/{name}")
        return own_name

    def _copy_user_library(self, path: Path, subfolder: str) -> str:
        """Also copies the libraries that it finds by their place beside it, as one from a wheel does."""
        beside = [each for each in resolve_library(path).found if each.is_relative_to(path.parent)]
        files = [
            Path(os.path.normpath(each)) for each in (path, *beside) if each == path or not is_system_library(each)
        ]
        root = os.path.commonpath([file.parent for file in files])
        for source, file in zip((path, *files[1:]), files, strict=True):
            self._copy(source, f"{subfolder}/{file.relative_to(root)}")
        return str(files[0].relative_to(root))

    def _copy_staged_file(self, path: str, subfolder: str) -> str:
        """Copies nothing for a file that is missing, as some are on purpose."""
        source = ConfinedFolder(self._run.folder)
        for staged in with_external_data(source, path):
            if source.is_diverted(staged):
                raise InputError(
                    f"{self._run.folder / staged} is a link, or is no regular file",
                    "Copy the run afresh, or run it again.",
                )
            if source.has_file(staged):
                refuse_lfs_pointer(self._run.folder / staged)
                self._copy(self._run.folder / staged, f"{subfolder}/{_own_name(staged)}")
        return _own_name(path)

    def _copy(self, source: Path, name: str) -> None:
        target = self._folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _own_name(staged: str) -> str:
    """A staged file's path, less the folders that the run put it in: `files/KEY/a/b.so` gives `a/b.so`."""
    return staged.removeprefix(f"{FILES_FOLDER}/").split("/", 1)[-1]

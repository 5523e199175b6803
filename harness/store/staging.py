"""Turns planned checks into stored ones, by writing their files and tensors into a run folder."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, assert_never

import msgspec
from msgspec.structs import replace

from ort_parity.core.check import Check
from ort_parity.core.files import BuiltLibrary, Content, Extended, File, Renamed, UserFile
from ort_parity.core.graph import Graph
from ort_parity.core.manifest import FILES_FOLDER, add_to_manifest
from ort_parity.core.steps import Attempt, RegisterLibrary, Step
from ort_parity.core.values.data import Array, ChunkedArray, Data, Fact, Group
from ort_parity.core.values.digests import digest_of, digest_of_text
from ort_parity.core.values.tensor_store import TensorStore, Value
from ort_parity.host.files import append_to, link_or_copy
from ort_parity.provision.op_library import OpLibrary, source_digest
from ort_parity.store.folder import unused_name
from ort_parity.store.records import StoredCheck
from ort_parity.store.signing import sha256_of_file, signature_of, signing_key

# What a Graph calls its model's own file.
_MODEL_NAME = "model.onnx"


def files_of(check: Check) -> list[File]:
    """Every model and library that the check's steps name."""
    files = []
    for step in _plain_steps(check):
        for field in ("model", "library"):
            if hasattr(step, field):
                files.append(getattr(step, field))
    return files


def uses_built_library(check: Check) -> bool:
    """Whether the check needs the bundled op library, or one of its fixtures, to be built."""
    return any(isinstance(file, BuiltLibrary) for file in files_of(check))


def external_data_of(check: StoredCheck, model_key: str) -> list[str]:
    """The names of the files that a user's model keeps weights in. The check's `files` has each as KEY/NAME."""
    return [key.removeprefix(f"{model_key}/") for key in check.files if key.startswith(f"{model_key}/")]


def _storable(names: Iterable[str]) -> list[str]:
    return [os.fsencode(name).decode(errors="replace") for name in names]


def _plain_steps(check: Check) -> list[Step]:
    return [step.action if isinstance(step, Attempt) else step for step in check.steps]


class _StagedFile(NamedTuple):
    # The same on every machine, so that runs of the same check have the same fingerprint.
    key: str
    # Relative to the run folder, unless the file is the user's own.
    path: str


class Stager:
    """Stages the checks of one run. A file that several of them share is written once. Raises OSError."""

    def __init__(self, folder: Path, library: OpLibrary | None) -> None:
        self._folder = folder
        # None if no check that needs it can run here.
        self._library = library
        self._tensors = TensorStore(folder)
        self._by_file: dict[File, _StagedFile] = {}
        self._by_key: dict[str, _StagedFile] = {}
        # By the user's file of external data: its first copy in the run folder.
        self._copies: dict[Path, Path] = {}
        self._sha256_by_library: dict[_StagedFile, str] = {}
        (folder / FILES_FOLDER).mkdir(exist_ok=True)

    def stage(self, check: Check) -> StoredCheck:
        """Writes what the check needs, and returns its record."""
        files: dict[str, str] = {}
        inputs: list[Value] = []

        def store_file(file: File) -> str:
            staged = self._staged(file)
            files[staged.key] = staged.path
            if isinstance(file, UserFile):
                files.update({f"{staged.key}/{name}": str(file.path.parent / name) for name in _storable(file.beside)})
            return staged.key

        def store_input(data: Data) -> Value:
            value = self._tensors.put(data)
            inputs.append(value)
            return value

        steps = msgspec.json.encode(with_references(tuple(check.steps), store_file, store_input))
        expect = with_references(check.expect, store_file, self._tensors.put)
        fingerprint = digest_of([steps, msgspec.json.encode(expect)])
        stored = StoredCheck(check.id, fingerprint, msgspec.Raw(steps), files, inputs, expect, check.terms)
        return self._signed(stored, check)

    def _signed(self, stored: StoredCheck, check: Check) -> StoredCheck:
        """Signs a check that `repro` could not otherwise trust: one with a library, or a file of the user's."""
        libraries = [self._staged(step.library) for step in _plain_steps(check) if isinstance(step, RegisterLibrary)]
        if not libraries and not any(isinstance(file, UserFile) for file in files_of(check)):
            return stored
        stored = replace(stored, library_sha256={library.key: self._sha256(library) for library in libraries})
        return replace(stored, signature=signature_of(stored, self._signing_key))

    @cached_property
    def _signing_key(self) -> bytes:
        return signing_key()

    def _sha256(self, library: _StagedFile) -> str:
        """Empty where there is no file, as in a check of what a missing library does."""
        if library not in self._sha256_by_library:
            path = self._folder / library.path
            self._sha256_by_library[library] = sha256_of_file(path) if path.is_file() else ""
        return self._sha256_by_library[library]

    def _staged(self, file: File) -> _StagedFile:
        if file not in self._by_file:
            self._by_file[file] = self._stage_file(file)
        return self._by_file[file]

    def _stage_file(self, file: File) -> _StagedFile:
        match file:
            case UserFile():
                return _StagedFile(file.digest, str(file.path))
            case BuiltLibrary():
                return self._stage_built_library(file)
            case Content(name, data):
                mark = digest_of([data]) if data else data
                return self._write(digest_of_text(name, mark), {name: data})
            case Extended():
                return self._stage_extended_model(file)
            case Renamed(model, name):
                return self._stage_file(Content(name, model.files()[_MODEL_NAME]))
            case Graph():
                contents = file.files()
                return self._write(digest_of(contents.values()), contents)
            case _:
                assert_never(file)

    def _stage_built_library(self, file: BuiltLibrary) -> _StagedFile:
        name = file.name or f"lib{file.target}.so"
        if not self._library:
            return self._write(digest_of_text(source_digest(), file), {name: None})
        content = self._library.path(file.target).read_bytes()
        return self._write(digest_of_text(self._library.source_digest, file), {name: content})

    def _stage_extended_model(self, file: Extended) -> _StagedFile:
        model = file.model
        key = digest_of_text(model.digest, digest_of([file.ending]) if file.replaces else file.ending)
        if key not in self._by_key:
            subfolder = self._new_subfolder(key, [model.path.name, *model.beside])
            path = f"{subfolder}/{model.path.name}"
            if not file.replaces:
                shutil.copyfile(model.path, self._folder / path)
            append_to(self._folder / path, file.ending)
            for name in model.beside:
                self._stage_external_data(model.path.parent / name, self._folder / subfolder / name)
            self._by_key[key] = _StagedFile(key, path)
        return self._by_key[key]

    def _stage_external_data(self, source: Path, target: Path) -> None:
        # The user's file is never linked to. ONNX Runtime refuses a symbolic link that leads out of the model's folder,
        # and once the file has a hard link, the onnx package refuses to load the user's own model.
        if source in self._copies:
            link_or_copy(self._copies[source], target)
        else:
            self._copies[source] = shutil.copyfile(source, target)

    def _write(self, key: str, contents: Mapping[str, bytes | None]) -> _StagedFile:
        """The first of `contents` is the file itself, and the rest lie beside it. None stands for no file."""
        if key in self._by_key:
            return self._by_key[key]
        present = {name: content for name, content in contents.items() if content is not None}
        if list(contents) == list(present) == [_MODEL_NAME]:
            # Most models are these, and a folder for each would double the cost of a run's files.
            path = unused_name(self._folder, f"{FILES_FOLDER}/{key}", ".onnx")
            add_to_manifest(self._folder, [path])
            append_to(f"{self._folder}/{path}", present[_MODEL_NAME])
        else:
            subfolder = self._new_subfolder(key, list(present))
            for name, content in present.items():
                append_to(self._folder / subfolder / name, content)
            path = f"{subfolder}/{next(iter(contents))}"
        self._by_key[key] = _StagedFile(key, path)
        return self._by_key[key]

    def _new_subfolder(self, key: str, names: list[str]) -> str:
        """Makes room for files with these names, and returns its path in the run folder."""
        subfolder = unused_name(self._folder, f"{FILES_FOLDER}/{key}")
        add_to_manifest(self._folder, [f"{subfolder}/{name}" for name in names])
        for name in names:
            (self._folder / subfolder / name).parent.mkdir(parents=True, exist_ok=True)
        return subfolder


def with_references(planned: Any, store_file: Callable[[File], Any], store_data: Callable[[Data], Any]) -> Any:
    """A copy of some steps or expectations, in which each file and each value has been stored and replaced."""

    def convert(item: Any) -> Any:
        if isinstance(item, Array | ChunkedArray | Group | Fact):
            return store_data(item)
        if isinstance(item, File):
            return store_file(item)
        if isinstance(item, msgspec.Struct):
            return replace(item, **{name: convert(getattr(item, name)) for name in item.__struct_fields__})
        if isinstance(item, dict):
            return {name: convert(value) for name, value in item.items()}
        if isinstance(item, tuple):
            return tuple(map(convert, item))
        return item

    return convert(planned)

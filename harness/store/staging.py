"""Writes the files and tensors of planned checks into a run folder."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ort_parity.core.check import Check
from ort_parity.core.files import BuiltLibrary, Content, Extended, File, Renamed, UserFile
from ort_parity.core.graph import Graph
from ort_parity.core.values.data import Array, ChunkedArray, Fact, Group
from ort_parity.core.values.digests import digest_of, digest_of_text
from ort_parity.core.values.tensor_store import TensorStore, Value
from ort_parity.provision.op_library import OpLibrary, source_digest
from ort_parity.store.folder import link_or_copy
from ort_parity.store.records import StoredCheck


def uses_built_library(check: Check) -> bool:
    return any(isinstance(file, BuiltLibrary) for file in files_of(check))


def files_of(check: Check) -> list[File]:
    steps = [getattr(step, "action", step) for step in check.steps]
    return [file for step in steps for name in ("model", "library") if (file := getattr(step, name, None))]


class Stager:
    def __init__(self, folder: Path, library: OpLibrary | None) -> None:
        self._folder = folder
        self._library = library
        self._tensors = TensorStore(folder)
        self._staged: dict[File, tuple[str, str]] = {}
        (folder / "files").mkdir(exist_ok=True)

    def stage(self, check: Check) -> StoredCheck:
        files: dict[str, str] = {}
        inputs: list[Value] = []

        def store_file(file: File) -> str:
            key, files[key] = self._staged.get(file) or self._staged.setdefault(file, self._place(file))
            return key

        def store_input(data: Any) -> Value:
            inputs.append(self._tensors.put(data))
            return inputs[-1]

        steps = msgspec.json.encode(_with_references(tuple(check.steps), store_file, store_input))
        expect = _with_references(check.expect, store_file, self._tensors.put)
        fingerprint = digest_of([steps, msgspec.json.encode(expect)])
        return StoredCheck(check.id, fingerprint, msgspec.Raw(steps), files, inputs, expect, check.terms)

    def _place(self, file: File) -> tuple[str, str]:
        """The file's key, which is the same on every machine, and its path."""
        match file:
            case UserFile(path, digest):
                return digest, str(path)
            case BuiltLibrary(target, name):
                # There is no library if none of the checks that need it can run here.
                built = self._library.path(target) if self._library else None
                key = digest_of_text(self._library.source_digest if self._library else source_digest(), file)
                return self._write(key, {name or f"lib{target}.so": built})
            case Content(name, data):
                return self._write(digest_of_text(name, data and digest_of([data])), {name: data})
            case Extended(model, ending):
                return self._extend(digest_of_text(model.digest, ending), model, ending)
            case Renamed(model, name):
                return self._place(Content(name, model.files()["model.onnx"]))
            case Graph():
                contents = file.files()
                return self._write(digest_of(contents.values()), dict(contents))

    def _extend(self, key: str, model: UserFile, ending: bytes) -> tuple[str, str]:
        copy = self._folder / "files" / key / model.path.name
        for name in (model.path.name, *model.beside):
            copy.parent.joinpath(name).parent.mkdir(parents=True, exist_ok=True)
        with Path(shutil.copyfile(model.path, copy)).open("ab") as file:
            file.write(ending)
        # ONNX Runtime refuses a symbolic link that leads out of the model's folder.
        for name in model.beside:
            link_or_copy(model.path.parent.joinpath(name).resolve(), copy.parent / name)
        return key, f"files/{key}/{copy.name}"

    def _write(self, key: str, contents: dict[str, bytes | Path | None]) -> tuple[str, str]:
        if len(contents) == 1 and isinstance(model := contents.get("model.onnx"), bytes):
            # Most models are these, and a folder for each would double the cost of a run's files.
            self._folder.joinpath(path_in_run := f"files/{key}.onnx").write_bytes(model)
            return key, path_in_run
        for name, content in contents.items():
            if content is not None:
                path = self._folder / "files" / key / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read_bytes() if isinstance(content, Path) else content)
        return key, f"files/{key}/{next(iter(contents))}"


def _with_references(item: Any, store_file: Callable[[File], str], store_data: Callable[[Any], Value]) -> Any:
    def convert(item: Any) -> Any:
        if isinstance(item, Array | ChunkedArray | Group | Fact):
            return store_data(item)
        if isinstance(item, File):
            return store_file(item)
        if isinstance(item, msgspec.Struct):
            return replace(item, **{name: convert(getattr(item, name)) for name in item.__struct_fields__})
        if isinstance(item, dict):
            return {name: convert(value) for name, value in item.items()}
        return tuple(map(convert, item)) if isinstance(item, tuple) else item

    return convert(item)

"""Turns a stored check into what the templates are given, and copies its files and inputs into the bug report."""

import shutil
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ort_parity.commands.repro.plain_steps import plain_steps
from ort_parity.core import steps
from ort_parity.core.files import UserFile
from ort_parity.core.manifest import FILES_FOLDER
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, Value
from ort_parity.errors import InputError
from ort_parity.execute.protocol import StagedStep
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.contents import with_external_data
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


def write_script(
    run: StoredRun, check: StoredCheck, user_files: Mapping[str, UserFile], folder: Path
) -> list[dict[str, Any]]:
    """Copies what the check needs into the folder. Returns each step's fields, with paths relative to the folder."""
    writer = _ScriptWriter(run, check, user_files, folder)
    return [writer.fields_of(step) for step in plain_steps(check)]


class _ScriptWriter:
    """Copies each file and tensor once, when a step first names it."""

    def __init__(self, run: StoredRun, check: StoredCheck, user_files: Mapping[str, UserFile], folder: Path) -> None:
        self._run = run
        self._check = check
        self._user_files = user_files
        self._folder = folder
        # Where each has been copied to: files by key, and tensors by digest.
        self._files: dict[str, str] = {}
        self._tensors: dict[str, str] = {}
        self._files_of_kind: Counter[str] = Counter()

    def fields_of(self, step: StagedStep) -> dict[str, Any]:
        fields = {"step": type(step).__name__, **msgspec.structs.asdict(step)}
        if isinstance(step, steps.RegisterLibrary):
            fields["library"] = self._file(step.library, "library")
        elif isinstance(step, steps.OpenSession):
            fields["model"] = self._file(step.model, "model")
        elif isinstance(step, steps.AddProvider):
            fields["merged"] = {}
            for update in step.updates:
                fields["merged"].update(update)
        elif isinstance(step, steps.Run):
            fields["inputs"] = {name: self._value(value) for name, value in step.inputs.items()}
            fields["outputs"] = None if step.outputs is None else list(step.outputs)
        return fields

    def _file(self, key: str, kind: str) -> str:
        if key not in self._files:
            # Each gets a folder, since a model's external data must lie beside it.
            self._files_of_kind[kind] += 1
            number = self._files_of_kind[kind]
            subfolder = kind if number == 1 else f"{kind}-{number}"
            if key in self._user_files:
                name = self._copy_user_file(self._user_files[key], subfolder)
            else:
                name = self._copy_staged_file(self._check.files[key], subfolder)
            self._files[key] = f"{subfolder}/{name}"
        return self._files[key]

    def _copy_user_file(self, file: UserFile, subfolder: str) -> str:
        for name in (file.path.name, *file.beside):
            self._copy(file.path.parent / name, f"{subfolder}/{name}")
        return file.path.name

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
                self._copy(self._run.folder / staged, f"{subfolder}/{_own_name(staged)}")
        return _own_name(path)

    def _value(self, value: Value) -> dict[str, Any]:
        if isinstance(value, Compound):
            return {"kind": value.kind, "parts": [self._value(part) for part in value.parts.values()]}
        assert isinstance(value, Tensor)
        if value.digest not in self._tensors:
            self._tensors[value.digest] = f"inputs/{len(self._tensors)}.bin"
            self._copy(self._run.tensors.folder / value.digest, self._tensors[value.digest])
        return {
            "kind": "tensor",
            "file": self._tensors[value.digest],
            "type": value.type,
            "shape": value.shape,
            "code": TYPES[value.type].onnx_code,
        }

    def _copy(self, source: Path, name: str) -> None:
        target = self._folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _own_name(staged: str) -> str:
    """A staged file's path, less the folders that the run put it in: `files/KEY/a/b.so` gives `a/b.so`."""
    return staged.removeprefix(f"{FILES_FOLDER}/").split("/", 1)[-1]

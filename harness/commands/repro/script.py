"""One stored check as the templates see it, with its files and tensors copied beside them."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ort_parity.core import steps
from ort_parity.core.files import UserFile
from ort_parity.core.values.digests import digest_of_file
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, Value
from ort_parity.errors import InputError
from ort_parity.execute.protocol import StagedStep
from ort_parity.store.extracting import steps_of
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck
from ort_parity.suites.model_file import read_model


def plain_steps(check: StoredCheck) -> list[StagedStep]:
    """Raises unless every step is one that the templates can write."""
    try:
        found = [simple for step in steps_of(check) for simple in _simplified(step)]
    except msgspec.ValidationError:
        raise InputError(f"{check.id} was recorded by another release of ort-parity", "Run it again first.") from None
    for step in found:
        if not _is_plain(step):
            raise InputError(
                f"repro cannot write the {type(step).__name__} step of {check.id}",
                "It covers registering by path, options, providers, opening by path, plain runs and closing.",
            )
    return found


def _simplified(step: StagedStep) -> Iterator[StagedStep]:
    if isinstance(step, steps.TryProvider):
        yield from (steps.NewOptions(), step.adding, steps.OpenSession(step.model))
    elif not isinstance(step, steps.RequireCpuPackage):
        yield step


def _is_plain(step: StagedStep) -> bool:
    match step:
        case steps.RegisterLibrary():
            return (step.route, step.spelling) == ("path", "absolute")
        case steps.OpenSession():
            return (step.source, step.name) == ("path", "")
        case steps.AddProvider():
            return step.route == "options" and not any(isinstance(update, str) for update in step.updates)
        case steps.Run():
            sparse = any(isinstance(each, Compound) and each.kind.startswith("sparse") for each in step.inputs.values())
            return step.route == "usual" and step.read and not step.options and not sparse
        case steps.Describe():
            return step.what in ("placement", "executed-ops")
        case steps.Close():
            return step.what in ("outputs", "session", "options") and not step.keep
        case steps.OverrideDimension():
            return not step.by_denotation
    return isinstance(
        step, steps.NewOptions | steps.SetOption | steps.EnableProfiling | steps.ReadOptions | steps.PoisonMemory
    )


def users_file(path: Path, key: str, *, is_model: bool) -> UserFile:
    """The user's file, once it is known to be the one that ran."""
    if path.is_file():
        file = read_model(path).file if is_model else UserFile(path, digest_of_file(path))
        if file.digest == key:
            return file
    raise InputError(f"{path} has changed or gone since the run", "Put it back, or run the check again.")


class Script:
    def __init__(self, run: StoredRun, check: StoredCheck, folder: Path) -> None:
        self._run = run
        self._check = check
        self._folder = folder
        self._copied: dict[str, str] = {}
        self.steps = [self._step(step) for step in plain_steps(check)]

    def _step(self, step: StagedStep) -> dict[str, Any]:
        fields = {"step": type(step).__name__, **msgspec.structs.asdict(step)}
        match step:
            case steps.RegisterLibrary():
                fields["library"] = self._file(step.library, "library")
            case steps.OpenSession():
                fields["model"] = self._file(step.model, "model")
            case steps.AddProvider():
                fields["merged"] = {key: text for update in fields["updates"] for key, text in update.items()}
            case steps.Run():
                fields["inputs"] = {name: self._value(value) for name, value in step.inputs.items()}
                fields["outputs"] = None if step.outputs is None else list(step.outputs)
        return fields

    def _file(self, key: str, kind: str) -> str:
        if key not in self._copied:
            count = sum(path.startswith(kind) for path in self._copied.values())
            place, source = Path(f"{kind}-{count + 1}" if count else kind), Path(self._check.files[key])
            if source.is_absolute():
                file = users_file(source, key, is_model=kind == "model")
                root, names = source.parent, [source.name, *file.beside]
            elif source == Path(f"files/{key}.onnx"):
                root, names = self._run.folder / "files", [source.name]
            else:
                root = self._run.folder / "files" / Path(key).name
                names = [source.relative_to(f"files/{key}").as_posix()]
                names += [
                    str(each.relative_to(root)) for each in root.rglob("*") if each.is_file() and not each.is_symlink()
                ]
            for name in (
                name for name in dict.fromkeys(names) if ".." not in Path(name).parts and (root / name).is_file()
            ):
                (self._folder / place / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(root / name, self._folder / place / name)
            self._copied[key] = (place / names[0]).as_posix()
        return self._copied[key]

    def _value(self, value: Value) -> dict[str, Any]:
        if isinstance(value, Compound):
            return {"kind": value.kind, "parts": list(map(self._value, value.parts.values()))}
        assert isinstance(value, Tensor)
        if value.digest not in self._copied:
            self._copied[value.digest] = (
                f"inputs/{sum(path.startswith('inputs') for path in self._copied.values())}.bin"
            )
            (self._folder / "inputs").mkdir(exist_ok=True)
            shutil.copyfile(self._run.tensors.folder / value.digest, self._folder / self._copied[value.digest])
        code = TYPES[value.type].onnx_code
        return {
            "kind": "tensor",
            "file": self._copied[value.digest],
            "type": value.type,
            "shape": value.shape,
            "code": code,
        }

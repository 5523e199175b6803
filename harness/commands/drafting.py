"""`init`: drafts a suite for some models."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import tomli_w

from ort_parity.errors import InputError, listing, reading, writing
from ort_parity.host.files import write_once
from ort_parity.report.text import one_line
from ort_parity.suites.library_choices import BindingsLibrary, LibraryChoice, bindings_by_library
from ort_parity.suites.model_file import read_model
from ort_parity.suites.model_nodes import custom_ops
from ort_parity.suites.tensor_files.folders import files_under, holds_no_data, in_order, is_data_set
from ort_parity.suites.tensor_files.formats import side_of

_HEADING = """\
# `ort-parity run` checks these models. With --update-outputs, it also keeps their inputs and outputs,
# and later runs are held to those.
"""
# These hold other people's models.
_PACKAGE_FOLDERS = ("site-packages", "node_modules")


class Draft(NamedTuple):
    """What was written."""

    names: list[str]
    # What the user has still to see to. The suite has each as a comment.
    notes: list[str]


def draft_suite(paths: Sequence[Path], suite: Path, libraries: Sequence[LibraryChoice] = ()) -> Draft:
    """Writes a new suite for these models, and for those in these folders. `libraries` go to the ones that need any."""
    if os.path.lexists(suite):
        raise InputError(f"{suite} is there already, and init never overwrites", "Choose another --out, or move it.")
    if suite.suffix != ".toml":
        raise InputError(f"{suite} would be a suite", "End its name in .toml.")
    for library in bindings_by_library(libraries):
        with reading("op library", library):
            library.stat()
    models = _models_in(paths)
    draft = Draft(_distinct_names(models), [])
    text = _HEADING
    for model, name in zip(models, draft.names, strict=True):
        keys, notes = _keys_for(model, suite.parent, libraries)
        draft.notes.extend(f"{name}: {note}" for note in notes)
        text += "\n[[model]]\n" + "".join(f"# {one_line(note)}\n" for note in notes)
        text += _as_toml({"name": name, **keys})
    with writing(suite):
        suite.parent.mkdir(parents=True, exist_ok=True)
        write_once(str(suite), [text.encode()])
    return draft


def _models_in(paths: Sequence[Path]) -> list[Path]:
    """Each once, however many of the paths lead to it."""
    by_place: dict[Path, Path] = {}
    for path in paths:
        with reading("model", path):
            found = sorted(filter(_is_model, files_under(path, _is_not_searched))) if path.is_dir() else [path]
        if not found:
            raise InputError(f"The folder {path} holds no .onnx file", "Name the models, or a folder that holds some.")
        for model in found:
            by_place.setdefault(_in_real_folder(model), model)
    return list(by_place.values())


def _is_model(path: Path) -> bool:
    return path.suffix.lower() == ".onnx" and not path.name.startswith(".")


def _is_not_searched(folder: Path) -> bool:
    return holds_no_data(folder) or folder.name in _PACKAGE_FOLDERS


def _distinct_names(models: Sequence[Path]) -> list[str]:
    """A file's stem. Where stems clash, as many of the folders above go before it as tell the files apart."""
    parts = [(*_in_real_folder(model).parent.parts[1:], model.stem) for model in models]
    names = []
    for own in parts:
        rivals = [other for other in parts if other != own]
        length = 1
        while length < len(own) and any(other[-length:] == own[-length:] for other in rivals):
            length += 1
        names.append("-".join(own[-length:]))
    taken: Counter[str] = Counter()
    for index, name in enumerate(names):
        while taken[names[index]]:
            taken[name] += 1
            names[index] = f"{name}-{taken[name]}"
        taken[names[index]] += 1
    return names


def _keys_for(model: Path, folder: Path, libraries: Sequence[LibraryChoice]) -> tuple[dict[str, object], list[str]]:
    """The keys of the model's table, and notes on what they leave open."""
    ops = custom_ops(read_model(model).proto)
    keys: dict[str, object] = {"path": _relative(model, folder)}
    notes = []
    if ops and libraries:
        keys["libraries"] = [_spell_library(library, folder) for library in libraries]
    elif ops:
        notes.append(f'It needs an op library for {listing(ops)}. Add libraries = ["my_ops.so"] to it.')

    with reading("folder", model.parent):
        beside = list(model.parent.iterdir())
        data_sets = in_order([entry for entry in beside if is_data_set(entry) and entry.is_dir()])
        sides = [{side_of(file) for file in data_set.iterdir()} for data_set in data_sets]
    if data_sets and sum(map(_is_model, beside)) > 1:
        notes.append("The test data beside it may be another model's. If it is its own, add it as load_inputs.")
    elif data_sets:
        for side in ("input", "output"):
            if all(side in present for present in sides):
                keys[f"load_{side}s"] = [_relative(data_set, folder) for data_set in data_sets]
            elif any(side in present for present in sides):
                notes.append(f"Only some of the test data beside it has {side}s, so those are left out.")
                break
    return keys, notes


def _spell_library(library: LibraryChoice, folder: Path) -> str:
    if isinstance(library, BindingsLibrary):
        return f"{library.binding}={_relative(library.path, folder)}"
    return _relative(library, folder)


def _relative(path: Path, folder: Path) -> str:
    """The path as a suite in that folder must spell it."""
    spelt = os.path.relpath(path, folder)
    if _in_real_folder(folder / spelt) != _in_real_folder(path):
        # `..` leads elsewhere from a folder that is reached through a link.
        spelt = os.path.relpath(_in_real_folder(path), os.path.realpath(folder))
    return f"./{spelt}" if spelt.startswith("~") else spelt


def _in_real_folder(path: Path) -> Path:
    """A link to the file itself is not followed: in a model hub's cache, the external data lies beside the link."""
    return Path(os.path.realpath(path.parent), path.name)


def _as_toml(keys: dict[str, object]) -> str:
    text = tomli_w.dumps(keys)
    if os.fsencode(text).decode(errors="replace") != text:
        raise InputError(f"A path of {keys['path']} is not UTF-8, so no suite can hold it", "Rename or move the file.")
    return text

"""Writes inputs and outputs as Polygraphy does: one JSON file, or a folder with one per iteration."""

import io
import math
import mmap
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, assert_never

import msgspec
import numpy as np

from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Array, Data, Group
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError, reading, writing
from ort_parity.host.files import atomic_write
from ort_parity.suites.tensor_files.file_values import Side
from ort_parity.suites.tensor_files.json_files import CLASS_KEY

Feed: TypeAlias = Mapping[str, Data]
Iterations: TypeAlias = Sequence[Mapping[str, Data]]

_ITERATION_FILE = re.compile(r"[0-9]{10}\.json")
_CLASS_MARK = f'"{CLASS_KEY}"'.encode()


def save_inputs(path: Path, feeds: Iterations) -> None:
    """Saves each iteration's inputs. A path with no suffix is a folder."""
    encoded = [{name: _encode(data) for name, data in feed.items()} for feed in feeds]
    if path.suffix:
        _write_file(path, encoded)
    else:
        _write_folder(path, encoded, "input", feeds[0] if feeds else {})


def save_outputs(path: Path, by_binding: Mapping[str, Iterations]) -> None:
    """Saves each binding's outputs, as the results of a runner of that name. A path with no suffix is a folder."""
    encoded = {
        binding: [_iteration_result(binding, outputs) for outputs in iterations]
        for binding, iterations in by_binding.items()
    }
    if path.suffix:
        _write_file(path, _run_results(encoded, slice(None)))
    else:
        count = max(map(len, encoded.values()), default=0)
        _write_folder(path, [_run_results(encoded, slice(index, index + 1)) for index in range(count)], "output", {})


def is_earlier_save(path: Path, side: Side, feed: Feed) -> bool:
    """Whether all that saving to this existing path would replace is what saving this side leaves, or nothing.

    Saved inputs must be those of the model that `feed` is for.
    """
    with reading("file", path):
        if path.suffix:
            return _is_saved_file(path, side, feed)
        return path.is_dir() and all(_is_saved_iteration(entry, side, feed) for entry in path.iterdir())


def _is_saved_iteration(path: Path, side: Side, feed: Feed) -> bool:
    return bool(_ITERATION_FILE.fullmatch(path.name)) and _is_saved_file(path, side, feed)


def _is_saved_file(path: Path, side: Side, feed: Feed) -> bool:
    if not path.is_file():
        return False
    if path.stat().st_size == 0:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not content[:64].lstrip().startswith((b"[", b"{")):
            return False
        if side == "input":
            return _holds_inputs(path, feed)
        # An object's class is its last key, so the outermost one's is the last in the file.
        last_class = content.rfind(_CLASS_MARK)
        return last_class >= 0 and b'"RunResults"' in content[last_class : last_class + 64]


def _holds_inputs(path: Path, feed: Feed) -> bool:
    content = path.read_bytes()
    try:
        if _ITERATION_FILE.fullmatch(path.name):
            iterations = [msgspec.json.decode(content, type=dict[str, msgspec.Raw])]
        else:
            iterations = msgspec.json.decode(content, type=list[dict[str, msgspec.Raw]])
    except (ValueError, RecursionError):
        return False
    for saved in iterations:
        if saved.keys() != feed.keys() or not all(_is_saved_value(bytes(saved[name]), feed[name]) for name in feed):
            return False
    return bool(iterations)


def _is_saved_value(saved: bytes, data: Data) -> bool:
    """Whether saving could have written this JSON for the input that now has this value."""
    if _CLASS_MARK in saved:
        return True
    # The rest have no array, and so no mark of Polygraphy's.
    if isinstance(data, Group):
        return saved == b"null" or saved.startswith(b"{" if data.kind == "map" else b"[")
    return isinstance(data, Array) and data.type == "string" and rb'\u0000"' in saved


def _write_file(path: Path, content: object) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(msgspec.json.encode(content))


def _write_folder(folder: Path, iterations: Sequence[object], side: Side, feed: Feed) -> None:
    files = {folder / f"{index:010}.json": content for index, content in enumerate(iterations)}
    for path, content in files.items():
        _write_file(path, content)
    # The rest of an earlier, longer save would be loaded as part of this one.
    with writing(folder):
        for path in list(folder.glob("*.json")):
            if path not in files and _is_saved_iteration(path, side, feed):
                path.unlink()


def _iteration_result(binding: str, outputs: Mapping[str, Data]) -> dict[str, Any]:
    arrays = {name: {"values": _encode(data), CLASS_KEY: "LazyArray"} for name, data in outputs.items()}
    return {"outputs": arrays, "runtime": None, "runner_name": binding, CLASS_KEY: "IterationResult"}


def _run_results(by_binding: Mapping[str, list[Any]], chosen: slice) -> dict[str, Any]:
    runners = [[binding, iterations[chosen]] for binding, iterations in by_binding.items()]
    return {"lst": runners, CLASS_KEY: "RunResults"}


def _encode(data: Data) -> Any:
    if isinstance(data, Array):
        return _encode_array(data)
    assert isinstance(data, Group)
    match data.kind:
        case "none":
            return None
        case "sequence":
            return [_encode(item) for item in data.parts.values()]
        case "map":
            keys, values = to_numpy(data.array("keys")), to_numpy(data.array("values")).tolist()
            return {str(key): _encode_number(value) for key, value in zip(keys, values, strict=True)}
        case "sparse-coo" | "sparse-csr":
            raise InputError(
                "Polygraphy's JSON cannot hold a sparse tensor", "Leave out --save-inputs and --save-outputs."
            )
        case _:
            assert_never(data.kind)


def _encode_array(data: Array) -> Any:
    array = to_numpy(data)
    if data.type == "string":
        # NumPy's own string type would drop a NUL from the end, so such text stays a plain list.
        if any(text.endswith("\0") for text in array.flat):
            return array.tolist()
        array = array.astype(str)
    elif not TYPES[data.type].in_numpy:
        array = array.view(f"V{array.itemsize}")
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return {"array": file.getbuffer(), CLASS_KEY: "ndarray"}


def _encode_number(item: object) -> object:
    # JSON has no NaN or infinity.
    return str(item) if isinstance(item, float) and not math.isfinite(item) else item

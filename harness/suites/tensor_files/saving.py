"""Writes inputs and outputs as Polygraphy does: one JSON file, or a folder with one per iteration."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Array, Data, Group
from ort_parity.core.values.element_types import TYPES
from ort_parity.errors import InputError, writing
from ort_parity.suites.tensor_files.json_files import CLASS_KEY

Iterations = Sequence[Mapping[str, Data]]


def check_destination(path: Path, in_use: Iterable[Path]) -> None:
    """Refuses before the run what would fail, or do harm, after it."""
    if any(path.resolve() == used.resolve() for used in in_use):
        raise InputError(f"Saving to {path} would overwrite a file that this run uses", "Choose another path.")
    if path.suffix.lower() in (".npy", ".npz", ".pb", ".onnx", ".so"):
        raise InputError(f"{path} would hold Polygraphy's JSON", "End its name in .json.")
    if (path.is_dir() and (path.suffix or any(path.iterdir()))) or (path.is_file() and not path.suffix):
        raise InputError(f"{path} is in the way", "Give a .json file, or a new or empty folder.")


def save_inputs(path: Path, feeds: Iterations) -> None:
    encoded = [{name: _encode(data) for name, data in feed.items()} for feed in feeds]
    _save(path, encoded, encoded)


def save_outputs(path: Path, by_binding: Mapping[str, Iterations]) -> None:
    def result(binding: str, outputs: Mapping[str, Data]) -> dict[str, Any]:
        arrays = {name: {"values": _encode(data), CLASS_KEY: "LazyArray"} for name, data in outputs.items()}
        return {"outputs": arrays, "runtime": None, "runner_name": binding, CLASS_KEY: "IterationResult"}

    def results(chosen: slice) -> dict[str, Any]:
        return {"lst": [[binding, each[chosen]] for binding, each in encoded.items()], CLASS_KEY: "RunResults"}

    encoded = {binding: [result(binding, each) for each in iterations] for binding, iterations in by_binding.items()}
    count = max(map(len, encoded.values()), default=0)
    _save(path, results(slice(None)), [results(slice(index, index + 1)) for index in range(count)])


def _save(path: Path, whole: object, apart: Sequence[object]) -> None:
    files = {path: whole} if path.suffix else {path / f"{index:010}.json": each for index, each in enumerate(apart)}
    for file, content in files.items():
        partial = file.with_name(f".{file.name}.{os.getpid()}.part")
        with writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(msgspec.json.encode(content))
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)


def _encode(data: Data) -> Any:
    if isinstance(data, Array):
        array = to_numpy(data)
        if data.type == "string":
            # NumPy's own string type would drop a NUL from the end, so such text stays a plain list.
            if any(text.endswith("\0") for text in array.flat):
                return array.tolist()
            array = array.astype(str)
        file = io.BytesIO()
        np.save(file, array if TYPES[data.type].in_numpy else array.view(f"V{array.itemsize}"), allow_pickle=False)
        return {"array": file.getbuffer(), CLASS_KEY: "ndarray"}
    assert isinstance(data, Group)
    if data.kind == "map":
        return dict(
            zip(
                map(str, to_numpy(data.array("keys"))),
                map(_plain, to_numpy(data.array("values")).tolist()),
                strict=True,
            )
        )
    if data.kind.startswith("sparse"):
        raise InputError("Polygraphy's JSON cannot hold a sparse tensor", "Leave out --save-inputs and --save-outputs.")
    return None if data.kind == "none" else [_encode(item) for item in data.parts.values()]


def _plain(item: object) -> object:
    # JSON has no NaN or infinity.
    return str(item) if isinstance(item, float) and not np.isfinite(item) else item

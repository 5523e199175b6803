"""Reads Polygraphy's JSON and plain JSON."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.found import Found, Iteration
from ort_parity.suites.tensor_files.numpy_files import read_npy

CLASS_KEY = "polygraphy_class"
# A JSON file costs many times its size in memory.
_MOST_BYTES = 2 << 30


class Runners(dict[str, list[Any]]):
    """Polygraphy's saved results: each runner's iterations."""


def read_json(path: Path, runner: str | None = None) -> list[Iteration]:
    """The file holds a value, an object of values by name, or a list of such objects, one per iteration."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is over {_MOST_BYTES >> 30} GiB, the limit for JSON", "Save it as .npy or .npz.")
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=lambda pairs: _read_object(pairs, path))
        if isinstance(content, Runners):
            content = _one_runner(content, path, runner)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}", "Correct it there.") from None
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is not laid out as Polygraphy saves it ({error!r})", "Save it again.") from None
    if not isinstance(content, list) or not content or not all(isinstance(item, dict) for item in content):
        content = [content]
    return [
        [Found(value, f"{name!r} in {path}", name) for name, value in item.items()]
        if isinstance(item, dict)
        else [Found(item, str(path), hint=path.stem)]
        for item in content
    ]


def _read_object(pairs: list[tuple[str, Any]], path: Path) -> Any:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = [key for key, _ in pairs]
        raise InputError(f"{path} has the key {next(key for key in keys if keys.count(key) > 1)!r} twice", "Keep one.")
    match fields.get(CLASS_KEY):
        case None:
            return fields
        case "ndarray":
            return read_npy(io.BytesIO(base64.b64decode(fields["array"], validate=True)), f"An array in {path}")
        case "LazyArray" | "LazyNumpyArray":
            return fields["values"]
        case "IterationResult":
            return fields["outputs"]
        case "RunResults":
            return Runners(fields["lst"])
    raise InputError(
        f"{path} holds Polygraphy's {fields[CLASS_KEY]}, which is no NumPy array and may be a pickle",
        "Save it again, with NumPy arrays.",
    )


def _one_runner(runners: Runners, path: Path, chosen: str | None) -> list[Any]:
    candidates = [iterations for name, iterations in runners.items() if name.startswith(chosen or "")]
    if not candidates or not all(_same(candidates[0], other) for other in candidates[1:]):
        raise InputError(
            f"{path} holds the results of {', '.join(runners) or 'no runner'}, and it is unclear which is right",
            f"Choose by the start of its name, as in {next(iter(runners), 'RUNNER').partition('-')[0]}@{path}.",
        )
    return candidates[0]


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return (left.dtype, left.shape, left.tobytes()) == (right.dtype, right.shape, right.tobytes())
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return type(left) is type(right) and bool(left == right)

"""Reads Polygraphy's JSON and plain JSON."""

import base64
import io
import json
import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.file_values import FileValue, Iteration
from ort_parity.suites.tensor_files.numpy_files import read_npy_bytes

# The key under which Polygraphy says what an object is.
CLASS_KEY = "polygraphy_class"
# A JSON file costs many times its size in memory.
_MOST_BYTES = 2 << 30


@dataclass(frozen=True)
class _RunResults:
    """Polygraphy's saved results. Not a dict, since two runners may have one name."""

    runners: list[tuple[str, list[Any]]]


def read_json(path: Path, runner: str | None = None) -> list[Iteration]:
    """Reads a value, an object of values by name, or a list of such objects, one per iteration."""
    content = _parse(path, runner)
    if isinstance(content, list) and content and all(isinstance(item, dict) for item in content):
        return [_values_by_name(item, path) for item in content]
    if isinstance(content, dict):
        return [_values_by_name(content, path)]
    return [[FileValue(content, str(path), hint=path.stem)]]


def parse_float(text: str) -> float:
    """The number that the text spells. Raises ValueError if float64 would make an infinity or a zero of it."""
    number = float(text)
    if number == 0 or math.isinf(number):
        significand = text.lower().partition("e")[0]
        if any(digit in significand for digit in "123456789"):
            raise ValueError(f"no float can hold {text[:40]}")
    return number


def _parse(path: Path, runner: str | None) -> Any:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is over {_MOST_BYTES >> 30} GiB, the limit for JSON", "Save it as .npy or .npz.")
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=partial(_read_object, path), parse_float=parse_float)
        if isinstance(content, _RunResults):
            return _one_runner(content, path, runner)
    except RecursionError:
        raise InputError(f"{path} is not valid JSON for tensors: it is nested too deeply", "Flatten it.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}", "Correct it there.") from None
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is not laid out as Polygraphy saves it ({error!r})", "Save it again.") from None
    return content


def _values_by_name(fields: dict[str, Any], path: Path) -> Iteration:
    return [FileValue(content, f"{name!r} in {path}", name) for name, content in fields.items()]


def _read_object(path: Path, pairs: list[tuple[str, Any]]) -> Any:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InputError(f"{path} has the key {repeated!r} twice", "Keep one.")
    match fields.get(CLASS_KEY):
        case None:
            return fields
        case "ndarray":
            content = base64.b64decode(fields["array"], validate=True)
            return read_npy_bytes(io.BytesIO(content), len(content), f"An array in {path}")
        case "LazyArray" | "LazyNumpyArray":
            return fields["values"]
        case "IterationResult":
            return fields["outputs"]
        case "RunResults":
            return _RunResults([(str(name), iterations) for name, iterations in fields["lst"]])
        case other:
            raise InputError(
                f"{path} holds Polygraphy's {other}, which is no NumPy array and may be a pickle",
                "Save it again, with NumPy arrays.",
            )


def _one_runner(results: _RunResults, path: Path, chosen: str | None) -> list[Any]:
    """The iterations of the chosen runner, or of any if they all agree."""
    candidates = [iterations for name, iterations in results.runners if name.startswith(chosen or "")]
    if candidates and all(_same(candidates[0], other) for other in candidates[1:]):
        return candidates[0]
    names = [name for name, _ in results.runners]
    example = names[0].partition("-")[0] if names else "RUNNER"
    raise InputError(
        f"{path} holds the results of {', '.join(names) or 'no runner'}, and it is unclear which is right",
        f"Choose by the start of its name, as in {example}@{path}.",
    )


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return (left.dtype, left.shape, left.tobytes()) == (right.dtype, right.shape, right.tobytes())
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return type(left) is type(right) and bool(left == right)

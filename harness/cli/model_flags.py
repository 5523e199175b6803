"""The flags that describe a user's model and its inputs. Those that Polygraphy has keep its spelling and syntax."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ort_parity.errors import InputError
from ort_parity.suites.spec import ModelSpec

T = TypeVar("T")
MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="an ONNX model")
    add = parser.add_argument_group("the session").add_argument
    add("--library", type=Path, action="append", default=[], metavar="LIB", help="a custom-op library; repeatable")
    add(
        "--session-option",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="optimization_level, intra_op_num_threads and their like, or a config entry; repeatable",
    )
    add(
        "--provider-option",
        action="append",
        default=[],
        metavar="[PROVIDER:]KEY=VALUE",
        help="for CUDA or TensorRT; repeatable",
    )
    add(
        "--allow-cpu",
        action="append",
        default=[],
        metavar="OP",
        help="a custom op that may stay on the CPU; repeatable",
    )
    add = parser.add_argument_group("inputs").add_argument
    add("--input-shapes", **MANY, metavar="NAME:[D,...]", help="shapes of generated inputs")
    add("--val-range", **MANY, metavar="[NAME:][MIN,MAX]", help="their values (default: [0,1])")
    add("--seed", type=int, default=1, help="default: %(default)s")
    add("--iterations", "--iters", type=int, default=1, metavar="N", help="how many sets of inputs (default: 1)")


def model_spec(arguments: argparse.Namespace) -> ModelSpec:
    return ModelSpec(
        path=arguments.model,
        libraries=arguments.library,
        session_options=key_values("--session-option", arguments.session_option),
        provider_options=key_values("--provider-option", arguments.provider_option),
        allow_cpu=[op for text in arguments.allow_cpu for op in text.split(",")],
        input_shapes=by_name("--input-shapes", arguments.input_shapes, _shape, "input:[8,128]"),
        val_range=by_name("--val-range", arguments.val_range, _range, "input:[0,255]"),
        seed=arguments.seed,
        iterations=arguments.iterations,
    )


def key_values(flag: str, texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if not text.partition("=")[0] or "=" not in text:
            raise InputError(f"{flag} {text} is not a key and a value", f"Write it as {flag} KEY=VALUE.")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


def by_name(flag: str, texts: Sequence[str], parse: Callable[[str], T], example: str) -> dict[str, T]:
    """Parses `[NAME:]VALUE` items. Names may hold colons, as TensorFlow's do; no name is "", for all the others."""
    parsed = {}
    # The shell splits `x:[1, 3]` at its space.
    for text in re.sub(r",\0", ",", "\0".join(texts)).split("\0") if texts else ():
        name, _, value = text.rpartition(":")
        try:
            parsed[name] = parse(value.strip())
        except ValueError:
            raise InputError(f"Cannot understand {flag} {text}", f"Write it as {flag} {example}.") from None
    return parsed


def _items(text: str) -> list[str]:
    inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
    return [item.strip() for item in inner.strip().removesuffix(",").split(",")] if inner.strip() else []


def _shape(text: str) -> list[int]:
    if not text:
        raise ValueError
    return [int(size) for size in (text.split("x") if "x" in text else _items(text))]


def _range(text: str) -> tuple[int | float, int | float]:
    low, high = (int(item) if re.fullmatch(r"[-+]?\d+", item) else float(item) for item in _items(text))
    return low, high

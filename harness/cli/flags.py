"""Flags and argument types that several commands use. Imports nothing heavy."""

import argparse
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from ort_parity.providers.registry import known_providers

T = TypeVar("T")
MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def comma_list(text: str) -> list[str]:
    if not (items := [item.strip().lower() for item in text.split(",") if item.strip()]):
        raise argparse.ArgumentTypeError("it names nothing")
    return items


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def add_selection_arguments(add: Callable[..., object]) -> None:
    add(
        "-k",
        dest="patterns",
        action="append",
        default=[],
        metavar="PATTERN",
        help="only ids that contain this; repeatable",
    )
    add("--shard", type=shard, metavar="I/N", help="only the Ith of N even parts of those, from 1")


def shard(text: str) -> tuple[int, int]:
    number, _, count = text.partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise argparse.ArgumentTypeError(f"{text} is not I/N with I from 1 to N")
    return int(number), int(count)


def add_suite_argument(add: Callable[..., object]) -> None:
    add(
        "suite",
        nargs="?",
        metavar="SUITE",
        help="a suite.toml, or `onnx` for the standard's cases (default: the bundled checks)",
    )


def add_known_argument(add: Callable[..., object]) -> None:
    add("--known", type=Path, action="append", default=[], metavar="FILE", help="add or retire known differences")


def add_provider_argument(add: Callable[..., object]) -> None:
    help = "cpu, cuda or tensorrt, each checked apart; tensorrt+cuda is one session's chain (default: cpu)"
    add("-p", "--providers", type=comma_list, action="extend", metavar="PROVIDER,...", help=help)


def chosen_providers(arguments: argparse.Namespace) -> tuple[str, ...]:
    return known_providers(arguments.providers or ["cpu"])


def add_tolerance_arguments(add: Callable[..., object]) -> None:
    add("--atol", "--abs-tol", **MANY, metavar="[NAME:]X", help="a float passes if it is within this")
    add("--rtol", "--rel-tol", **MANY, metavar="[NAME:]X", help="or within this fraction of the reference")


def chosen_tolerances(arguments: argparse.Namespace) -> Tolerances:
    return Tolerances(
        by_name("--atol", arguments.atol, float, "1e-5"), by_name("--rtol", arguments.rtol, float, "1e-5")
    )


def by_name(flag: str, texts: Sequence[str], parse: Callable[[str], T], example: str) -> dict[str, T]:
    """Parses `[NAME:]VALUE` items. Names may hold colons, as TensorFlow's do; no name is "", for all the others."""
    parsed = {}
    for text in rejoined(texts):
        name, _, value = text.rpartition(":")
        try:
            parsed[name] = parse(value.strip())
        except ValueError:
            raise InputError(f"Cannot understand {flag} {text}", f"Write it as {flag} {example}.") from None
    return parsed


def rejoined(words: Sequence[str]) -> list[str]:
    """The shell splits `x:[1, 3]` at its space."""
    return "\0".join(words).replace(",\0", ",").split("\0") if words else []

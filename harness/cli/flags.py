"""Flags and argument types that several commands use. Imports nothing heavy."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from ort_parity.checks.providers import known_providers


def comma_list(text: str) -> list[str]:
    if not (items := [item.strip().lower() for item in text.split(",") if item.strip()]):
        raise argparse.ArgumentTypeError("it names nothing")
    return items


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def add_pattern_argument(add: Callable[..., object]) -> None:
    add(
        "-k",
        dest="patterns",
        action="append",
        default=[],
        metavar="PATTERN",
        help="only ids that contain this; repeatable",
    )


def add_known_argument(add: Callable[..., object]) -> None:
    add("--known", type=Path, action="append", default=[], metavar="FILE", help="add or retire known differences")


def add_provider_argument(add: Callable[..., object]) -> None:
    help = "cpu, cuda or tensorrt, each checked apart; tensorrt+cuda is one session's chain (default: cpu)"
    add("-p", "--providers", type=comma_list, action="extend", metavar="PROVIDER,...", help=help)


def chosen_providers(arguments: argparse.Namespace) -> tuple[str, ...]:
    return known_providers(arguments.providers or ["cpu"])

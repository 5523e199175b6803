"""The flags that describe a user's model and its inputs. Those that Polygraphy has keep its spelling and syntax."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.cli.flags import MANY, add_tolerance_arguments, by_name, chosen_tolerances, rejoined
from ort_parity.errors import InputError
from ort_parity.suites.spec import ModelSpec

if TYPE_CHECKING:
    from ort_parity.suites.tensor_files.sources import Source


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
    add(
        "--load-inputs",
        "--load-input-data",
        **MANY,
        metavar="[NAME:]PATH",
        help=".npy, .npz, .pb, JSON, test_data_set_N folders, or raw PATH:TYPE[D,...][:big][:F]",
    )
    add("--save-inputs", "--save-input-data", type=Path, metavar="PATH", help="as Polygraphy's JSON")
    add = parser.add_argument_group("outputs").add_argument
    add(
        "--load-outputs", "--load-results", **MANY, metavar="[NAME:]PATH", help="the right answers, in the same formats"
    )
    add("--save-outputs", "--save-results", type=Path, metavar="PATH", help="each binding's, as Polygraphy's JSON")
    add("--onnx-outputs", **MANY, metavar="NAME", help="inner tensors to compare as well; '*' for all")
    add_tolerance_arguments(add)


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
        load_inputs=_sources(arguments.load_inputs),
        load_outputs=_sources(arguments.load_outputs),
        onnx_outputs=arguments.onnx_outputs,
        atol=chosen_tolerances(arguments).atol,
        rtol=chosen_tolerances(arguments).rtol,
    )


def _sources(texts: Sequence[str]) -> "list[Source]":
    if not texts:
        return []
    from ort_parity.suites.tensor_files.sources import parse_source

    return list(map(parse_source, rejoined(texts)))


def key_values(flag: str, texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if not text.partition("=")[0] or "=" not in text:
            raise InputError(f"{flag} {text} is not a key and a value", f"Write it as {flag} KEY=VALUE.")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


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

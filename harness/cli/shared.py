"""The flags and the flow that the commands which start bindings have in common."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.bindings import BINDINGS, known_bindings
from ort_parity.cli.flags import (
    add_known_argument,
    add_provider_argument,
    add_selection_arguments,
    chosen_providers,
    comma_list,
    seconds,
)
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.plans import Plan
from ort_parity.commands.progress import ConsoleProgress
from ort_parity.commands.settings import DEFAULT_OUT, DEFAULT_TIMEOUT, Settings
from ort_parity.core.versions import DEFAULT_VERSION
from ort_parity.errors import InputError
from ort_parity.execute.pool import WorkerPool
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest

if TYPE_CHECKING:
    from ort_parity.commands.run.running import Outcome
    from ort_parity.judge.report import Report

# Left out of the command that a report gives for running one check again.
_SELECTING_FLAGS = ("-k", "--out", "--gather", "--shard", "--save-inputs", "--save-outputs")


def add_binding_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("bindings").add_argument
    add("-b", "--bindings", type=comma_list, action="extend", metavar=",".join(BINDINGS), help="default: all three")
    add(
        "--ort-version",
        action="append",
        default=[],
        metavar="[BINDING=]VERSION",
        help=f"the ONNX Runtime release, for all bindings or for one; repeatable (default: {DEFAULT_VERSION})",
    )
    add(
        "--package",
        action="append",
        default=[],
        metavar="BINDING=FILE",
        help="a wheel, jar or nupkg that you built; repeatable (.NET needs its native and Managed packages)",
    )
    add("--native", metavar="DIR|wheel", help="another native build under Java and .NET (default: each package's own)")
    add_provider_argument(add)
    add("--no-device", action="store_true", help="check GPU options alone, against the real parsers, with no GPU")


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_binding_arguments(parser)
    add = parser.add_argument_group("the run").add_argument
    add_selection_arguments(add)
    add_known_argument(add)
    add("--timeout", type=seconds, metavar="SECONDS", help=f"per check (default: {DEFAULT_TIMEOUT:g})")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help=f"the run folder; replaces an earlier run there (default: {DEFAULT_OUT})",
    )


def chosen_bindings(arguments: argparse.Namespace) -> tuple[str, ...]:
    return known_bindings(arguments.bindings or BINDINGS)


def chosen_packages(arguments: argparse.Namespace) -> dict[str, PackageRequest]:
    versions = {binding: version for binding, _, version in (text.rpartition("=") for text in arguments.ort_version)}
    files: dict[str, list[Path]] = {}
    for text in arguments.package:
        binding, equals, file = text.partition("=")
        if not equals:
            raise InputError(f"--package {text} names no binding", f"Write it as --package java={text}, for example.")
        files.setdefault(binding, []).append(Path(file).expanduser())
    return wanted_packages(versions, files, arguments.native)


def settings_from(arguments: argparse.Namespace) -> Settings:
    return Settings(
        out=arguments.out or DEFAULT_OUT,
        bindings=chosen_bindings(arguments),
        packages=chosen_packages(arguments),
        providers=chosen_providers(arguments),
        no_device=arguments.no_device,
        known=arguments.known,
        patterns=arguments.patterns,
        shard=arguments.shard,
        timeout=arguments.timeout or DEFAULT_TIMEOUT,
        command=["ort-parity", *_without_selection(arguments.argv)],
    )


def run_plan(plan: Plan) -> "Outcome":
    """Starts the workers first, so that they come up while the checks are being planned."""
    with ConsoleProgress() as progress, WorkerPool(progress.note) as pool:
        if "cpu" in plan.rounds[0].providers:
            pool.warm_up(plan.rounds[0].chosen_packages(), "cpu")
        from ort_parity.commands.run.running import run_checks

        return run_checks(plan.checks(Cache(progress.note)), plan.rounds, pool, progress)


def show(report: "Report", folder: Path) -> int:
    from ort_parity.report.terminal import print_report

    print_report(report, folder)
    return report.exit_status


def _without_selection(argv: Sequence[str]) -> list[str]:
    kept, words = [], iter(argv)
    for word in words:
        if word in _SELECTING_FLAGS:
            next(words, None)
        elif word.partition("=")[0] not in _SELECTING_FLAGS and not word.startswith("-k"):
            kept.append(word)
    return kept

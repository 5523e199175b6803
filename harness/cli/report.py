"""`ort-parity report`."""

import argparse
from pathlib import Path
from typing import Any

from ort_parity.bindings import known_bindings
from ort_parity.cli import flags
from ort_parity.commands.merge import report_runs
from ort_parity.core.versions import full_version
from ort_parity.judge.criteria import Demands
from ort_parity.providers.registry import known_providers
from ort_parity.report.terminal import print_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add("runs", type=Path, nargs="+", metavar="RUN", help="run folders")
    add("--out", type=Path, required=True, metavar="DIR", help="where the merged run and its report go")
    flags.add_known_argument(add)
    flags.add_tolerance_arguments(add)
    add = parser.add_argument_group("what must have run, in every combination").add_argument
    listed: dict[str, Any] = {"type": flags.comma_list, "action": "extend", "default": []}
    add("-b", "--bindings", **listed, metavar="BINDING,...")
    add("-p", "--providers", **listed, metavar="PROVIDER,...")
    add("--ort-version", **listed, metavar="[BINDING=]VERSION,...")


def execute(arguments: argparse.Namespace) -> int:
    """Merges the runs, and prints their report."""
    versions = []
    for text in arguments.ort_version:
        binding, _, version = text.rpartition("=")
        if binding:
            known_bindings([binding])
        versions.append((binding, full_version(version)))
    demands = Demands(known_bindings(arguments.bindings), known_providers(arguments.providers), versions)
    report = report_runs(arguments.runs, arguments.out, arguments.known, flags.chosen_tolerances(arguments), demands)
    print_report(report, arguments.out)
    return report.exit_status

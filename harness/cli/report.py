import argparse
from pathlib import Path

from ort_parity.cli import flags, shared
from ort_parity.pipeline.bindings import known_bindings
from ort_parity.pipeline.reporting import report_runs
from ort_parity.report.building import Criteria


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", type=Path, nargs="+", metavar="RUN", help="run folders")
    add("--out", type=Path, required=True, metavar="DIR", help="where the merged run and its report go")
    add("-b", "--bindings", type=flags.comma_list, action="extend", default=[], help="bindings that must have run")
    flags.add_known_argument(add)


def execute(arguments: argparse.Namespace) -> int:
    criteria = Criteria(known_files=arguments.known, bindings=known_bindings(arguments.bindings))
    return shared.show(report_runs(arguments.runs, arguments.out, criteria), arguments.out)

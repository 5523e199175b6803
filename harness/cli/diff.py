import argparse
from pathlib import Path

from ort_parity.cli import flags
from ort_parity.errors import InputError
from ort_parity.report.text import one_line
from ort_parity.store.records import HEADER_FILE

_MOST_LINES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a run folder, or a tensor file as --load-inputs takes it")
    add("new", metavar="NEW", help="another of the same kind")
    add("--all", action="store_true", help=f"print every change, not just the first {_MOST_LINES} of each kind")
    flags.add_tolerance_arguments(add)
    flags.add_known_argument(add)


def execute(arguments: argparse.Namespace) -> int:
    are_runs = [Path(side, HEADER_FILE).exists() for side in (arguments.old, arguments.new)]
    if any(are_runs) and not all(are_runs):
        other = arguments.new if are_runs[0] else arguments.old
        raise InputError(f"{other} is not a run folder, and the other is", "Give two run folders, or two tensor files.")
    return _diff_runs(arguments) if all(are_runs) else _diff_files(arguments)


def _print_lines(lines: list[str], arguments: argparse.Namespace) -> None:
    shown = lines if arguments.all else lines[:_MOST_LINES]
    for line in shown:
        print(f"  {one_line(line)}")
    if len(shown) < len(lines):
        print(f"  ... and {len(lines) - len(shown):,} more; --all prints them")


def _diff_runs(arguments: argparse.Namespace) -> int:
    from ort_parity.judge.criteria import Criteria
    from ort_parity.judge.regressions import diff_runs

    diff = diff_runs(
        Path(arguments.old), Path(arguments.new), Criteria(arguments.known, flags.chosen_tolerances(arguments))
    )
    for heading, lines in diff.sections.items():
        if lines:
            print(f"{heading} ({len(lines):,})")
            _print_lines(lines, arguments)
    print(one_line(diff.answer))
    return diff.exit_status


def _diff_files(arguments: argparse.Namespace) -> int:
    from ort_parity.core.wording import counted
    from ort_parity.judge.explain.wording import summarise
    from ort_parity.judge.file_diff import diff_files
    from ort_parity.suites.tensor_files.sources import parse_source

    tolerances = flags.chosen_tolerances(arguments)
    differences, total = diff_files(parse_source(arguments.old), parse_source(arguments.new), tolerances)
    if not differences:
        print(
            f"The same{' within tolerance' if tolerances.atol or tolerances.rtol else ''}: {counted(total, 'value')}."
        )
        return 0
    print(one_line(f"{arguments.new} against {arguments.old}:"))
    _print_lines([summarise([difference], 1) for difference in differences], arguments)
    return 1

import argparse

from ort_parity.checks.catalogue import bundled_checks
from ort_parity.checks.selection import select
from ort_parity.cli.flags import add_pattern_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pattern_argument(parser.add_argument)


def execute(arguments: argparse.Namespace) -> int:
    for check in select(bundled_checks(), arguments.patterns):
        print(check.id)
    return 0

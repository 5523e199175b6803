import argparse

from ort_parity.checks.catalogue import bundled_checks
from ort_parity.checks.selection import select
from ort_parity.cli.flags import add_pattern_argument, add_provider_argument, chosen_providers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_provider_argument(parser.add_argument)
    add_pattern_argument(parser.add_argument)


def execute(arguments: argparse.Namespace) -> int:
    for check in select(bundled_checks(chosen_providers(arguments)), arguments.patterns):
        print(check.id)
    return 0

import argparse
from pathlib import Path

from ort_parity.cli import flags
from ort_parity.core.selection import ids_in_shard, select_ids


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_suite_argument(parser.add_argument)
    flags.add_provider_argument(parser.add_argument)
    flags.add_selection_arguments(parser.add_argument)


def execute(arguments: argparse.Namespace) -> int:
    ids = _ids(arguments)
    chosen = ids_in_shard(select_ids(ids, arguments.patterns), arguments.shard)
    print("".join(f"{id}\n" for id in ids if id in chosen), end="")
    return 0


def _ids(arguments: argparse.Namespace) -> list[str]:
    providers = flags.chosen_providers(arguments)
    if arguments.suite is None:
        from ort_parity.catalogue.families import bundled_checks

        return [check.id for check in bundled_checks(providers)]
    if arguments.suite == "onnx":
        from ort_parity.commands.plans import standard_cases
        from ort_parity.provision.cache import Cache

        return [check.id for check in standard_cases(Cache())]
    from ort_parity.report.text import one_line
    from ort_parity.suites.suite_file import read_suite

    entries = read_suite(Path(arguments.suite)).entries
    return [
        one_line(each.spec.check_id(name))
        for each in entries
        for name in (providers if arguments.providers else each.providers)
    ]

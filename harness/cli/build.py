import argparse

from ort_parity.cli.flags import add_provider_argument, chosen_providers
from ort_parity.pipeline.bindings import require_supported_platform
from ort_parity.pipeline.progress import ConsoleProgress
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_provider_argument(parser.add_argument)


def execute(arguments: argparse.Namespace) -> int:
    require_supported_platform()
    with ConsoleProgress() as progress:
        library = build_op_library(Cache(progress.note), cuda=chosen_providers(arguments) != ("cpu",))
    print(library.path())
    return 0

import argparse

from ort_parity.cli.flags import add_provider_argument, chosen_providers
from ort_parity.commands.progress import ConsoleProgress
from ort_parity.host.machine import require_supported_platform
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library, ort_headers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_provider_argument(parser.add_argument)
    parser.add_argument(
        "--headers", action="store_true", help="print the folder of ONNX Runtime's headers, for your own library"
    )


def execute(arguments: argparse.Namespace) -> int:
    require_supported_platform()
    with ConsoleProgress() as progress:
        cache, cuda = Cache(progress.note), chosen_providers(arguments) != ("cpu",)
        path = ort_headers(cache) if arguments.headers else build_op_library(cache, cuda=cuda).path()
    print(path)
    return 0

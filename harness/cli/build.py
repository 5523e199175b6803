"""`ort-parity build`: builds the op library, or fetches ONNX Runtime's headers, and prints the path."""

import argparse

from ort_parity.cli.flags import add_provider_argument, chosen_providers
from ort_parity.commands.progress import ConsoleProgress
from ort_parity.host.machine import require_supported_platform
from ort_parity.providers.registry import providers_in
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library, ort_headers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    add_provider_argument(parser.add_argument)
    parser.add_argument(
        "--headers", action="store_true", help="print the folder of ONNX Runtime's headers, for your own library"
    )


def execute(arguments: argparse.Namespace) -> int:
    """Prints the path last, and returns the exit status."""
    require_supported_platform()
    providers = [provider for choice in chosen_providers(arguments) for provider in providers_in(choice)]
    with ConsoleProgress() as progress:
        cache = Cache(progress.note)
        if arguments.headers:
            path = ort_headers(cache)
        else:
            path = build_op_library(cache, cuda=any(provider.needs_cuda_kernels for provider in providers)).path()
    print(path)
    return 0

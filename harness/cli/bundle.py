import argparse
import re
import sysconfig
from pathlib import Path

from ort_parity.cli import shared
from ort_parity.cli.flags import chosen_providers
from ort_parity.commands.bundle import write_bundle
from ort_parity.commands.progress import ConsoleProgress
from ort_parity.errors import InputError
from ort_parity.host.machine import require_supported_platform
from ort_parity.provision.cache import Cache


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the .tar.gz to write")
    parser.add_argument(
        "--python-version",
        default=sysconfig.get_python_version(),
        metavar="3.N",
        help="the runner's (default: %(default)s)",
    )
    shared.add_binding_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    require_supported_platform()
    if not re.fullmatch(r"3\.(1[1-9]|[2-9][0-9])", arguments.python_version):
        raise InputError(f"Cannot bundle for Python {arguments.python_version!r}", "Give 3.11 or later, such as 3.12.")
    packages = shared.chosen_packages(arguments)
    carried = {binding: packages[binding] for binding in shared.chosen_bindings(arguments)}
    with ConsoleProgress() as progress:
        write_bundle(
            arguments.out, carried, chosen_providers(arguments), arguments.python_version, Cache(progress.note)
        )
    size = arguments.out.stat().st_size / 1e6
    print(f"{arguments.out} ({size:.0f} MB). Unpack it with tar, and run ort-parity-bundle/ort-parity.")
    return 0

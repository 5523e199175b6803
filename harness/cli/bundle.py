"""`ort-parity bundle`: writes one archive that runs with no network, JDK or .NET."""

import argparse
import sysconfig
from pathlib import Path

from ort_parity.cli import shared
from ort_parity.cli.flags import chosen_providers
from ort_parity.commands.bundle import TOP_FOLDER, write_bundle
from ort_parity.commands.progress import ConsoleProgress
from ort_parity.core.locale_names import usual_locale_name
from ort_parity.core.versions import release_of, spell_release
from ort_parity.errors import InputError
from ort_parity.host.machine import require_supported_platform
from ort_parity.provision.cache import Cache


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the .tar.gz to write")
    parser.add_argument(
        "--python-version",
        default=sysconfig.get_python_version(),
        metavar="3.N",
        help="the runner's (default: %(default)s)",
    )
    shared.add_binding_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    """Writes the bundle, and returns the exit status."""
    require_supported_platform()
    python_version = arguments.python_version
    if not _is_supported_python(python_version):
        raise InputError(f"Cannot bundle for Python {python_version!r}", "Give 3.11 or later, such as 3.12.")
    packages = shared.chosen_packages(arguments)
    chosen = {binding: packages[binding] for binding in shared.chosen_bindings(arguments)}
    locales = [usual_locale_name(arguments.locale)] if arguments.locale else []
    with ConsoleProgress() as progress:
        write_bundle(arguments.out, chosen, chosen_providers(arguments), python_version, Cache(progress.note), locales)
    megabytes = arguments.out.stat().st_size / 1e6
    print(f"{arguments.out} ({megabytes:.0f} MB). Unpack it with tar, and run {TOP_FOLDER}/ort-parity.")
    return 0


def _is_supported_python(version: str) -> bool:
    try:
        release = release_of(version)[:2]
    except ValueError:
        return False
    # The launcher compares it with the runner's as text, so it must be spelt just so.
    return version == spell_release(release) and (3, 11) <= release < (4, 0)

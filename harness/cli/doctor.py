"""`ort-parity doctor`: what each binding would load, what is missing, and the remedy."""

import argparse

from ort_parity.cli import shared
from ort_parity.cli.flags import add_flag, chosen_providers
from ort_parity.commands.doctor import diagnose
from ort_parity.report.text import one_line
from ort_parity.suites.spec import MODEL_OPTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    add_flag(parser.add_argument, MODEL_OPTIONS["libraries"])
    shared.add_binding_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    """Prints the diagnosis, and returns the exit status."""
    packages = shared.chosen_packages(arguments)
    chosen = {binding: packages[binding] for binding in shared.chosen_bindings(arguments)}
    diagnosis = diagnose(
        chosen, chosen_providers(arguments), arguments.libraries, no_device=arguments.no_device, locale=arguments.locale
    )
    print(f"cache: {one_line(str(diagnosis.cache))}")
    for section in (*diagnosis.machine, *diagnosis.libraries):
        print(one_line(section.title))
        for note in section.notes:
            print(f"  {note.state:8}{one_line(note.text)}")
    return diagnosis.status

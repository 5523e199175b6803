import argparse
from pathlib import Path

from ort_parity.cli import shared
from ort_parity.cli.flags import chosen_providers
from ort_parity.commands import doctor
from ort_parity.core.platforms import Platform
from ort_parity.errors import MachineError
from ort_parity.execute.pool import WorkerPool
from ort_parity.report.text import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--library", type=Path, action="append", default=[], metavar="LIB", help="a custom-op library to vet"
    )
    shared.add_binding_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    packages = {
        name: each
        for name, each in shared.chosen_packages(arguments).items()
        if name in shared.chosen_bindings(arguments)
    }
    providers = chosen_providers(arguments)
    libraries = {str(path): list(doctor.examine_library(path, packages)) for path in arguments.library}
    machine = {
        each: list(doctor.examine_provider(each)) for each in providers if each != "cpu" and not arguments.no_device
    }
    has_gpu = any(notes[0].state == "ok" for notes in machine.values())
    platforms: dict[Platform, None] = {
        "cpu" if each == "cpu" else "gpu" if has_gpu else "stubs": None for each in providers
    }
    with WorkerPool(doctor.refuse_to_build) as pool:
        pool.confirm()
        members = [(binding, wanted, platform) for platform in platforms for binding, wanted in packages.items()]
        for member in members:
            pool.start(*member)
        for binding, wanted, platform in members:
            machine[binding + ", GPU package" * (platform != "cpu")] = list(
                doctor.examine_binding(pool, binding, wanted, platform)
            )
    print(f"cache: {one_line(str(pool.cache.root))}")
    for title, notes in (*machine.items(), *libraries.items()):
        print(one_line(title), *(f"  {note.state:8}{one_line(note.text)}" for note in notes), sep="\n")

    def any_problem(sections: dict[str, list[doctor.Note]]) -> bool:
        return any(note.state == "problem" for notes in sections.values() for note in notes)

    return MachineError.status if any_problem(machine) else int(any_problem(libraries))

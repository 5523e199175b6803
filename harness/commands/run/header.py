"""Describes a run that is about to start."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import ort_parity
from ort_parity.catalogue.known import bundled_differences
from ort_parity.commands.run.locales import RunLocales
from ort_parity.commands.run.machine_support import MachineSupport
from ort_parity.commands.settings import Settings
from ort_parity.core.known import KnownDifference
from ort_parity.core.values.digests import digest_of_file, digest_of_text, digest_of_tree
from ort_parity.core.versions import release_of
from ort_parity.execute.recipes import wheel_recipe
from ort_parity.host import machine
from ort_parity.provision.op_library import OpLibrary
from ort_parity.provision.packages import PackageRequest
from ort_parity.store.records import Header, Library, Machine

_THREADS_VARIABLE = "ORT_INTRA_OP_NUM_THREADS"
_THREADS_VARIABLE_SINCE = (1, 29)


def new_header(
    selected: Mapping[str, str],
    settings: Settings,
    known: list[KnownDifference],
    library: OpLibrary | None,
    support: MachineSupport,
    locales: RunLocales,
) -> Header:
    """The header of a new run. `selected` has the provider of each check of any shard, by id."""
    return Header(
        id=os.urandom(16).hex(),
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        command=[os.fsencode(word).decode(errors="replace") for word in settings.command],
        machine=this_machine(support.device, settings.chosen_packages().values()),
        harness_digest=_harness_digest(),
        bindings=list(settings.bindings),
        providers=list(dict.fromkeys(selected.values())),
        packages={binding: wanted.identity() for binding, wanted in settings.packages.items()},
        installed_ort=wheel_recipe().installed_version(),
        library=Library(digest_of_file(library.path()), library.source_digest) if library else None,
        shard=settings.shard,
        selection_digest=digest_of_text(sorted(selected)),
        no_device=settings.no_device,
        locale=locales.name,
        absent_locales=locales.absent,
        provided_locales=locales.provided,
        locale_problems=locales.problems,
        lacks=support.lacks,
        known=known,
        retired=sorted({entry.id for entry in bundled_differences()} - {entry.id for entry in known}),
    )


def this_machine(device: str, packages: Iterable[PackageRequest]) -> Machine:
    """This machine, as these packages of ONNX Runtime will use it."""
    cpu = machine.this_cpu()
    return Machine(
        host=machine.host_name(),
        system=machine.system_name(),
        cpu=cpu.model,
        cores=machine.usable_processors(),
        gpu=device,
        cpu_features=cpu.features,
        default_threads=_default_threads(packages),
    )


def _default_threads(packages: Iterable[PackageRequest]) -> int:
    """ONNX Runtime counts the machine's physical cores, and heeds neither `taskset` nor a container's quota."""
    asked = os.environ.get(_THREADS_VARIABLE, "")
    is_heeded = any(release_of(package.version) >= _THREADS_VARIABLE_SINCE for package in packages)
    if is_heeded and asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return machine.physical_cores()


@cache
def _harness_digest() -> str:
    return digest_of_tree(Path(ort_parity.__file__).parent)

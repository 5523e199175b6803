"""Describes a run that is about to start."""

import os
import re
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import ort_parity
from ort_parity.catalogue.known import bundled_differences
from ort_parity.commands.run.machine_support import MachineSupport
from ort_parity.commands.settings import Settings
from ort_parity.core.check import Check
from ort_parity.core.known import KnownDifference
from ort_parity.core.values.digests import digest_of_file, digest_of_text, digest_of_tree
from ort_parity.provision.op_library import OpLibrary
from ort_parity.python.recipe import installed_version
from ort_parity.store.records import Header, Library, Machine


def new_header(
    checks: Sequence[Check],
    settings: Settings,
    known: list[KnownDifference],
    library: OpLibrary | None,
    support: MachineSupport,
) -> Header:
    return Header(
        id=os.urandom(16).hex(),
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        command=[os.fsencode(word).decode(errors="replace") for word in settings.command],
        machine=_this_machine(support.gpu),
        harness_digest=_harness_digest(),
        bindings=list(settings.bindings),
        providers=list(dict.fromkeys(check.terms.provider for check in checks)),
        packages={binding: wanted.identity() for binding, wanted in settings.packages.items()},
        installed_ort=installed_version(),
        library=Library(digest_of_file(library.path()), library.source_digest) if library else None,
        shard=settings.shard,
        selection_digest=digest_of_text(sorted(check.id for check in checks)),
        no_device=settings.no_device,
        lacks=support.lacks,
        known=known,
        retired=sorted({entry.id for entry in bundled_differences()} - {entry.id for entry in known}),
    )


@cache
def _harness_digest() -> str:
    return digest_of_tree(Path(ort_parity.__file__).parent)


def _this_machine(gpu: str) -> Machine:
    system = os.uname()
    with Path("/proc/cpuinfo").open() as info:
        model = re.search(r"model name\s*: (.*)", info.read(4096))
    return Machine(
        system.nodename,
        f"{system.sysname} {system.release}",
        model[1] if model else "",
        len(os.sched_getaffinity(0)),
        gpu,
    )

"""Identifies the libraries that a user's op library opens for itself, which no reading of its file can foresee."""

import os
from collections.abc import Iterable
from pathlib import Path

from ort_parity.host.loader import is_system_library
from ort_parity.host.stamps import stamp_of
from ort_parity.provision.large_digests import remembered_digest


def digests_of_opened(paths: Iterable[Path], loaded_after_ns: int) -> dict[str, str]:
    """By path: the digest of each of these files, which were loaded at some moment since that time.

    The system's own are left out, since they differ from machine to machine.
    """
    digests = {}
    for path in paths:
        if is_system_library(path):
            continue
        stamp = stamp_of(path)
        # Escaped, since a path need not be UTF-8 and a record must be.
        name = os.fsencode(path).decode(errors="backslashreplace")
        if stamp.state and not stamp.changed_after(loaded_after_ns):
            digests[name] = remembered_digest(stamp)
        else:
            # The file may be a later build than the one that was loaded, so this equals no other run's.
            digests[name] = f"changed since {loaded_after_ns}"
    return digests

"""Watches the libraries that a user's op library opens for itself, which no reading of its file can foresee."""

import os
from collections.abc import Iterable
from pathlib import Path

from ort_parity.host.stamps import Stamp, stamp_of


class OpenedLibraries:
    """The files that one binding's workers were seen to load, as they were then."""

    def __init__(self) -> None:
        self._stamps: set[Stamp] = set()
        self._changed_while_loading = False

    def add(self, paths: Iterable[Path], loaded_after_ns: int) -> list[Stamp]:
        """Stamps files that were loaded at some moment since that time, and returns their stamps."""
        stamps = [stamp_of(path) for path in paths]
        self._stamps.update(stamps)
        # Such a stamp may be of a later build than the one that was loaded.
        self._changed_while_loading |= any(stamp.changed_after(loaded_after_ns) for stamp in stamps)
        return stamps

    def are_current(self) -> bool:
        """Whether a new worker would load just what the earlier ones did."""
        return not self._changed_while_loading and all(stamp.is_current() for stamp in self._stamps)

    def change_times(self) -> dict[str, int]:
        """By path: when each had last changed, as it was loaded."""
        times = {}
        for stamp in self._stamps:
            if stamp.state:
                # Escaped, since a path need not be UTF-8 and a record must be.
                times[os.fsencode(stamp.path).decode(errors="backslashreplace")] = stamp.state.changed
        return times

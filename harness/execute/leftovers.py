"""Watches for what a user's op library leaves in its process, and so could hand on to the next check."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ort_parity.execute.adapter import Adapter
from ort_parity.host.process_state import process_state
from ort_parity.host.this_process import loaded_libraries


class Leftovers:
    """Watches one check, from before its first step."""

    def __init__(self, adapter: Adapter, own_folders: Sequence[str]) -> None:
        """`own_folders` are where ONNX Runtime and its providers find the libraries that they load late."""
        self._adapter = adapter
        self._own_folders = tuple(os.fsencode(f"{folder}/") for folder in own_folders)
        self._first_state = process_state()
        # All that the check's op libraries have had loaded, whether or not it still is.
        self.libraries: set[bytes] = set()
        # Whether a setting of the process was changed at some point, even if it has been put back.
        self.changed_process = False

    @contextmanager
    def registering(self) -> Iterator[None]:
        """Wraps the registering of a library."""
        before = loaded_libraries()
        try:
            yield
        finally:
            self.libraries |= loaded_libraries() - before
            # Now, since a process's first session resets the floating-point mode, and a later one does not.
            self._look_at_state()

    @contextmanager
    def running_ops(self) -> Iterator[None]:
        """Wraps a call in which an op may open a library for itself."""
        before = loaded_libraries()
        try:
            yield
        finally:
            self.libraries |= {path for path in loaded_libraries() - before if not path.startswith(self._own_folders)}

    def remain(self) -> bool:
        """After the check has closed everything: whether the process is no longer as the check found it."""
        self._look_at_state()
        # The state of a runtime's own thread cannot be read from here.
        self._adapter.renew_thread()
        # A library that is still loaded keeps its variables.
        return self.changed_process or not self.libraries.isdisjoint(loaded_libraries())

    def _look_at_state(self) -> None:
        if process_state() != self._first_state or not self._adapter.has_usual_float_mode():
            self.changed_process = True

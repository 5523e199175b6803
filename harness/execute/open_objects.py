"""The binding's objects that a check has open."""

from typing import Literal, TypeAlias

from ort_parity.execute.adapter import Adapter, Handle

# A run's inputs are one dict of values. `kept` is whatever must outlive the options.
# A `trial-session` only shows what buffers another's outputs need.
Kind: TypeAlias = Literal["outputs", "inputs", "trial-session", "session", "options", "kept"]

# The order in which the bindings' documentation says to close things.
_CLOSING_ORDER: tuple[Kind, ...] = ("outputs", "inputs", "trial-session", "session", "options", "kept")


class OpenObjects:
    """Holds the only lasting reference to each object, since dropping that is how Python closes one."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._held: dict[Kind, list[Handle]] = {kind: [] for kind in _CLOSING_ORDER}

    def add(self, kind: Kind, handle: Handle) -> None:
        """Holds an object until it is closed or dropped."""
        self._held[kind].append(handle)

    def all(self, kind: Kind) -> list[Handle]:
        """The open objects of a kind, oldest first."""
        return self._held[kind]

    def newest(self, kind: Kind) -> Handle:
        """The last object of a kind to be added, of those that are still held."""
        return self._held[kind][-1]

    def options(self) -> Handle:
        """The newest session options, made on first use."""
        if not self._held["options"]:
            self.add("options", self._adapter.new_options())
        return self.newest("options")

    def drop_newest(self, kind: Kind) -> None:
        """Lets go of an object without closing it."""
        del self._held[kind][-1]

    def close_newest(self, kind: Kind, *, keep: bool = False) -> None:
        """Closes an object. `keep` goes on holding it."""
        newest = self.newest(kind)
        if not keep:
            self.drop_newest(kind)
        handles = newest.values() if kind == "inputs" else [newest]
        for handle in handles:
            self._adapter.close(handle)

    def close_all(self, *kinds: Kind) -> None:
        """Closes every object of these kinds, or of all kinds, newest first."""
        for kind in kinds or _CLOSING_ORDER:
            while self._held[kind]:
                self.close_newest(kind)

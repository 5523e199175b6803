"""The binding's objects that a check has open."""

from ort_parity.execute.adapter import Adapter, Handle

# The order in which the bindings' documentation says to close things.
_CLOSING_ORDER = ("outputs", "inputs", "session", "options", "kept")


class OpenObjects:
    """By kind, oldest first. A run's inputs are one dict; `kept` is whatever must outlive the options."""

    def __init__(self, binding: Adapter) -> None:
        self._binding = binding
        self._held: dict[str, list[Handle]] = {kind: [] for kind in _CLOSING_ORDER}

    def __getitem__(self, kind: str) -> list[Handle]:
        return self._held[kind]

    def options(self) -> Handle:
        """The newest session options, made on first use."""
        if not self["options"]:
            self["options"].append(self._binding.new_options())
        return self["options"][-1]

    def close_newest(self, kind: str, *, keep: bool = False) -> None:
        held = self[kind][-1] if keep else self[kind].pop()
        for handle in held.values() if isinstance(held, dict) else [held]:
            self._binding.close(handle)

    def close_all(self, *kinds: str) -> None:
        for kind in kinds or _CLOSING_ORDER:
            while self[kind]:
                self.close_newest(kind)

"""The steps that add an execution provider, and ask about it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ort_parity.core import steps
from ort_parity.core.option_text import canonical, parse_options, refuses_option
from ort_parity.core.platforms import STUB_MESSAGE
from ort_parity.execute.adapter import Adapter, BindingError, Handle
from ort_parity.execute.open_objects import OpenObjects
from ort_parity.execute.refusals import refusal_or_raise
from ort_parity.providers.registry import PROVIDERS

# Over link stubs, good options get as far as this call, which is the first that needs a device.
_FIRST_DEVICE_CALL = "cudaSetDevice"


class ProviderSteps:
    """Performs one check's provider steps. `scratch` gives the check's own empty folder."""

    def __init__(self, adapter: Adapter, objects: OpenObjects, scratch: Callable[[], Path]) -> None:
        self._adapter = adapter
        self._objects = objects
        self._scratch = scratch
        self._newest_options: dict[str, Handle] = {}

    def available(self) -> list[str]:
        """Those of our providers that the package has."""
        names = (name.removesuffix("ExecutionProvider").lower() for name in self._adapter.available_providers())
        return sorted(name for name in names if name in PROVIDERS)

    def add(self, step: steps.AddProvider) -> None:
        """Adds the provider to the newest session options."""
        provider_options = None
        if step.route == "options":
            provider_options = self._adapter.new_provider_options(step.provider)
            self._newest_options[step.provider] = provider_options
            self._objects.add("kept", provider_options)
            for update in step.updates:
                self._adapter.update_provider_options(provider_options, self._with_scratch_folder(update))
        self._adapter.add_provider(self._objects.options(), step.provider, step.route, provider_options)

    def try_options(self, step: steps.AddProvider, model: str) -> str:
        """Over link stubs: whether the provider's parser `accepted` or `refused` the options."""
        self._objects.close_all("options")
        try:
            self.add(step)
            self._adapter.start_environment()
            self._objects.add("session", self._adapter.open_session(self._objects.options(), model, "path"))
        except Exception as error:
            message = refusal_or_raise(self._adapter, error).message
            if STUB_MESSAGE in message and _FIRST_DEVICE_CALL in message:
                return "accepted"
            if refuses_option(message, _keys_of(step)):
                return "refused"
            raise
        raise BindingError(f"the session opened without {step.provider}, so nothing parsed its options")

    def read(self, step: steps.ReadOptions) -> dict[str, str]:
        """Those of the step's keys that the binding gives back, with their values."""
        if step.aside and self._adapter.echoes_options:
            return {}
        session = self._objects.newest("session") if self._objects.all("session") else None
        given_back = self._adapter.provider_options(step.provider, self._newest_options[step.provider], session)
        return {key: canonical(given_back[key]) for key in step.keys if key in given_back}

    def _with_scratch_folder(self, update: Mapping[str, str] | str) -> Mapping[str, str] | str:
        if isinstance(update, str):
            return update
        return {key: str(self._scratch()) if value == "{scratch}" else value for key, value in update.items()}


def _keys_of(step: steps.AddProvider) -> list[str]:
    keys: list[str] = []
    for update in step.updates:
        keys += parse_options(update) if isinstance(update, str) else update
    return keys

"""The steps that add a GPU provider, and ask about it."""

from collections.abc import Callable
from pathlib import Path

from ort_parity.core import steps
from ort_parity.core.option_text import canonical, parse_options, refuses_option
from ort_parity.core.platforms import STUB_MESSAGE
from ort_parity.execute.adapter import Adapter, Handle, UnsupportedError
from ort_parity.execute.open_objects import OpenObjects
from ort_parity.providers.registry import PROVIDERS


class ProviderSteps:
    def __init__(self, binding: Adapter, held: OpenObjects, scratch: Callable[[], Path]) -> None:
        self._binding = binding
        self._held = held
        self._scratch = scratch
        self._newest: dict[str, Handle] = {}

    def available(self) -> list[str]:
        names = (name.removesuffix("ExecutionProvider").lower() for name in self._binding.available_providers())
        return sorted(name for name in names if name in PROVIDERS)

    def add(self, step: steps.AddProvider) -> None:
        made = None
        if step.route == "options":
            made = self._newest[step.provider] = self._binding.new_provider_options(step.provider)
            self._held["kept"].append(made)
            for update in step.updates:
                values = (
                    update if isinstance(update, str) else {key: self._expand(text) for key, text in update.items()}
                )
                self._binding.update_provider_options(made, values)
        self._binding.add_provider(self._held.options(), step.provider, step.route, made)

    def attempt(self, step: steps.AddProvider, model: str) -> str:
        """Over link stubs, good options get as far as the first call that needs a device."""
        self._held.close_all("options")
        try:
            self.add(step)
            self._binding.start_environment()
            self._held["session"].append(self._binding.open_session(self._held.options(), model, "path"))
        except UnsupportedError:
            raise
        except Exception as error:
            message = self._binding.explain(error).message
            if STUB_MESSAGE in message and "cudaSetDevice" in message:
                return "accepted"
            keys = [key for each in step.updates for key in (parse_options(each) if isinstance(each, str) else each)]
            if refuses_option(message, keys):
                return "refused"
            raise
        raise RuntimeError(f"the session opened without {step.provider}, so nothing parsed its options")

    def read(self, step: steps.ReadOptions) -> dict[str, str]:
        if step.aside and self._binding.echoes_options:
            return {}
        session = self._held["session"][-1] if self._held["session"] else None
        given_back = self._binding.provider_options(step.provider, self._newest[step.provider], session)
        return {key: canonical(given_back[key]) for key in step.keys if key in given_back}

    def _expand(self, text: str) -> str:
        return str(self._scratch()) if text == "{scratch}" else text

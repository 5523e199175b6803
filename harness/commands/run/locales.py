"""Works out the locale that each of a run's checks is to run in, and provides those that the machine lacks."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ort_parity.core.check import Terms
from ort_parity.errors import MachineError
from ort_parity.host.environment import locale_of, users_variables
from ort_parity.provision.cache import Cache
from ort_parity.provision.locales import locale_variables, provided_locales

# The locale to run in, and those that must only exist.
_Needs: TypeAlias = tuple[str, tuple[str, ...]]


class RunLocales:
    """The locales of one run. Making it provides them, and raises if the run's own cannot be had."""

    def __init__(self, chosen: str, all_terms: Iterable[Terms], cache: Cache) -> None:
        """`chosen` is the run's own locale, or "" for the environment's."""
        self._chosen = chosen
        self._cache = cache
        # These four go into the run's header.
        self.name, self.absent = (chosen, []) if chosen else locale_of(users_variables())
        self.problems: list[str] = []
        self._variables: dict[_Needs, dict[str, str]] = {(chosen, ()): self._provide(chosen, ())}
        needs = dict.fromkeys(map(self._needs_of, all_terms))
        for need in needs.keys() - self._variables.keys():
            try:
                self._variables[need] = self._provide(*need)
            except MachineError as error:
                self.problems = sorted({*self.problems, str(error)})
        self.provided = provided_locales("", sorted({name for _, names in needs for name in names}), cache)

    def can_run(self, terms: Terms) -> bool:
        """Whether all the locales that a check of these terms needs are there."""
        return self._needs_of(terms) in self._variables

    def variables_for(self, terms: Terms) -> Mapping[str, str]:
        """What a worker must be started with, to run a check of these terms."""
        return self._variables[self._needs_of(terms)]

    def _needs_of(self, terms: Terms) -> _Needs:
        return terms.locale or self._chosen, terms.named_locales

    def _provide(self, locale: str, named: tuple[str, ...]) -> dict[str, str]:
        if named and not locale and self.absent:
            # Or one that is provided for the model could become the workers' own, where the header says C.
            locale = "C"
        return locale_variables(locale, named, self._cache)

"""Works out the locale that each of a run's checks is to run in, and provides those that the machine lacks."""

from collections.abc import Iterable, Mapping

from ort_parity.core.check import Terms
from ort_parity.host.environment import locale_of, users_variables
from ort_parity.provision.cache import Cache
from ort_parity.provision.locales import locale_variables, provided_locales


class RunLocales:
    """The locales of one run. Making it provides them, and raises InputError for a chosen one that does not exist."""

    def __init__(self, chosen: str, all_terms: Iterable[Terms], cache: Cache) -> None:
        """`chosen` is the run's own locale, or "" for the environment's."""
        self._chosen = chosen
        needs = dict.fromkeys(map(self._needs_of, all_terms))
        self._variables = {need: locale_variables(*need, cache) for need in needs}
        named = sorted({name for _, names in needs for name in names})
        # The three that a run's header records.
        self.provided = provided_locales("", named, cache)
        self.name, self.absent = (chosen, []) if chosen else locale_of(users_variables())

    def variables_for(self, terms: Terms) -> Mapping[str, str]:
        """What a worker must be started with, to run a check of these terms."""
        return self._variables[self._needs_of(terms)]

    def _needs_of(self, terms: Terms) -> tuple[str, tuple[str, ...]]:
        return terms.locale or self._chosen, terms.named_locales

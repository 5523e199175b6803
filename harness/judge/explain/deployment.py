"""Says how a user's model was deployed: the routes that it took, and what one binding was given and another was not."""

from collections.abc import Iterator

from ort_parity.core.files import EXTERNAL_DATA_FOLDER_KEY
from ort_parity.core.wording import names
from ort_parity.errors import listing
from ort_parity.judge.evidence import Evidence
from ort_parity.judge.explain.setup_facts import library_facts, option_facts, spell_by_binding
from ort_parity.judge.setup import Setup, routes_in, setup_of
from ort_parity.store.staging import external_data_of
from ort_parity.suites.routes import OPENING_ROUTES, UserRoute, routes_named_in_steps
from ort_parity.suites.spec import is_of_users_model

# For refusals whose cause is in how the user deployed the model: a part of ONNX Runtime's message, and the remedy.
_REMEDIES = {
    "Domain already set in registry": (
        "two of a binding's op libraries have one domain. A library for one binding adds to those for all, "
        "so to use another build in one binding, name each binding's library"
    ),
    "at least one thread for RunAsync": "the async route needs the session option intra_op_num_threads at 2 or more",
}


class Deployment:
    """How the bindings that ran a check were set up. It has nothing to say of a check that is not of a user's model."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._setups: dict[str, Setup] = {}
        self._routes: list[UserRoute[str]] = []
        if is_of_users_model(evidence.check.id):
            self._setups = {binding: setup_of(evidence.check, binding) for binding in evidence.bindings}
            self._routes = routes_named_in_steps(routes_in(evidence.check))

    def routes_taken(self) -> Iterator[str]:
        """A phrase for each route other than the usual ones that some binding took."""
        for route in self._routes:
            takers = self._takers(route)
            if takers:
                yield f"the route was {route.name} in {names(takers)}"

    def unlike_parts(self) -> Iterator[str]:
        """A phrase for each thing that was not the same in every binding."""
        for route in self._routes:
            lacking = [binding for binding in self._setups if binding not in self._takers(route)]
            if lacking:
                yield f"{names(lacking)} did not take the route {route.name}, having no such API, and ran as usual"
        facts = library_facts(self._evidence.check, self._setups) | option_facts(self._setups)
        for name, values in facts.items():
            if len(set(values.values())) > 1:
                yield f"{name} was {spell_by_binding(values)}"

    def limits_of_a_pass(self) -> Iterator[str]:
        """A phrase for each way of deploying the model that a pass might seem to cover, and does not."""
        if self._routes and self._evidence.check.terms.timed:
            yield "the times and the watch for leaks are of the usual route"
        model = next((setup.model for setup in self._setups.values()), None)
        external_data = external_data_of(self._evidence.check, model) if model else []
        was_opened_from_memory = any(route in OPENING_ROUTES and self._takers(route) for route in self._routes)
        if external_data and not was_opened_from_memory:
            yield (
                f"the model has external data ({listing(external_data, limit=2)}), so it cannot be opened from bytes, "
                f"which is how several Java libraries open models, unless they set {EXTERNAL_DATA_FOLDER_KEY}"
            )

    def remedies(self) -> Iterator[str]:
        """A phrase for each refusal that the user can cure by deploying otherwise."""
        messages = [stored.observation.message for stored in self._evidence.observations] if self._setups else []
        for fragment, remedy in _REMEDIES.items():
            if any(fragment in message for message in messages):
                yield remedy

    def _takers(self, route: UserRoute[str]) -> list[str]:
        return [binding for binding, setup in self._setups.items() if route.in_steps in setup.routes]

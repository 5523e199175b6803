"""The routes that a user can choose: how the model is opened, and how it is fed. Imports nothing heavy."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from ort_parity.bindings import BINDINGS, Route, bindings_with
from ort_parity.core.wording import names
from ort_parity.errors import InputError, choices_remedy

if TYPE_CHECKING:
    from ort_parity.core.steps import ModelSource, RunRoute

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class UserRoute(Generic[T]):
    """One way of opening a model, or of feeding it."""

    # As `--route` takes it.
    name: str
    # As the step that takes it spells it.
    in_steps: T
    # What a binding must declare. None if every binding has it.
    needs: Route | None = None

    @property
    def bindings(self) -> tuple[str, ...]:
        """The bindings whose API has it."""
        return bindings_with(self.needs) if self.needs else BINDINGS


# The first of each is the usual one, which every binding has.
OPENING_ROUTES: "tuple[UserRoute[ModelSource], ...]" = (
    UserRoute("path", "path"),
    UserRoute("bytes", "bytes"),
    UserRoute("buffer", "buffer", "model-from-buffer"),
)
FEEDING_ROUTES: "tuple[UserRoute[RunRoute], ...]" = (
    UserRoute("usual", "usual"),
    UserRoute("arrays", "second", "second-route-for-all-types"),
    UserRoute("preallocated", "preallocated"),
    UserRoute("io-binding", "io-binding", "io-binding"),
    UserRoute("async", "async", "async-run"),
)
ROUTE_NAMES = tuple(route.name for route in (*OPENING_ROUTES, *FEEDING_ROUTES))


@dataclass(frozen=True)
class ChosenRoutes:
    """What the user chose. None where they were silent, so that a suite's choice can hold for its model."""

    opening: "UserRoute[ModelSource] | None" = None
    feeding: "UserRoute[RunRoute] | None" = None

    def require_taken(self, bindings: Sequence[str]) -> None:
        """Raises InputError if none of these bindings has a chosen route, since nothing would then try it."""
        for route in (self.opening, self.feeding):
            if route and set(bindings).isdisjoint(route.bindings):
                raise InputError(
                    f"No binding that runs has the route {route.name}",
                    f"It is in {names(route.bindings)}: add one with -b, or choose another route.",
                )


def chosen_routes(typed: Iterable[str]) -> ChosenRoutes:
    """The routes of these names. Raises InputError at an unknown one, or at two of one kind."""
    chosen = [name.lower().replace("_", "-") for name in typed]
    for name in chosen:
        if name not in ROUTE_NAMES:
            raise InputError(f"There is no route {name!r}", choices_remedy(name, ROUTE_NAMES))
    return ChosenRoutes(_one_of(OPENING_ROUTES, chosen, "opening"), _one_of(FEEDING_ROUTES, chosen, "feeding"))


def routes_named_in_steps(spellings: Collection[str]) -> list[UserRoute[str]]:
    """The routes that steps spell so, less the usual ones."""
    unusual: list[UserRoute[str]] = [*OPENING_ROUTES[1:], *FEEDING_ROUTES[1:]]
    return [route for route in unusual if route.in_steps in spellings]


def _one_of(routes: Sequence[UserRoute[T]], chosen: Sequence[str], kind: str) -> UserRoute[T] | None:
    found = [route for route in routes if route.name in chosen]
    if len(found) > 1:
        raise InputError(
            f"{names([route.name for route in found])} are each a way of {kind} the model", "Check one at a time."
        )
    return found[0] if found else None

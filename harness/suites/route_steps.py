"""Turns a user's routes into steps. A binding that lacks a route takes the usual one, and is still compared."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ort_parity.bindings import BINDINGS
from ort_parity.core.files import EXTERNAL_DATA_FOLDER_KEY, File, UserFile
from ort_parity.core.steps import Only, OpenSession, Run, SetOption, Step, is_taken_by
from ort_parity.core.values.data import Data
from ort_parity.errors import InputError, listing
from ort_parity.suites.routes import FEEDING_ROUTES, OPENING_ROUTES, ChosenRoutes, UserRoute

T = TypeVar("T")


def opening_steps(routes: ChosenRoutes, model: File) -> list[Step]:
    """The steps that open the model. Each binding takes one of them."""
    return [OpenSession(model, source, only=only) for source, only in _dealt(routes.opening, OPENING_ROUTES[0])]


def feeding_steps(
    routes: ChosenRoutes, feed: Mapping[str, Data], label: str, *, is_guess: bool, is_random: bool
) -> list[Step]:
    """The steps that run the model once. Each binding takes one of them."""
    dealt = _dealt(routes.feeding, FEEDING_ROUTES[0])
    return [
        Run(feed, label=label, route=route, only=only, is_guess=is_guess, is_random=is_random) for route, only in dealt
    ]


def require_external_data_found(routes: ChosenRoutes, model: UserFile, options: Sequence[SetOption]) -> None:
    """Raises InputError if the result would depend on the working folder.

    A model that is opened from memory has no folder, so ONNX Runtime looks for its external data in the working one.
    """
    route = routes.opening
    if not model.beside or route is None or route == OPENING_ROUTES[0]:
        return
    named_folders = [option for option in options if option.key == EXTERNAL_DATA_FOLDER_KEY]
    for binding in route.bindings:
        folders = [Path(str(option.value)) for option in named_folders if is_taken_by(option, binding)]
        if not any(folder.is_absolute() for folder in folders):
            raise InputError(
                f"{model.path} has external data ({listing(model.beside, limit=2)}), so it cannot be opened from "
                f"bytes: by the route {route.name}, ONNX Runtime looks for that in the working folder",
                "Open it by path, export it as one file, or give the folder in full, with "
                f"--session-option {EXTERNAL_DATA_FOLDER_KEY}={model.path.parent}",
            )


def _dealt(chosen: UserRoute[T] | None, usual: UserRoute[T]) -> list[tuple[T, Only]]:
    """Each route that some binding takes, with the bindings that take it."""
    route = chosen or usual
    lacking = tuple(binding for binding in BINDINGS if binding not in route.bindings)
    if not lacking:
        return [(route.in_steps, ())]
    return [(route.in_steps, route.bindings), (usual.in_steps, lacking)]

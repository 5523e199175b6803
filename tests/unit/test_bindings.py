"""The registry of bindings, and their declarations."""

from typing import get_args

import pytest

from ort_parity.bindings import BINDINGS, Route, bindings_with, declaration, known_bindings
from ort_parity.errors import InputError
from support import ROOT


def test_names_come_back_in_the_usual_order():
    assert known_bindings(["dotnet", "python", "dotnet"]) == ("python", "dotnet")


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'java'"):
        known_bindings(["jaav"])


@pytest.mark.parametrize("route", get_args(Route))
def test_every_route_is_some_bindings(route):
    assert bindings_with(route)


@pytest.mark.parametrize("binding", BINDINGS)
def test_a_declaration_names_only_what_exists(binding):
    declared = declaration(binding)
    assert set(declared.routes) <= set(get_args(Route))
    assert all((ROOT / "harness" / binding / template).is_file() for template in declared.templates)

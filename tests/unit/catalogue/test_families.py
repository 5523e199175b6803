"""Which bundled checks there are, and which providers and bindings each is for."""

import fnmatch
from dataclasses import replace
from typing import get_args

import pytest

from ort_parity.bindings import BINDINGS
from ort_parity.catalogue import building, errors
from ort_parity.catalogue.families import FAMILIES, bundled_checks
from ort_parity.catalogue.known import bundled_differences
from ort_parity.errors import InternalError
from ort_parity.providers import cpu, registry
from ort_parity.providers.provider import CheckFamily


@pytest.fixture(scope="module")
def checks():
    return bundled_checks(list(registry.PROVIDERS))


def test_every_family_is_some_providers():
    declared = {family for provider in registry.PROVIDERS.values() for family in provider.check_families}
    assert declared == set(FAMILIES) == set(get_args(CheckFamily))


def test_the_catalogue_is_large_and_every_check_expects_something(checks):
    on_cpu = [check for check in checks if check.terms.provider == "cpu"]
    families = {check.id.partition("/")[0] for check in on_cpu}
    assert families == {"register", "ops", "types", "session", "errors", "lifetime", "environment"}
    assert len(on_cpu) >= 250
    assert len({check.id for check in checks}) == len(checks)
    assert all(check.expect and (check.expect.values or check.expect.failure) for check in checks)


def test_every_prediction_names_a_check(checks):
    ids = [check.id for check in checks]
    for difference in bundled_differences():
        for prediction in difference.expect:
            # The standard's cases are not in the catalogue.
            patterns = [pattern for pattern in prediction.checks if not pattern.startswith("onnx/")]
            assert [pattern for pattern in patterns if not fnmatch.filter(ids, pattern)] == []


def test_a_chain_has_the_checks_of_both_its_providers(checks):
    expected = [check.id for check in checks if check.terms.provider != "cpu"]
    assert [check.id for check in bundled_checks(["tensorrt+cuda"])] == expected


def test_a_new_provider_gets_no_others_checks(monkeypatch):
    monkeypatch.setitem(registry.PROVIDERS, "npu", replace(cpu.PROVIDER, name="npu", check_families=()))
    assert bundled_checks(["npu"]) == []
    assert not [check.id for check in errors.checks() if "npu/" in check.id]


def test_a_check_of_a_route_is_for_the_bindings_that_declare_it(checks):
    only = {check.id: check.terms.only for check in checks}
    assert only["register/by-path"] == ()
    assert only["register/by-handle"] == ("dotnet",)
    assert only["session/io-binding/standard-ops"] == ("python", "dotnet")


def test_a_route_of_every_binding_leaves_none_out(monkeypatch):
    monkeypatch.setattr(building, "bindings_with", lambda route: BINDINGS)
    assert building.needing("io-binding").only == ()


def test_a_route_of_no_binding_is_not_taken_for_a_route_of_all(monkeypatch):
    monkeypatch.setattr(building, "bindings_with", lambda route: ())
    with pytest.raises(InternalError, match="No binding declares"):
        building.needing("io-binding")

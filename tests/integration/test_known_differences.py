"""A known difference excuses exactly what it predicts, and fails when it is stale."""

from dataclasses import replace

import pytest

from ort_parity.catalogue.building import inference
from ort_parity.core.graph import case
from support import fault_case, fault_node, register_step
from support.planted_entry import ENTRY, PLUS_ONE

REFUSAL = 'outcome = "error"\nstage = "run"\ncode = "FAIL"\nfragment = "planted refusal"'


@pytest.fixture
def verdict(run, faults, tmp_path):
    def verdict(case, expect, entry="", **settings):
        known = tmp_path / "known.toml"
        known.write_text(ENTRY.format(entry=entry, expect=expect))
        (finding,) = run(inference("ops/planted", case, register_step(faults)), known=[known], **settings).checks
        return "stale" if finding.verdict == "wrong" and "stale" in finding.summary else finding.verdict

    return verdict


@pytest.mark.parametrize(
    ("fault", "where", "expect", "expected"),
    [
        ("plus-one", "java", PLUS_ONE, "known"),
        ("refuse", "java", REFUSAL, "known"),
        ("crash", "java", 'outcome = "crash"', "known"),
        ("none", "java", PLUS_ONE, "stale"),
        ("one-bit", "java", PLUS_ONE, "stale"),
        ("refuse", "java", 'outcome = "crash"', "stale"),
        ("refuse", "java", REFUSAL.replace("FAIL", "EP_FAIL"), "stale"),
        ("refuse", "java", REFUSAL.replace("planted", "other"), "stale"),
        ("refuse", "java", REFUSAL.replace('"run"', '"open"'), "stale"),
        ("none", "java", PLUS_ONE.replace("[2.0", "[1.0"), "stale"),
        ("plus-one", "java dotnet", PLUS_ONE, "differ"),
        ("plus-one", "java dotnet python", PLUS_ONE, "wrong"),
    ],
)
def test_predictions(verdict, fault, where, expect, expected):
    assert verdict(fault_case(fault, where), expect) == expected


@pytest.mark.parametrize(
    ("entry", "expected"),
    [('versions = "1.29.0"', "known"), ('versions = "<1.29"', "differ"), ('providers = ["cuda"]', "differ")],
)
def test_an_entry_applies_only_where_it_says(verdict, entry, expected):
    assert verdict(fault_case("plus-one", "java"), PLUS_ONE, entry) == expected


def test_an_entry_holds_for_a_binding_run_alone(verdict):
    assert verdict(fault_case("plus-one", "java"), PLUS_ONE, bindings=["java"]) == "known"


def test_an_entry_excuses_no_other_output(verdict):
    x = fault_case("", "").inputs["x"]
    nodes = [fault_node("plus-one", "java"), fault_node("one-bit", "java", outputs="z")]
    assert verdict(case(nodes, {"x": x}, {"y": x, "z": x}), PLUS_ONE) == "stale"


def test_retiring_a_bundled_entry(cli, bindings, tmp_path):
    (tmp_path / "known.toml").write_text('retire = ["java-cannot-send-wide-unsigned"]')
    assert cli("run", "-k", "types/uint16/round-trip").check["verdict"] == "known"
    assert cli("run", "-k", "types/uint16/round-trip", "--known", "known.toml").check["verdict"] == "differ"


def test_entries_in_both_bindings_leave_the_other_output_compared(run, faults, tmp_path):
    x = fault_case("", "").inputs["x"]
    nodes = [fault_node("plus-one", "java dotnet"), fault_node("one-bit", "java", outputs="z")]
    check = inference("ops/planted", case(nodes, {"x": x}, {"y": x, "z": x}), register_step(faults))
    in_java = ENTRY.format(entry="", expect=PLUS_ONE)
    (tmp_path / "known.toml").write_text(in_java + in_java.replace("java", "dotnet").replace('"planted"', '"too"'))
    (finding,) = run(replace(check, expect=None), known=[tmp_path / "known.toml"], bindings=["java", "dotnet"]).checks
    assert (finding.verdict, finding.differences[0].name) == ("differ", "z")

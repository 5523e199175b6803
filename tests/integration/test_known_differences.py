"""A known difference excuses exactly what it predicts, and fails when it is stale."""

import pytest

from ort_parity.catalogue.building import inference
from ort_parity.catalogue.known import bundled_differences, read_amendments
from ort_parity.core.graph import case
from ort_parity.errors import InputError
from ort_parity.suites.library_file import register_step
from support import fault_case, fault_node

ENTRY = """
[[difference]]
id = "planted"
binding = "java"
reason = "It was planted."
{entry}
[[difference.expect]]
checks = ["ops/*"]
{expect}
"""
PLUS_ONE = 'outcome = "ok"\nvalues.y = "float32[2,3] [2.0, 2.0, 3.0, 4.0, 5.0, 6.0]"'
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


def test_bundled_entries_never_name_a_users_model():
    patterns = [pattern for entry in bundled_differences() for each in entry.expect for pattern in each.checks]
    families = ("register/", "ops/", "types/", "session/", "errors/", "lifetime/", "options/", "memory/", "onnx/")
    assert all(pattern.startswith(families) for pattern in patterns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY.format(entry='version = "1"', expect=PLUS_ONE), r"difference\[0\].*Did you mean 'versions'"),
        (ENTRY.format(entry="", expect='outcome = "crashed"'), r"expect\[0\].outcome.*Did you mean 'crash'"),
        (ENTRY.format(entry="", expect='outcome = "ok"'), "predicts success but no value"),
        (ENTRY.format(entry='versions = "new"', expect=PLUS_ONE), "Write a range"),
        (ENTRY.format(entry="", expect=PLUS_ONE) * 2, "appears twice"),
        ('retire = ["nothing"]', "no known difference"),
        ("[[difference]", "not valid TOML"),
    ],
)
def test_mistakes_in_the_file_are_named(tmp_path, text, message):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_amendments([tmp_path / "known.toml"])


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    text = ENTRY.format(entry="", expect=PLUS_ONE)
    (tmp_path / "plain.toml").write_text(text)
    (tmp_path / "notepad.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_amendments([tmp_path / "notepad.toml"]) == read_amendments([tmp_path / "plain.toml"])

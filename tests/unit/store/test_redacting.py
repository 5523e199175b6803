"""Redaction must not change a verdict."""

from ort_parity.store.reader import open_runs
from support.made_up import entry, error, everyone, ok, run, save, verdict


def test_a_secret_variable_that_holds_a_predicted_fragment_masks_only_other_text(tmp_path, monkeypatch):
    seen = everyone(ok(y=1), java=error(message="type UNDEFINED, with Hunter2xyz"))
    save(run(seen, known=[entry("java", "error", code="FAIL", fragment="type UNDEFINED")]), tmp_path / "run")
    monkeypatch.setenv("API_KEY", "UNDEFINED")
    monkeypatch.setenv("OTHER_KEY", "Hunter2xyz")
    (opened,) = open_runs(tmp_path / "run")
    assert (verdict(opened), opened.all_lines()[1].observation.message) == ("known", "type UNDEFINED, with ***")

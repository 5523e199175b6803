"""What users have stored must open whole in every later release. Add folders to tests/data, and never edit one."""

import json
import shutil
from functools import partial

import pytest

from ort_parity.store.records import FORMAT
from support import ROOT
from support.in_process import call_main

FORMATS = sorted(ROOT.glob("tests/data/format-*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(call_main, capsys)


def test_a_stored_run_gives_its_verdicts(cli, stored):
    result = cli("report", stored / "run", "--out", "parity-run")
    checks = {check["id"]: check for check in result.report["checks"]}
    found = {
        id: [check["verdict"], {binding: each["outcome"] for binding, each in check["bindings"].items()}]
        for id, check in checks.items()
    }
    assert (result.status, result.report["gaps"]) == (1, [])
    assert found == json.loads((stored / "verdicts.json").read_text())
    assert checks["model/onebit/cpu"]["differences"][0]["differing"] == 1
    assert "SIGSEGV" in checks["model/crash/cpu"]["bindings"]["java"]["log"]
    assert len(checks["model/model/cpu/bench"]["bindings"]["dotnet"]["costs"]["latency"]) == 101
    assert {row["key"] for row in result.report["options"]} == {"use_tf32"}
    assert cli("diff", stored / "run", "parity-run").status == 0


def test_every_format_has_a_stored_run():
    formats = {folder.name: json.loads((folder / "run/run.json").read_text())["format"] for folder in FORMATS}
    assert formats == {f"format-{number}": number for number in range(1, FORMAT + 1)}

"""The suites and runs that users have stored must work in every later release."""

import json
import shutil

import pytest

from support import ROOT, save, unary_case

FORMATS = sorted(ROOT.glob("tests/data/format-*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_a_stored_suite_runs(cli, stored, bindings, op_library):
    save(unary_case(), stored / "relu.onnx")
    shutil.copy(op_library.path(), stored / "ops.so")
    assert cli("run", stored / "suite.toml").verdicts == {"model/loaded/cpu": "match", "model/generated/cpu": "match"}


def test_a_stored_run_keeps_its_verdicts_when_it_is_copied_and_opened_again(cli, stored):
    recorded = {id: verdict for id, (verdict, _) in json.loads((stored / "verdicts.json").read_text()).items()}
    cli("report", stored / "run", "--out", "copy")
    assert cli("report", "copy", "--out", "again").verdicts == recorded

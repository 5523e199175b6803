"""The suites that users have stored must run in every later release."""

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

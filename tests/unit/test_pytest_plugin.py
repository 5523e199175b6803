"""Which files the pytest plugin takes for suites."""

from unittest import mock

import pytest

from ort_parity import pytest_plugin


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        ('[[model]]\npath = "m.onnx"', True),
        ('\ufeff[[ "model" ]]\r\npath = "m.onnx"', True),
        ('atol = 1\nmodel = [{ path = "m.onnx" }]', True),
        ('model = [ # both\n  { path = "m.onnx" },\n]', True),
        ('model = "another tool\'s"', False),
        ("[[models]]", False),
    ],
)
def test_a_suite_is_collected_however_its_models_are_written(tmp_path, text, is_ours):
    (tmp_path / "suite.toml").write_text(text, "utf-8")
    with mock.patch.object(pytest_plugin, "SuiteFile"):
        assert bool(pytest_plugin.pytest_collect_file(tmp_path / "suite.toml", None)) == is_ours

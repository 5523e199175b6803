"""A command's own arguments may follow a flag that takes several values."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from ort_parity.cli import shared
from support.in_process import call_main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", np.float32([1]))
    np.save("b.npy", np.float32([1.25]))
    np.float32([1.25]).tofile("b.bin")
    for model in ("m.onnx", "model"):
        Path(model).touch()
    return partial(call_main, capsys)


@pytest.mark.parametrize(
    "flags",
    [
        "--atol 1e-3",
        "--rel-tol 1e-3 y:1e-2",
        "--input-shapes x:[1, 3] y:2x4",
        "--val-range [-1, 1]",
        "--load-inputs a.npy x:b.bin:float32[1, 1]",
        "--onnx-outputs a b --load-outputs b.npy a.npy",
    ],
)
def test_the_model_may_come_last(cli, monkeypatch, flags):
    specs = []
    monkeypatch.setattr(shared, "run_and_show", lambda plan: specs.append(plan.models[0].spec) or 0)
    for line in (f"m.onnx {flags}", f"{flags} m.onnx", f"{flags} m.onnx --seed 1"):
        assert cli("check", *line.split()).status == 0
    assert specs[0] == specs[1] == specs[2]


@pytest.mark.parametrize(
    "line", ["--atol 0.5 a.npy b.npy", "a.npy --atol 0.5 b.npy", "--atol 0.5 b.bin:float32[1] a.npy"]
)
def test_the_sides_of_a_diff_may_come_last(cli, line):
    assert cli("diff", *line.split()).stdout.startswith("The same within tolerance")


def test_what_cannot_be_told_apart_is_refused_with_the_remedy(cli):
    cli("check", "--load-inputs", "a.npy", "model").assert_refused(2, "Put the model or the paths first")
    cli("check", "m.onnx", "--atol", "1", "y:1e-").assert_refused(2, "cannot understand 1 y:1e-")
    cli("check", "m.onnx", "--atol", "1", "1e-").assert_refused(2, "1e-")

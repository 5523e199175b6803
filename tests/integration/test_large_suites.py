"""A suite reads only the models that it runs, and holds one at a time."""

import tracemalloc
from pathlib import Path

import pytest

from ort_parity.errors import InputError
from ort_parity.store.reader import open_runs
from support import run_cli
from support.small_models import save_text

INPUT_BYTES = 6_000_000


@pytest.fixture(autouse=True)
def suite(tmp_path, monkeypatch, bindings):
    monkeypatch.chdir(tmp_path)
    text = 'bindings = ["python"]\n'
    for number in range(8):
        save_text(f"g (float[{INPUT_BYTES // 4}] x) => (float[1] y) {{ y = ReduceSum (x) }}", Path(f"m{number}.onnx"))
        text += f'[[model]]\npath = "m{number}.onnx"\niterations = 1\nseed = {number}\n'
    Path("suite.toml").write_text(text)


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_many_models_take_no_more_memory_than_one(parity):
    one = peak_memory(lambda: parity.run("suite.toml", select="m0", out="one"))
    every = peak_memory(lambda: parity.run("suite.toml", out="every"))
    assert every < one + INPUT_BYTES / 2

    (alone,), (together,) = open_runs(Path("one")), open_runs(Path("every"))
    assert len(together.checks) == 8
    assert together.checks["model/m0/cpu"].fingerprint == alone.checks["model/m0/cpu"].fingerprint


def test_a_shard_reads_no_other_model_and_still_merges(parity, tmp_path):
    parity.run("suite.toml", shard="2/2", out="second")
    Path("m1.onnx").write_text("no model")
    parity.run("suite.toml", shard="1/2", out="first")
    merged = run_cli(tmp_path, "report", "first", "second", "--out", "merged")
    assert (merged.status, len(merged.verdicts)) == (0, 8)


def test_a_bad_last_model_leaves_the_earlier_run(parity):
    parity.run("suite.toml", select="m0", out="run")
    Path("m7.onnx").write_text("no model")
    with pytest.raises(InputError, match=r"m7\.onnx is not an ONNX model"):
        parity.run("suite.toml", out="run")
    assert list(open_runs(Path("run"))[0].checks) == ["model/m0/cpu"]

"""`bench`: parity of cost."""

import pytest

from ort_parity.core.observation import MemorySample
from ort_parity.judge.leaks import leak_per_run
from ort_parity.models import layers
from support import BINDINGS, fault_case, save, unary_case


@pytest.mark.parametrize("model", [layers.dense(), unary_case(shape=(1000, 1000))], ids=["tiny", "4-mb"])
def test_a_sound_model_raises_no_alarm(cli, bindings, tmp_path, model):
    result = cli("bench", save(model, tmp_path / "m.onnx"), "--seconds", "1")
    assert (result.status, result.check["verdict"]) == (0, "match"), result.stdout
    for binding in BINDINGS:
        costs = result.check["bindings"][binding]["costs"]
        assert min(costs["load_seconds"], costs["session_seconds"], costs["latency"][0]) > 0
        assert costs["latency"] == sorted(costs["latency"])
        assert costs["latency"][0] <= 1 / costs["runs_per_second"] <= costs["latency"][100]


@pytest.mark.parametrize("binding", BINDINGS)
def test_a_leak_of_64_kb_a_run_in_one_binding(cli, faults, tmp_path, binding):
    result = cli(
        "bench", save(fault_case("leak", binding), tmp_path / "m.onnx"), "--library", faults, "--seconds", "0.02"
    )
    assert (result.status, result.check["verdict"], list(result.check["leaks"])) == (1, "differ", [binding])
    assert result.check["leaks"][binding] == pytest.approx(64 << 10, rel=0.05)


@pytest.mark.parametrize(
    ("growth", "leak"),
    [
        (lambda runs: 1000 * runs, 1000),
        (lambda runs: 100_000 * min(runs, 5000), None),
        (lambda runs: (1 << 28) * (runs > 12_000), None),
        (lambda runs: 1 << runs.bit_length() + 10, None),
        (lambda runs: runs, None),
    ],
    ids=["steady", "warm-up", "one-step", "doubling-arena", "too-small"],
)
def test_only_steady_growth_is_a_leak(growth, leak):
    soak = range(0, 16_001, 500)
    assert leak_per_run([MemorySample(runs, growth(runs), 0) for runs in soak]) == leak
    assert leak_per_run([MemorySample(runs, 0, growth(runs)) for runs in soak]) == leak

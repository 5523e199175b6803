"""`bench`: parity of cost."""

import pytest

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


def test_a_crash_at_exit_fails_the_benchmark(cli, faults, tmp_path):
    model = save(fault_case("crash-at-exit", "python"), tmp_path / "m.onnx")
    result = cli("bench", model, "--library", faults, "--seconds", "0.01", "-b", "python")
    assert (result.status, [fault["binding"] for fault in result.report["exit_faults"]]) == (1, ["python"])

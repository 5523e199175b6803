"""Which sets of inputs a run folder gives to --load-inputs."""

import pytest

from ort_parity.commands import run_values
from ort_parity.core import labels
from ort_parity.core.observation import Observation, Rejection
from ort_parity.suites.tensor_files.sources import parse_source
from support.made_up import CRASH, run, values_of

LABELS = [labels.prefix(labels.MAIN, iteration, 2) for iteration in range(2)]
STEPS = tuple({"step": "Run", "label": label, "inputs": values_of({"x": x})} for x, label in enumerate(LABELS))
RAN = Observation("ok", values_of({f"{label}y": 1 for label in LABELS}))


def rejecting(code="FAIL"):
    return Observation("ok", values_of({f"{LABELS[0]}y": 1}), rejected={LABELS[1]: Rejection(code, "no")})


@pytest.mark.parametrize(
    ("runs", "count"),
    [
        ([{"java": rejecting()}], 2),
        ([{"java": rejecting()}, {"java": rejecting()}], 2),
        ([{"java": rejecting(), "python": rejecting()}], 1),
        ([{"java": rejecting()}, {"python": rejecting()}], 1),
        ([{"java": rejecting(), "python": rejecting("INVALID_ARGUMENT")}], 2),
        ([{"java": rejecting(), "python": rejecting()}, {"dotnet": RAN}], 2),
        ([{"java": rejecting(), "python": rejecting(), "dotnet": CRASH}], 2),
    ],
)
def test_a_set_is_left_out_only_if_several_bindings_all_rejected_it_alike(runs, count, tmp_path, monkeypatch):
    made = [run(seen, steps=STEPS, inputs=(0, 1)) for seen in runs]
    monkeypatch.setattr(run_values, "run_folders_at", lambda path: [path])
    monkeypatch.setattr(run_values, "open_runs", lambda _: made)
    assert len(run_values.values_from_run(parse_source(str(tmp_path)), "input", "m", ["cpu"]).iterations) == count

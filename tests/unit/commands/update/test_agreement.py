from pathlib import Path

import pytest

from ort_parity.commands.update.agreement import agreement_on
from ort_parity.core.check import Terms
from ort_parity.core.values.arrays import to_numpy
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.verdicts import judge_releases
from ort_parity.store.records import ExitFault, Runtime
from ort_parity.suites.spec import ModelOnProviders, ModelSpec
from support.made_up import CRASH, UNSUPPORTED, MadeUpCheck, atol, criteria, entry, everyone, ok, run, run_of

SAME = everyone(ok(y=1.0))


def agreement(*runs, **keywords):
    model = ModelOnProviders(ModelSpec(Path("m.onnx")), ["cuda", "cpu"])
    return agreement_on(model, judge_releases(runs, criteria(**keywords), Comparator()))


def on_two_providers(gpu, **terms):
    on_gpu = MadeUpCheck(gpu, "model/m/cuda", terms=Terms("cuda", "gpu", **terms))
    return run_of(on_gpu, MadeUpCheck(SAME, terms=Terms(**terms)))


def without_java():
    made = run({"python": ok(y=1.0), "dotnet": ok(y=1.0)})
    made.header.bindings.append("java")
    made.header.runtimes.append(Runtime("java", problem="no JDK"))
    return made


@pytest.mark.parametrize(
    ("runs", "reason"),
    [
        ([run(everyone(ok(y=1.0), java=[ok(y=2.0), ok(y=3.0)]))], "`unstable`"),
        ([run({"java": ok(y=1.0)})], "only one binding"),
        ([without_java()], "java did not run it"),
        ([run(SAME, exit_faults=[ExitFault("java", CRASH)])], "failed as it exited"),
        ([run(SAME, version="1.28.0"), run(everyone(ok(y=2.0)))], "on cpu in 1.29.0 are not within tolerance"),
        ([on_two_providers(everyone(ok(y=1.5)))], "on cuda in 1.29.0 are not within tolerance"),
        ([on_two_providers(everyone(ok(y=1.0), java=ok(y=2.0)))], "`differ` on cuda"),
    ],
)
def test_there_is_no_agreement_unless_everything_that_ran_agrees(runs, reason):
    assert reason in agreement(*runs)


def test_the_outputs_are_the_cpus_where_a_gpu_is_within_tolerance():
    (outputs,) = agreement(on_two_providers(everyone(ok(y=1.5)), tolerances=atol(1))).outputs
    assert to_numpy(outputs["y"]).tolist() == [1.0]


def test_a_binding_with_a_known_difference_is_left_out():
    known = [entry("python", "unsupported")]
    (outputs,) = agreement(run(everyone(ok(y=1.0), python=UNSUPPORTED)), known=known).outputs
    assert to_numpy(outputs["y"]).tolist() == [1.0]
    assert "fewer than two" in agreement(run({"python": UNSUPPORTED, "java": ok(y=1.0)}), known=known)

"""Times the harness's own share of a small check, through the API and through pytest, beside a bare Python loop."""

import os
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from timing import Contender, medians

from ort_parity import Parity
from ort_parity.catalogue.building import inference
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.graph import case, node
from ort_parity.execute.pool import WorkerPool

X = np.ones((2, 3), np.float32)
RELU = case(node("Relu", "x", "y"), {"x": X}, {"y": X})
TESTS = """
import pytest

@pytest.mark.parametrize("seed", range({count}))
def test_model(parity, seed):
    parity.check("model.onnx", seed=seed).assert_parity()
"""


def show(work, action, repeats, per=1):
    action()
    started = time.perf_counter()
    for _ in range(repeats):
        action()
    print(f"{work:44} {(time.perf_counter() - started) / repeats / per * 1e3:7.2f} ms", flush=True)


def bare(model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]).run(None, {"x": X})


def main(folder):
    model = folder / "model.onnx"
    model.write_bytes(RELU.model.files()["model.onnx"])
    show("open and run, in bare Python", lambda: bare(model), 1000)
    with WorkerPool(keep_warm=True) as pool:
        for binding, count in (("python", 1000), ("python", 10_000), ("java", 1000), ("dotnet", 1000)):
            checks = [replace(inference("", RELU), id=f"many/{number}") for number in range(count)]
            rounds = [Settings(folder / "run", (binding,))]
            show(
                f"one of {count:,} checks in {binding}", partial(run_checks, checks, rounds, pool, Progress()), 1, count
            )
    with Parity(out=folder / "api") as parity:
        show("Parity.check in three bindings", lambda: parity.check(model).assert_parity(), 100)
    for count in (1, 100):
        (folder / "test_model.py").write_text(TESTS.format(count=count))
        (measure,) = medians({"pytest": Contender([[sys.executable, "-m", "pytest"]])}, folder, 3).values()
        print(f"{f'pytest with {count} such tests':44} {measure.seconds:7.2f} s")


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

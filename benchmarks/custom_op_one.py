"""Times CustomOpOne beside ONNX Runtime's own Add, in one process, turn about."""

import argparse
import os
import statistics
import time

import numpy as np

from ort_parity.core.graph import Graph, custom, node
from ort_parity.core.values.value_types import TensorType
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import build_op_library

ELEMENTS = {"cpu": 16 << 20, "cuda": 64 << 20}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "device", nargs="?", default="cpu", choices=ELEMENTS, help="cuda needs onnxruntime-gpu installed"
    )
    device = parser.parse_args().device
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.register_custom_ops_library(str(build_op_library(Cache(), cuda=device == "cuda").path()))
    # Or the idle session's threads would take the cores from the one being timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if device == "cuda":
        ort.preload_dlls()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    vector = TensorType("float32", (ELEMENTS[device],))
    values = {name: ort.OrtValue.ortvalue_from_numpy(np.ones(ELEMENTS[device], np.float32), device) for name in "xyz"}
    runs = {}
    for step in (node("Add", "x y", "z"), custom("CustomOpOne", "x y", "z")):
        model = Graph([step], {"x": vector, "y": vector}, {"z": vector}).files()["model.onnx"]
        session = ort.InferenceSession(model, options, [f"{device.upper()}ExecutionProvider"], enable_fallback=0)
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", values["x"])
        binding.bind_ortvalue_input("y", values["y"])
        binding.bind_ortvalue_output("z", values["z"])
        runs[step.op] = (session, binding, [])
    for _ in range(200):
        for session, binding, times in runs.values():
            started = time.perf_counter()
            session.run_with_iobinding(binding)
            times.append(time.perf_counter() - started)
    medians = {op: statistics.median(times) for op, (_, _, times) in runs.items()}
    for op, seconds in medians.items():
        print(f"{op:12} {1000 * seconds:7.3f} ms {seconds / medians['Add']:5.2f}x Add's time")


if __name__ == "__main__":
    main()

"""Times `ort-parity run onnx` beside onnx.backend.test, which runs the same cases in the Python binding alone."""

import os
import sys
import tempfile
from pathlib import Path

from timing import SCRIPTS, Contender, medians, print_results

BACKEND_TEST = """
import io, unittest, onnx.backend.test, onnxruntime.backend
cases = onnx.backend.test.BackendTest(onnxruntime.backend).test_cases["OnnxBackendNodeModelTest"]
unittest.TextTestRunner(io.StringIO()).run(unittest.defaultTestLoader.loadTestsFromTestCase(cases))
"""

if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    contenders = {
        "ort-parity": Contender([[SCRIPTS / "ort-parity", "run", "onnx"]]),
        "backend test": Contender([[sys.executable, "-c", BACKEND_TEST]]),
    }
    with tempfile.TemporaryDirectory() as folder:
        print_results("onnx", medians(contenders, Path(folder), repeats=3))

"""ONNX Runtime's own binding-test models, as outside cases."""

import numpy as np

from ort_parity.core.check import Check, outputs
from ort_parity.core.files import BUNDLED
from ort_parity.core.steps import OpenSession, RegisterLibrary, Run
from ort_parity.core.values.arrays import as_data
from ort_parity.suites.model_checks import model_checks
from ort_parity.suites.model_file import read_model
from ort_parity.suites.spec import ModelSpec


def test_the_custom_op_model_gives_upstreams_answer(run, upstream):
    numbers = [1.1, 2.2, 3.3, 4.4, 5.5, 6.6, 7.7, 8.8, 9.9, 10.0, 11.1, 12.2, 13.3, 14.4, 15.5]
    feed = {
        "input_1": as_data(np.array(numbers, np.float32).reshape(3, 5)),
        "input_2": as_data(np.array(numbers[::-1], np.float32).reshape(3, 5)),
    }
    answer = np.array([17] * 6 + [18] * 3 + [17] * 6, np.int32).reshape(3, 5)
    model = read_model(upstream / "custom_op/custom_op_test.onnx").file
    report = run(
        Check("ops/upstream", (RegisterLibrary(BUNDLED), OpenSession(model), Run(feed)), outputs({"output": answer}))
    )
    assert report.checks[0].verdict == "match"


# Every other model matches.
NOT_MATCHING = {
    "attr_tester": "wrong",
    "copy_2_inputs_2_outputs": "wrong",
    "copy_3_inputs_3_outputs": "wrong",
    "test_types_UINT16": "differ",
    "test_types_UINT32": "differ",
    "test_types_UINT64": "differ",
    "generic_sparse_to_dense_matmul": "differ",
}


def test_every_model_gets_a_truthful_verdict(run, upstream, op_library):
    paths = [path for path in sorted(upstream.glob("*/*")) if path.suffix in (".onnx", ".pb")]
    report = run(*(check for path in paths for check in model_checks(ModelSpec(path, [op_library.path()]))))
    verdicts = {finding.id.split("/")[1]: finding.verdict for finding in report.checks}
    assert verdicts == {path.stem: NOT_MATCHING.get(path.stem, "match") for path in paths}

"""Runs from different machines are merged, so the inputs must not depend on the CPU or on the order of a set."""

import os
import subprocess
import sys

import numpy as np

from support import ROOT

PROGRAM = '''
import hashlib
from ort_parity.core.values.data import arrays_in
from support.generated import input_sets, parsed

model = parsed("""g (float[n, 3, ?, ?] image, float[n, ?] audio, float[n, 2] x, string[n] town, int64[n, ?] input_ids,
        bool flag) => (y) {
    s = ai.onnx.ml.Scaler<offset=[3.3, 7.1], scale=[0.3, 11.0]>(x)
    y = ai.onnx.ml.TreeEnsembleRegressor<nodes_treeids=[0, 0, 0], nodes_nodeids=[0, 1, 2], nodes_featureids=[1, 0, 0],
        nodes_modes=["BRANCH_LT", "LEAF", "LEAF"], nodes_values=[0.7, 0.0, 0.0], nodes_truenodeids=[1, 0, 0],
        nodes_falsenodeids=[2, 0, 0]>(s)
    z = ai.onnx.ml.LabelEncoder<keys_strings=["Oslo", "Lima", "Pune", "Cork"]>(town) }""")
digest = hashlib.sha256()
for each in input_sets(model):
    for value in each.values.values():
        for array in arrays_in(value):
            digest.update(array.data)
print(digest.hexdigest())
'''


def digest_under(**variables):
    environment = os.environ | variables | {"PYTHONPATH": str(ROOT / "tests")}
    return subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, check=True).stdout


def test_another_cpu_and_hash_seed_give_the_same_bytes():
    optional_cpu_features = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    plain_cpu = digest_under(PYTHONHASHSEED="2", NPY_DISABLE_CPU_FEATURES=" ".join(optional_cpu_features))
    assert digest_under(PYTHONHASHSEED="1") == plain_cpu != b""

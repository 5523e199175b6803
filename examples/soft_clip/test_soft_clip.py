from pathlib import Path

import numpy as np

BUILD = Path(__file__).parent / "build"


def test_zeros_stay_zero_in_every_binding(parity):
    parity.check(
        BUILD / "model.onnx",
        libraries=[BUILD / "libsoft_clip.so"],
        inputs={"x": np.zeros((3, 4), np.float32)},
        expected={"total": np.zeros((3, 1), np.float32)},
    ).assert_parity()

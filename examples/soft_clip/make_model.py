"""Writes build/model.onnx, with one input for it and the output that NumPy says is right."""

import numpy as np
import onnx

onnx.save(
    onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "example": 1]>
        clip_and_sum (float[batch, 4] x) => (float[batch, 1] total) <int64[1] axes = {1}> {
            clipped = example.SoftClip <limit = 2.0> (x)
            total = ReduceSum (clipped, axes)
        }
    """),
    "build/model.onnx",
)
x = np.array([[-8, -1, 0, 3], [0.5, 1, 2, 1000]], np.float32)
np.save("build/x.npy", x)
np.save("build/total.npy", (x / (1 + np.abs(x) / 2)).sum(axis=1, keepdims=True))

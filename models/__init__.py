"""ONNX graphs built in code, each beside its NumPy oracle."""

"""ONNX Runtime's Python binding."""

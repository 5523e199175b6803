"""ONNX Runtime's Java binding, hosted by JPype."""

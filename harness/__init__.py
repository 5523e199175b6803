"""Checks that ONNX Runtime behaves the same from Python, Java and .NET."""

__version__ = "0.1.0"

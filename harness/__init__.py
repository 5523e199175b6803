"""Checks that ONNX Runtime behaves the same from Python, Java and .NET."""

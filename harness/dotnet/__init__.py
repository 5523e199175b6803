"""ONNX Runtime's .NET binding, hosted by pythonnet."""

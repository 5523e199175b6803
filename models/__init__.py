"""ONNX graphs built in code, each with inputs and with the outputs that NumPy works out for them."""
